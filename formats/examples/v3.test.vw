|f x:0.1 y:5000 |g shade:red
|f x:3 y:4000 |g shade:blue
|f x:1e12 y:8200
|t dog bites man
|t man bites dog
