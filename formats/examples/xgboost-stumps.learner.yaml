# A program that takes weights, gives probabilities and needs help with its file names.
version: 1
name: xgboost-stumps
about: boosted decision stumps
install: apt-get install xgboost
format: libsvm
labels: [0, 1]
weights: inline
output: probability
pad: true
relative_paths: true
args: [num_round=50]
train: [xgboost, /dev/null, "data={train}?format=libsvm", "model_out={model}.json",
        objective=binary:logistic, max_depth=1, nthread=1, "{args}"]
predict: [xgboost, /dev/null, task=pred, "test:data={test}?format=libsvm",
          "model_in={model}.json", "name_pred={predictions}", nthread=1]
