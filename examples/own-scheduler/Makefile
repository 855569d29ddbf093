# Train each subproblem with LIBLINEAR under `make -j`, and decode the answers.
# To use Slurm, put `srun` before the two liblinear commands.
DATA  ?= ../../sample_data
TRAIN ?= $(DATA)/satellite.train.vw.gz
TEST  ?= $(DATA)/satellite.test.vw.gz
STACK ?= ecoc

.DELETE_ON_ERROR:
.SECONDARY:
.PHONY: clean

# The subproblems are known only after the split, so a second make trains them.
predictions.txt: parts/split.yaml
	$(MAKE) $$(sed 's,.*,parts/&.answers,' parts/subproblems.txt) parts/split.yaml
	reductions decode parts > $@

# Files that come out the same keep their dates, so a new test file retrains nothing.
parts/split.yaml: $(TRAIN) $(TEST)
	reductions split $(TRAIN) --stack '$(STACK)' --learner liblinear --test $(TEST) -o parts

parts/%.model: parts/%.train.libsvm
	liblinear-train -q -s 0 -B 1 $< $@

parts/%.answers: parts/%.model parts/test.libsvm
	liblinear-predict -q parts/test.libsvm $< $@

clean:
	rm -rf parts predictions.txt
