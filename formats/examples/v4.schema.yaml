version: 4
columns:
  email: category
  zip: category
  width: number
  height: number
  'on': date
  y: label
decimal: .
classes:
- 'no'
- 'yes'
featurize: true
fills:
  width: 50.0
  height: 172.0
  'on': 1713312000.0
short-spans:
- 'on'
rows: 60
ranges:
  width:
  - 25.0
  - 35.0
  - 65.0
  - 67.0
  height:
  - 145.0
  - 156.0
  - 190.0
  - 194.0
  'on':
  - 1703808000.0
  - 1705536000.0
  - 1719360000.0
  - 1721088000.0
codes:
  zip:
  - '02134'
rare-codes:
  zip:
    '#cknrfqfcnscmnrdh': '#####'
    '#fqbbthjhfntnhndj': '#####'
    '#hchqmcpqrflmbdfl': '#####'
    '#jddjrgqftdtntnbn': '#####'
    '#lfchgqltdqbfcpns': '#####'
    '#lmnqnrjkgcfnpbtq': '#####'
    '#nkgfrtlffbnhntcm': '#####'
    '#rcbpbrgjpbtbkjrb': '#####'
    '#rpmcjfsdbtgcfksm': '#####'
    '#spdjpkpjflkfknck': '#####'
