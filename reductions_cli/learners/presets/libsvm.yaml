version: 1
name: libsvm
about: LIBSVM's support vector machine, with an RBF kernel
install: apt-get install libsvm-tools
format: libsvm
labels: [-1, 1]
weights: none
output: label
scale: true
train: [svm-train, -q, "{args}", "{train}", "{model}"]
predict: [svm-predict, -q, "{test}", "{model}", "{predictions}"]
refused_args:
  '-s [234]\b': that is not a classifier. Use -s 0 or -s 1
# Platt scaling trains five more times, so it is used only when a probability is asked for.
probability_args: '-b 1\b'
for_probabilities:
  args: [-b, "1"]
  predict: [svm-predict, -q, -b, "1", "{test}", "{model}", "{predictions}"]
