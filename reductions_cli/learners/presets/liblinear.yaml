version: 1
name: liblinear
about: LIBLINEAR's logistic regression
install: apt-get install liblinear-tools
format: libsvm
labels: [-1, 1]
weights: none
output: label
scale: true
linear: true
# Without -B there is no bias term.
args: [-s, "0", -B, "1"]
tune: [[-c 10, -c 100, -c 1000], [-c 0.1, -c 0.01], [-s 6]]
refused_args:
  '-s \d\d': that is not a classifier. Use -s 0 to -s 7
# Only its logistic regressions give probabilities.
probability_args: '-s [067]\b'
# Built from source its programs are `train` and `predict`, and the second is our name too.
# So they are never tried: link them under these names.
train: [liblinear-train, -q, "{args}", "{train}", "{model}"]
predict: [liblinear-predict, -q, "{test}", "{model}", "{predictions}"]
for_probabilities:
  predict: [liblinear-predict, -q, -b, "1", "{test}", "{model}", "{predictions}"]
