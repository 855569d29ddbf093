# Classes of text, with a program that reads the text itself through a pretrained transformer.
# It needs `pip install 'reductions[embed]'`, and downloads a model of 90 MB.
TRAIN ?= questions.train.csv
TEST  ?= questions.test.csv

.DELETE_ON_ERROR:
.PHONY: clean

build/report.json: build/questions.model $(TEST)
	reductions eval $^ --learner learner.yaml --json > $@

build/questions.model: $(TRAIN) learner.yaml classify.py
	mkdir -p build
	reductions train $< --label topic --stack 'oaa --soft' --learner learner.yaml -o $@

clean:
	rm -rf build
