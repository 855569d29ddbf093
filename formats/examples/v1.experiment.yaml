# Does asking for probabilities help ECOC? Paths start from this file's folder.
version: 1
seeds: [0, 1]
stacks:
  - ecoc
  - name: soft
    stack: ecoc --soft
learners:
  - name: 10 trees
    learner: lightgbm
    args: num_iterations=10
data:
  - name: held out
    train: v1.train.vw
    test: v1.test.vw
  - name: cross-validated
    train: v1.train.vw
    folds: 3
