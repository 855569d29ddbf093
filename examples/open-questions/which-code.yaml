# One seed draws one random code, so there are three.
version: 1
seeds: [0, 1, 2]
learners:
  - {name: 50 trees, learner: lightgbm, args: num_iterations=50}
stacks:
  - secoc --soft --code hadamard
  - secoc --soft --code random
  - secoc --soft --code one-per-class
data:
  - name: letter
    train: build/letter.train.vw
    test: build/letter.test.vw
    learners:
      - {name: 50 trees, learner: lightgbm, args: num_iterations=50}
      - liblinear
    stacks:
      - ecoc --soft --code hadamard
      - ecoc --soft --code random
      - ecoc --soft --code one-per-class
  - name: satellite-costs
    train: build/satellite-costs.train.vw
    test: build/satellite-costs.test.vw
  - {name: letter-costs, train: build/letter-costs.train.vw, test: build/letter-costs.test.vw}
