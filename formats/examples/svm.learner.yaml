# The least that a learner file says: here, LIBSVM with a linear kernel.
version: 1
name: my-svm
format: libsvm
labels: [-1, 1]
weights: none
output: label
train: [svm-train, -q, -t, "0", "{train}", "{model}"]
predict: [svm-predict, -q, "{test}", "{model}", "{predictions}"]
