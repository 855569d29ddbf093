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
ordered_args: -wordNgrams
tune: [[-lr 0.5, -lr 1], [-epoch 100], [-epoch 5]]
# It also writes {model}.vec, which predicting does not read.
model_suffix: .bin
# On one thread, source later than 0.9.2 leaves most of its weights uninitialised.
# This has glibc fill new memory with zeros, as 0.9.2 does itself.
environment: {MALLOC_PERTURB_: "255", GLIBC_TUNABLES: glibc.malloc.tcache_count=0}
hints:
  Encountered NaN: Try a lower -lr. Without glibc, as on macOS, only fastText 0.9.2 is supported.
# Only one thread gives the same model twice.
train: [fasttext, supervised, -input, "{train}", -output, "{model}", -thread, "1", -seed, "{seed}",
        -verbose, "0", "{args}"]
predict: [fasttext, predict-prob, "{model}.bin", "-", "2"]
keep_running: true
