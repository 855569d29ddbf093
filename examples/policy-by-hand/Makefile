# The reinforcement learning reduction, driven by make: one pipe for each step.
ENV     ?= ../../formats/examples/tightrope.env.yaml
HORIZON ?= 5
EXPERT  ?= exact
LEARNER ?= lightgbm

SHELL := bash -o pipefail
.DELETE_ON_ERROR:
.PHONY: clean always

return.txt: steps/$(HORIZON).model
	reductions rl run steps --env '$(ENV)' --horizon $(HORIZON) > $@
	cat $@

# Step t is reached with the models before it, so each depends on the last.
$(foreach t,$(shell seq 2 $(HORIZON)),$(eval steps/$(t).model: steps/$(shell expr $(t) - 1).model))
$(foreach t,$(shell seq $(HORIZON)),steps/$(t).model): steps/%.model: steps/settings $(wildcard $(ENV))
	reductions rl collect --env '$(ENV)' --horizon $(HORIZON) --step $* --policy steps --expert '$(EXPERT)' \
	  | reduce secoc --soft | reductions train --learner $(LEARNER) -o $@

# Rewritten only when a variable changes, which makes every step stale.
steps/settings: always
	@mkdir -p steps
	@echo '$(ENV) $(HORIZON) $(EXPERT) $(LEARNER)' > $@.new
	@cmp -s $@.new $@ && rm $@.new || mv $@.new $@

clean:
	rm -rf steps return.txt
