version: 1
seeds: [0]
learners:
  - {name: 30 trees, learner: lightgbm, args: num_iterations=30}
stacks: [ecoc, pecoc --grid 10, ecoc --soft]
data:
  - {name: soybean, train: build/soybean.train.vw, test: build/soybean.test.vw}
  - {name: satellite, train: build/satellite.train.vw, test: build/satellite.test.vw}
  - name: satellite, linear
    train: build/satellite.train.vw
    test: build/satellite.test.vw
    learners: [liblinear]
    stacks: [ecoc, pecoc --grid 10 | costing --rounds 3, ecoc --soft]
