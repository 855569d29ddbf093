shared |day wet:1 wind:1
1:2 |way roof:yes
2:4 |way speed:2

shared |day wet:0 wind:2
1:2 |way roof:yes
2:1 |way speed:3

shared |day wet:1 wind:3
1:2 |way roof:yes
2:4 |way speed:1

shared |day wet:0 wind:4
1:2 |way roof:yes
2:1 |way speed:2

shared |day wet:1 wind:5
1:2 |way roof:yes
2:4 |way speed:3

shared |day wet:0 wind:6
1:2 |way roof:yes
2:1 |way speed:1

shared |day wet:1 wind:7
1:2 |way roof:yes
2:4 |way speed:2

shared |day wet:0 wind:8
1:2 |way roof:yes
2:1 |way speed:3

