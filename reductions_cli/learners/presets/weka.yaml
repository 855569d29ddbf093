version: 1
name: weka
about: Weka's J48 (C4.5), or any of its classifiers as weka:CLASS
install: apt-get install weka (or set WEKA_JAR to the path of weka.jar)
format: arff
labels: ["no", "yes"]
weights: inline
output: probability
scale: true
# The multinomial classifiers take no negative values.
centre: false
variant: weka.classifiers.trees.J48
# Other classifiers drop weights in silence, so they get Costing.
weighted_variants:
  - weka.classifiers.bayes.BayesNet
  - weka.classifiers.bayes.NaiveBayes
  - weka.classifiers.bayes.NaiveBayesMultinomial
  - weka.classifiers.bayes.NaiveBayesUpdateable
  - weka.classifiers.functions.Logistic
  - weka.classifiers.functions.MultilayerPerceptron
  - weka.classifiers.functions.SMO
  - weka.classifiers.functions.SimpleLogistic
  - weka.classifiers.meta.AdaBoostM1
  - weka.classifiers.meta.Bagging
  - weka.classifiers.meta.LogitBoost
  - weka.classifiers.rules.DecisionTable
  - weka.classifiers.rules.JRip
  - weka.classifiers.rules.PART
  - weka.classifiers.trees.ADTree
  - weka.classifiers.trees.DecisionStump
  - weka.classifiers.trees.J48
  - weka.classifiers.trees.REPTree
  - weka.classifiers.trees.RandomForest
  - weka.classifiers.trees.RandomTree
programs:
  # These flags keep Java to one core, and out of /tmp.
  weka:
    - [java, -XX:+UseSerialGC, -XX:-UsePerfData, -cp, "{env:WEKA_JAR}"]
    - [java, -XX:+UseSerialGC, -XX:-UsePerfData, -cp, /usr/share/java/weka.jar]
# Without -no-cv it also trains ten more times.
train: [weka, "{variant}", -t, "{train}", -d, "{model}", -no-cv, -o, -v, "{args}"]
# From 3.8, -l needs the model's own class. This classifier loads any, and learns nothing from -t.
predict: [weka, weka.classifiers.misc.SerializedClassifier, -model, "{model}", -t, "{test}",
          -T, "{test}", -p, "0"]
# It still wants as many rows as the model would to train: one for each of its folds.
min_test_rows: 100
# A row of its table: number, actual label, predicted label, + if they differ, and how likely.
answer_pattern: '^\d+\s+\S+\s+\d:(?P<label>\S+)\s+(\+\s+)?(?P<answer>\S+)$'
