version: 1
name: transformer
format: jsonl
features: raw
labels: [0, 1]
weights: inline
output: probability
keep_running: true
train: ["{python}", "{here}/classify.py", train]
predict: ["{python}", "{here}/classify.py", predict, "{model}"]
