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
tune: [[-c 8, -c 64, -c 512], [-c 0.25], [-g 0.1, -g 0.3, -g 1], [-g 0.01, -g 0.002]]
refused_args:
  '-s [234]\b': that is not a classifier. Use -s 0 or -s 1
# Platt scaling trains five more times, so it is used only when a probability is asked for.
probability_args: '-b 1\b'
for_probabilities:
  args: [-b, "1"]
  predict: [svm-predict, -q, -b, "1", "{test}", "{model}", "{predictions}"]
