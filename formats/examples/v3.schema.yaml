version: 3
columns:
  zip: category
  took: duration
  basket: items
  taste: vector
  at: date
  liked: label
classes:
- '0'
- '1'
featurize: true
fills:
  took: 2436.0
  at: 1705395600.0
short-spans:
- at
label-type: float
rows: 30
ranges:
  took:
  - 278.0
  - 597.0
  - 4711.0
  - 5170.0
  at:
  - 1704099600.0
  - 1704358800.0
  - 1706346000.0
  - 1706605200.0
codes:
  zip:
  - '00501'
  - '02134'
zones:
  at:
  - 60
vector-lengths:
  taste: 3
