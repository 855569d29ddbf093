# Three ways to train, which are all tested on the same weighted examples.
version: 1
stacks: [none]
learners:
  - lightgbm
  - liblinear
  - vw
  - {name: memoriser, learner: "sklearn:DecisionTreeClassifier"}
data:
  - {name: plain, train: build/plain.vw, test: build/bank.test.vw}
  - name: costing
    train: build/bank.train.vw
    test: build/bank.test.vw
    stacks: [costing --rounds 10]
  - name: resampled
    train: build/resampled.vw
    test: build/bank.test.vw
    learners: [{name: memoriser, learner: "sklearn:DecisionTreeClassifier"}]
