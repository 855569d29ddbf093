# What `audit` and `eval` print and draw, for a model of each kind.
DATA    ?= ../../sample_data
LEARNER ?= lightgbm
REPORTS ?= satellite.audit satellite.eval spam.audit spam.eval bank.eval
PLOTS   ?= route uplift
OUT     ?= build

.DELETE_ON_ERROR:
.SECONDARY:
.PHONY: all clean

all: $(REPORTS:%=$(OUT)/%.txt) $(REPORTS:%=$(OUT)/%.png) $(PLOTS:%=$(OUT)/%.png)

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

$(OUT)/route.png: $(DATA)/tables/jobs.train.csv.gz $(DATA)/tables/jobs.test.csv.gz
	mkdir -p $(OUT)
	reductions train $< --label class --max-error 0.05 -o $(OUT)/route.model
	reductions eval $(OUT)/route.model $(DATA)/tables/jobs.test.csv.gz --plot $@

$(OUT)/uplift.png: $(DATA)/trials/offers.train.csv.gz
	mkdir -p $(OUT)
	gzip -dc $< | awk 'NR == 1 || NR % 3' > $(OUT)/trial.csv
	gzip -dc $< | awk 'NR == 1 || !(NR % 3)' > $(OUT)/later.csv
	reductions train $(OUT)/trial.csv --treatment arm --control none --outcome outcome --action-cost 0.01 -o $(OUT)/offer.model
	reductions eval $(OUT)/offer.model $(OUT)/later.csv --plot $@

clean:
	rm -rf $(OUT)
