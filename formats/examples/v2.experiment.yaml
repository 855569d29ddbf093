version: 2
data:
  - train: v2.train.csv
    folds: 3
    task: probability
    positive: liked it
    table: {label: liked, group: guest}
learners: [default:linear, default:trees]
