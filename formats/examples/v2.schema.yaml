version: 2
columns:
  ticket: ignore
  guest: group
  day: date
  town: category
  spent: number
  remark: words
  liked: label
classes:
- did not
- liked it
featurize: true
fills:
  day: 1715040000.0
  spent: 29.0
date-orders:
  day: dmy
