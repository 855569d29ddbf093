"""`python -m benchmarks.causal_forest TRIAL NEW`: the script that a user of EconML would write."""

import sys

import numpy as np
import pandas as pd
from econml.dml import CausalForestDML
from lightgbm import LGBMRegressor
from sklearn.dummy import DummyClassifier


def best_arms(trial: pd.DataFrame, new: pd.DataFrame) -> list[str]:
    arms, outcomes = trial.pop("arm").astype("category"), trial.pop("outcome")
    rows = pd.get_dummies(trial, dtype=float)
    rows = rows.loc[:, rows.ne(0).sum() >= 30]
    new, fills = pd.get_dummies(new, dtype=float).reindex(columns=rows.columns), rows.median()
    baseline = LGBMRegressor(
        n_estimators=150,
        learning_rate=0.04,
        num_leaves=12,
        min_child_samples=50,
        n_jobs=1,
        verbose=-1,
    )
    forest = CausalForestDML(
        model_y=baseline,
        model_t=DummyClassifier(),
        discrete_treatment=True,
        n_estimators=200,
        min_samples_leaf=30,
        n_jobs=1,
        random_state=0,
    )
    forest.fit(outcomes.to_numpy(float), arms.cat.codes.to_numpy(), X=rows.fillna(fills).to_numpy())
    effects = forest.const_marginal_effect(new.fillna(fills).to_numpy())
    return list(arms.cat.categories[np.pad(effects, ((0, 0), (1, 0))).argmax(axis=1)])


if __name__ == "__main__":
    print(*best_arms(*map(pd.read_csv, sys.argv[1:3])), sep="\n")
