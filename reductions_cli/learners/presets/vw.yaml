version: 1
name: vw
about: Vowpal Wabbit's online logistic regression
install: pip install vowpalwabbit
format: vw
labels: [-1, 1]
weights: inline
output: probability
scale: true
shuffle: true
linear: true
programs:
  # PyPI's package has no executable.
  vw:
    - [vw]
    - ["{python:pylibvw}", -P, -m, reductions_cli.learners.vw_program]
    - [python3, -m, vowpalwabbit]
args: [--loss_function, logistic, --passes, "10", -b, "20"]
tune: [[-l 2, -l 8], [-l 0.1, -l 0.02], [--passes 30], [--passes 3, --passes 1]]
refused_args:
  '--(binary|boosting|link(?![ =]logistic))\b':
    its answers must be probabilities, which that would change. Leave it out
hints:
  '(?i)unrecogni[sz]ed option.*predict_only_model':
    "This vw is older than 9.0, which is not supported. Upgrade it, or take it off PATH and run:
    pip install vowpalwabbit"
ordered_args: --ngram
probability_args: '--loss_function[ =]logistic'
train: [vw, --quiet, -d, "{train}", -f, "{model}", --cache_file, "{folder}/cache", --holdout_off,
        --predict_only_model, "{args}"]
predict: [vw, --quiet, -d, /dev/stdin, -i, "{model}", -t, -p, /dev/stdout, --link, logistic,
          --predict_only_model]
keep_running: true
