# The true answers to the three rows are yes, yes and no, which is one step from classes 1, 2 and 3.
version: 1
data:
  - {name: "4 : 3 : 3", train: build/blind.train.vw, test: build/blind.test.vw, classes: 4}
learners: [lightgbm]
stacks:
  - {name: ecoc, stack: "ecoc --code 1100,1010,1001"}
  - {name: pecoc, stack: "pecoc --code 1100,1010,1001 --grid 10"}
