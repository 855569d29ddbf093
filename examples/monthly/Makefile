# A monthly job: retrain, test on the latest labelled rows, and promote the model only if it passes.
# If the gate fails then so does make, the live model stays, and build/report.txt has the figures.
DATA    ?= ../../sample_data
TRAIN   ?= $(DATA)/tables/lending.train.csv.gz
LATEST  ?= $(DATA)/tables/lending.test.csv.gz
OPTIONS ?= --label bad --coverage 0.9
BY      ?= term
OUT     ?= build
LIVE    ?= $(OUT)/live.model

# Every run retrains, as next month's files may come with any names and dates.
.PHONY: promote gate candidate clean

# A rename is atomic, so a service never reads half a model.
promote: gate
	cp $(OUT)/candidate.model $(LIVE).new
	mv $(LIVE).new $(LIVE)

# With no live model yet, the baseline is the best constant.
gate: candidate
	reductions eval $(OUT)/candidate.model $(LATEST) $(addprefix --against ,$(wildcard $(LIVE))) \
	  $(addprefix --by ,$(BY)) --fail-on worse,drift,promise > $(OUT)/report.txt

candidate:
	mkdir -p $(OUT)
	reductions train $(TRAIN) $(OPTIONS) -o $(OUT)/candidate.model

clean:
	rm -f $(OUT)/candidate.model $(OUT)/report.txt
