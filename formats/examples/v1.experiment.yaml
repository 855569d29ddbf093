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
  - name: satellite
    train: ../../sample_data/satellite.train.vw.gz
    test: ../../sample_data/satellite.test.vw.gz
  - name: animals
    train: v1.train.vw
    folds: 3
