# Whom should a charity call? A call costs 1, and missing a giver costs the gift.
# The tutorial's KDD-98 and DMEF2 data could not be had, so a bank's phone campaign stands in.
DATA      ?= ../../sample_data
TRAIN     ?= $(DATA)/bank.train.vw.gz
TEST      ?= $(DATA)/bank.test.vw.gz
LEARNERS  ?= lightgbm liblinear vw
MEMORISER ?= sklearn:DecisionTreeClassifier
ROUNDS    ?= 10
OUT       ?= build

SHELL := bash -o pipefail
.DELETE_ON_ERROR:
.SECONDARY:
.PHONY: all clean

# Each result is METHOD/LEARNER.json.
RESULTS := $(foreach learner,$(LEARNERS) memoriser,plain/$(learner) costing/$(learner))
RESULTS += resampled/memoriser
learner = $(patsubst memoriser,$(MEMORISER),$(*F))

all: $(OUT)/charity.md $(OUT)/charity.png

$(OUT)/%.md $(OUT)/%.png: report.py $(RESULTS:%=$(OUT)/%.json)
	python3 $< $(OUT)/$* $(filter %.json,$^)

$(OUT)/plain.vw: $(TRAIN)
	mkdir -p $(@D)
	gzip -cdf $< | sed 's/ [^|]*|/ |/' > $@

$(OUT)/costing.vw: $(TRAIN)
	mkdir -p $(@D)
	reduce costing --rounds $(ROUNDS) $< > $@

$(OUT)/resampled.vw: resample.py $(TRAIN)
	mkdir -p $(@D)
	gzip -cdf $(TRAIN) | python3 $< > $@

.SECONDEXPANSION:
$(OUT)/%.model: $(OUT)/$$(*D).vw
	mkdir -p $(@D)
	reductions train $< --learner $(learner) -o $@

$(OUT)/%.json: $(OUT)/%.model $(TEST)
	reductions eval $^ --json > $@

clean:
	rm -rf $(OUT)
