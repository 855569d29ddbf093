"""fold.py FOLD FOLDER: one of five folds of the Wisconsin diagnostic breast cancer data.

It also writes an SVM's margin on the test part, stretched to [0, 1] by its range in training.
scikit-learn's SVC is LIBSVM, here with the same settings as the libsvm preset.
"""

import sys
from pathlib import Path

import numpy as np
from sklearn.datasets import load_breast_cancer
from sklearn.model_selection import StratifiedKFold
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

fold, folder = int(sys.argv[1]), Path(sys.argv[2])
data = load_breast_cancer()
features, malignant = data.data, 1 - data.target
names = [name.replace(" ", "_") for name in data.feature_names]
folds = StratifiedKFold(5, shuffle=True, random_state=0).split(features, malignant)
train, test = list(folds)[fold - 1]

for part, rows in (("train", train), ("test", test)):
    with open(folder / f"{fold}.{part}.vw", "w") as file:
        for row in rows:
            pairs = zip(names, features[row], strict=True)
            print(malignant[row], "|f", *(f"{name}:{value:g}" for name, value in pairs), file=file)

svm = make_pipeline(StandardScaler(), SVC(gamma="auto")).fit(features[train], malignant[train])
margins = svm.decision_function(features)
stretched = np.interp(margins[test], [margins[train].min(), margins[train].max()], [0, 1])
np.savetxt(folder / f"{fold}.margin.txt", stretched, "%.6f")
