# How well does SECOC work, which code is best, and does the one-classifier trick help?
# Each NAME.yaml here becomes the table build/NAME.md.
DATA   ?= ../../sample_data
SAMPLE ?= ../sample.awk
ROWS   ?= 2000
TABLES ?= secoc which-code one-classifier
COSTED ?= satellite letter
BLIND  ?= --stack 'ecoc --soft --code one-per-class' --learner-args num_iterations=50

SHELL := bash -o pipefail
.DELETE_ON_ERROR:
.SECONDARY:
.PHONY: all clean

all: $(TABLES:%=build/%.md) build/cost-blind.txt

files = $(foreach set,$(1),build/$(set).train.vw build/$(set).test.vw)
build/secoc.md: $(call files,satellite-costs letter-costs)
build/which-code.md: $(call files,letter satellite-costs letter-costs)
build/one-classifier.md: $(call files,spam satellite satellite-costs)

build/%.md: %.yaml
	reductions compare $< --format markdown --cache build/cache > $@

# What SECOC has to beat: a classifier that never saw the costs, charged by them.
build/cost-blind.txt: $(COSTED:%=build/%.charged)
	cat $^ > $@

build/%.model: build/%.train.vw
	reductions train $< $(BLIND) -o $@

build/%.charged: build/%.model build/%.test.vw build/%-costs.test.vw
	predict $< build/$*.test.vw | reductions eval --predictions - build/$*-costs.test.vw \
	  | sed -n 's/^loss */$*-costs: /p' > $@

build/%.vw: $(DATA)/%.vw.gz | build/cache
	gzip -cd $< | awk -v most=$(ROWS) -f $(SAMPLE) > $@

build/cache:
	mkdir -p $@

clean:
	rm -rf build
