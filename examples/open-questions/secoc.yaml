# The first stack is the tutorial's: an even grid of thresholds.
version: 1
learners:
  - {name: 50 trees, learner: lightgbm, args: num_iterations=50}
stacks:
  - secoc --grid 5 --thresholds even
  - secoc --grid 5 --thresholds quantile
  - secoc --soft
data:
  - name: satellite-costs
    train: build/satellite-costs.train.vw
    test: build/satellite-costs.test.vw
  - {name: letter-costs, train: build/letter-costs.train.vw, test: build/letter-costs.test.vw}
