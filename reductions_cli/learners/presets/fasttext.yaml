version: 1
name: fasttext
about: fastText's text classifier, with numbers put in bins
install: apt-get install fasttext
format: fasttext
labels: ["no", "yes"]
weights: none
output: probability
shuffle: true
linear: true
# Two labels need few dimensions. With its own -bucket and -dim, -wordNgrams makes 800 MB a model.
args: [-dim, "10", -bucket, "100000", -epoch, "25"]
tune: [[-lr 0.5, -lr 1], [-epoch 100], [-epoch 5]]
# It also writes {model}.vec, which predicting does not read.
model_suffix: .bin
# Only one thread gives the same model twice.
train: [fasttext, supervised, -input, "{train}", -output, "{model}", -thread, "1", -seed, "{seed}",
        -verbose, "0", "{args}"]
predict: [fasttext, predict-prob, "{model}.bin", "{test}", "2"]
