# What `audit` and `eval` print and draw, for a model of each kind.
DATA    ?= ../../sample_data
LEARNER ?= lightgbm
REPORTS ?= satellite.audit satellite.eval spam.audit spam.eval bank.eval
OUT     ?= build

.DELETE_ON_ERROR:
.SECONDARY:
.PHONY: all clean

all: $(REPORTS:%=$(OUT)/%.txt) $(REPORTS:%=$(OUT)/%.png)

$(OUT)/satellite.model: STACK = ecoc
$(OUT)/spam.model: STACK = probe --grid 10 | costing --rounds 3
$(OUT)/bank.model: STACK = costing

$(OUT)/%.model: $(DATA)/%.train.vw.gz
	mkdir -p $(OUT)
	reductions train $< --stack '$(STACK)' --learner $(LEARNER) -o $@

$(OUT)/%.audit.txt $(OUT)/%.audit.png: $(OUT)/%.model $(DATA)/%.test.vw.gz
	reductions audit $^ --top 5 --plot $(OUT)/$*.audit.png > $(OUT)/$*.audit.txt

$(OUT)/%.eval.txt $(OUT)/%.eval.png: $(OUT)/%.model $(DATA)/%.test.vw.gz
	reductions eval $^ --plot $(OUT)/$*.eval.png > $(OUT)/$*.eval.txt

clean:
	rm -rf $(OUT)
