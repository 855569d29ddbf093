# How likely is this tumour to be malignant? Four ways to get a probability from one SVM.
# Each example is answered by models that were trained on the other folds.
FOLDS   ?= 1 2 3 4 5
PROBING ?= probe --grid 20 | costing --rounds 5
OUT     ?= build

SHELL := bash -o pipefail
.DELETE_ON_ERROR:
.SECONDARY:
.PHONY: all clean

METHODS := margin hard probing platt
TESTS   := $(FOLDS:%=$(OUT)/%.test.vw)
TRAIN    = reductions train $< --learner libsvm -o $@

all: $(OUT)/doctor.md $(OUT)/doctor.png

$(OUT)/%.md $(OUT)/%.png: report.py $(METHODS:%=$(OUT)/%.json)
	python3 $< $(OUT)/$* $(filter %.json,$^)

$(OUT)/%.train.vw $(OUT)/%.test.vw $(OUT)/%.margin.txt: fold.py
	mkdir -p $(OUT)
	python3 $< $* $(OUT)

$(OUT)/%.probing.model: $(OUT)/%.train.vw
	$(TRAIN) --stack '$(PROBING)'

# Asked for probabilities, LIBSVM fits Platt's sigmoid.
$(OUT)/%.platt.model: $(OUT)/%.train.vw
	$(TRAIN) --task probability --stack none

$(OUT)/%.hard.model: $(OUT)/%.train.vw
	$(TRAIN)

.SECONDEXPANSION:
$(OUT)/%.txt: $(OUT)/%.model $(OUT)/$$(basename $$*).test.vw
	predict $^ > $@

$(OUT)/%.json: $$(foreach fold,$(FOLDS),$(OUT)/$$(fold).$$*.txt) $(TESTS)
	cat $(filter %.txt,$^) \
	  | reductions eval --predictions - --task probability $(filter %.vw,$^) --json > $@

clean:
	rm -rf $(OUT)
