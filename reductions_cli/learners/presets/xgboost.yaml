version: 1
name: xgboost
about: XGBoost's boosted trees, by its command line or its Python package
install: apt-get install xgboost (or pip install xgboost)
format: libsvm
labels: [0, 1]
weights: inline
output: probability
# To XGBoost an absent feature is missing, not 0. Scaling spells out the zeros of common features.
scale: true
# It dies on a test feature above the highest that it was trained on.
pad: true
# It cuts a path at a space, and reads ? # and ; in one as syntax.
relative_paths: true
programs:
  # From 3.2 there is no executable.
  xgboost:
    - [xgboost]
    - ["{python:xgboost}", -P, -m, reductions_cli.learners.xgboost_program]
args: [objective=binary:logistic, num_round=100, eta=0.1, max_depth=6]
tune: [[max_depth=3, max_depth=2], [max_depth=10], [num_round=400], [num_round=40],
       [colsample_bytree=0.5]]
refused_args:
  '(?<!\S)(?!\w+=\S)\S+': it would silently ignore that. Give NAME=VALUE, such as max_depth=3
  'objective=(?!binary:(logistic|hinge)\b|reg:logistic\b)\S+':
    its answers would not be from 0 to 1. Use binary:logistic, reg:logistic or binary:hinge
probability_args: 'objective=(binary|reg):logistic\b'
model_suffix: .json
# It insists on a configuration file, even an empty one.
train: [xgboost, /dev/null, task=train, "data={train}?format=libsvm", "model_out={model}.json",
        nthread=1, "seed={seed}", "{args}"]
predict: [xgboost, /dev/null, task=pred, "test:data={test}?format=libsvm", "model_in={model}.json",
          "name_pred={predictions}", nthread=1]
