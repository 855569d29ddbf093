format: reductions-split
version: 1
examples: libsvm
answers:
  labels: ['-1', '1']
  output: label
  pattern: ''
stack:
  problem: multiclass
  classes: [cat, dog, fox]
  stages:
  - name: ecoc
    settings: {code: hadamard, soft: false, seed: 0}
    figures: {}
constants: {}
