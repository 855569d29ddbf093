cat 'first |f x:0.1 y:5000 |g shade:red
fox |f x:-0.2 y:8200 |g shade:blue
'third |f x:3.1 y:4900 rare |g shade:blue
