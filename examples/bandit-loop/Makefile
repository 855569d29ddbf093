# Closing the loop: act, log, evaluate, retrain. Each day brings new images, and the policy learns
# only whether its own guess at each was right.
DATA    ?= ../../sample_data
DAYS    ?= 5
VISITS  ?= 700
EPSILON ?= 0.3
LEARNER ?= default

SHELL := bash -o pipefail
.DELETE_ON_ERROR:
.SECONDEXPANSION:
.PHONY: clean

LOG = --label prediction --reward right --propensity propensity --ignore day
before = $(shell expr $(1) - 1)
from = $(foreach day,$(shell seq $(1) $(DAYS)),build/$(day).$(2))

# Evaluate each day's policy on that day's log, which it was not trained on. This is the reward
# that it would have had without exploring.
build/loop.txt: $(call from,1,guesses) $(call from,1,log)
	cat $(filter %.guesses,$^) | reductions eval --predictions - $(filter %.log,$^) $(LOG) --by day > $@
	cat $@

$(call from,1,guesses): build/%.guesses: build/$$(call before,$$*).model build/%.world
	predict $^ > $@

# The world: a day's images. The column `right` holds the true class, which no policy reads.
$(call from,0,world): build/%.world: $(DATA)/satellite.train.vw.gz
	@mkdir -p build
	reductions convert $< --to csv | awk -F, -v OFS=, 'NR == 1 { $$1 = "right"; print $$0, "day" } \
	  NR > 1 && NR % ($(DAYS) + 1) == $* && seen++ < $(VISITS) { print $$0, $* }' > $@

# Act. On day 0 there is no policy yet, so each of the six classes is equally likely.
build/0.actions: build/0.world
	awk -v OFS=, 'NR == 1 { srand(1); print $$0, "prediction", "propensity"; next } \
	  { print $$0, 1 + int(6 * rand()), 1 / 6 }' $< > $@

$(call from,1,actions): build/%.actions: build/$$(call before,$$*).model build/%.world
	predict $^ --join --explore $(EPSILON) --seed $* > $@

# Log: the true class gives way to the reward, which is 1 for a right guess.
$(call from,0,log): build/%.log: build/%.actions
	awk -F, -v OFS=, 'NR > 1 { $$1 = ($$1 == $$(NF - 1)) } { print }' $< > $@

# Retrain on every log so far.
$(call from,0,model): build/%.model: $$(addprefix build/,$$(addsuffix .log,$$(shell seq 0 $$*)))
	reductions train $^ $(LOG) --learner $(LEARNER) -o $@

clean:
	rm -rf build
