version: 1
name: images
format: csv
features: raw
labels: [0, 1]
output: probability
keep_running: true
train: ["{python}", "{here}/classify.py", train, "{model}"]
predict: ["{python}", "{here}/classify.py", predict, "{model}"]
