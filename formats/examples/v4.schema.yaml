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
  - 1720224000.0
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
seasons:
  'on':
  - 19733
  - 19908
quantiles:
  width:
  - 40.0
  - 44.0
  - 45.0
  - 48.0
  - 51.0
  - 54.0
  - 58.0
  - 64.0
  height:
  - 155.0
  - 162.0
  - 166.0
  - 172.0
  - 174.0
  - 178.0
  - 182.0
  - 188.0
  'on':
  - 1704672000.0
  - 1706400000.0
  - 1709856000.0
  - 1711584000.0
  - 1715904000.0
  - 1718496000.0
  - 1718496000.0
  - 1720224000.0
shares:
  email: {}
  zip:
    '02134': 0.667
centres:
  width:
  - 50.1
  height:
  - 171.8
spreads:
  width: 7.5
  height: 9.8
