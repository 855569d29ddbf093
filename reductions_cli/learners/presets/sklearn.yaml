version: 1
name: sklearn
about: a random forest, or any classifier as sklearn:NAME or sklearn:module.Class
install: pip install scikit-learn skops
format: libsvm
labels: [0, 1]
weights: file
output: probability
scale: true
variant: RandomForestClassifier
programs:
  # skops requires scikit-learn. -P keeps the current folder's files from passing for modules.
  # This program alone stays running from one call to the next.
  scikit-learn: [["{python:skops}", -P, -m, reductions_cli.learners.sklearn_program]]
depends_on: ["{python:sklearn}"]
# The program reads its own model back.
verify: false
abilities: [scikit-learn, abilities, "{variant}", "{args}"]
train: [scikit-learn, train, "{features}", "{train}", "{weights}", "{model}", "{seed}",
        "{variant}", "{args}"]
predict: [scikit-learn, predict, "{features}", /dev/stdin, "{model}"]
keep_running: true
