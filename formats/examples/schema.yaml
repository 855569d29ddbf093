version: 1
columns:
  id: tag
  age: number
  balance: number
  previous: number
  job: text
  marital: text
  education: text
  default: text
  housing: text
  loan: text
  poutcome: text
  subscribed: label
  interest: amount
decimal: .
classes:
- 'no'
- 'yes'
action-cost: 1.0
