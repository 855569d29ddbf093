# Ten digits from image files, with a program that can only tell two kinds of image apart.
# The table holds each file's path, which reaches the program as a raw feature.
IMAGES ?= 1797
STACK  ?= ecoc --soft

.DELETE_ON_ERROR:
.PHONY: clean

build/report.json: build/digits.model build/test.csv
	reductions eval $^ --learner learner.yaml --json > $@

build/digits.model: build/train.csv learner.yaml classify.py
	reductions train $< --label digit --task multiclass --stack '$(STACK)' --learner learner.yaml -o $@

build/test.csv: build/train.csv

build/train.csv: draw.py
	python3 $< build $(IMAGES)

clean:
	rm -rf build
