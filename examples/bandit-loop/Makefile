# Closing the loop: act, log, evaluate, retrain. Each day brings new images, and the policy learns
# only whether its own guess at each was wrong.
DATA    ?= ../../sample_data
DAYS    ?= 5
VISITS  ?= 700
EPSILON ?= 0.3
LEARNER ?= default

SHELL := bash -o pipefail
.DELETE_ON_ERROR:
.SECONDEXPANSION:
.PHONY: clean

before = $(shell expr $(1) - 1)
from = $(foreach day,$(shell seq $(1) $(DAYS)),build/$(day).$(2))

build/loop.md: report.py $(call from,1,json)
	python3 $^ > $@
	cat $@

# The world: a day's images with their true classes, which only the logging step may see.
$(call from,0,world): build/%.world: $(DATA)/satellite.train.vw.gz
	@mkdir -p build
	gzip -dc $< | awk 'NR % ($(DAYS) + 1) == $* && seen++ < $(VISITS)' > $@

# Act. On day 0 there is no policy yet, so each of the six classes is equally likely.
build/0.actions: build/0.world
	awk 'BEGIN { srand(1) } { print 1 + int(6 * rand()) ":" 1 / 6 }' $< > $@

$(call from,1,actions): build/%.actions: build/%.world build/$$(call before,$$*).model
	sed 's/^[^|]*//' $< | predict $(word 2,$^) --explore $(EPSILON) --seed $* > $@

# Log: ACTION:COST:PROBABILITY and the features. A wrong guess costs 1.
$(call from,0,log): build/%.log: build/%.actions build/%.world
	paste -d ' ' $^ | awk '{ split($$1, act, ":"); \
	  print act[1] ":" (act[1] != $$2) ":" act[2], substr($$0, index($$0, "|")) }' > $@

# Evaluate the policy on a log that it was not trained on.
$(call from,1,json): build/%.json: build/$$(call before,$$*).model build/%.log
	reductions eval $^ --json > $@

# Retrain on every log so far.
$(call from,0,model): build/%.model: $$(addprefix build/,$$(addsuffix .log,$$(shell seq 0 $$*)))
	reductions train $^ --learner $(LEARNER) -o $@

clean:
	rm -rf build
