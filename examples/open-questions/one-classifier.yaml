# LightGBM settles its own number of trees, so the one classifier may grow as it needs.
version: 1
learners: [lightgbm]
data:
  - name: spam
    train: build/spam.train.vw
    test: build/spam.test.vw
    task: probability
    stacks: [probe --grid 10, {stack: probe --grid 10, one_classifier: true}]
  - name: satellite
    train: build/satellite.train.vw
    test: build/satellite.test.vw
    learners: [lightgbm, liblinear]
    stacks: [ecoc, {stack: ecoc, one_classifier: true}]
  - name: satellite-costs
    train: build/satellite-costs.train.vw
    test: build/satellite-costs.test.vw
    stacks: [secoc --grid 5, {stack: secoc --grid 5, one_classifier: true}]
