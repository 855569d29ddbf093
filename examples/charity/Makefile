# Whom should a charity call? A call costs 1, and missing a giver costs the gift.
# The tutorial's KDD-98 and DMEF2 data could not be had, so a bank's phone campaign stands in.
DATA ?= ../../sample_data

SHELL := bash -o pipefail
.DELETE_ON_ERROR:
.SECONDARY:
.PHONY: all clean

all: build/charity.md build/charity.png

build/%.md build/%.png: %.yaml build/plain.vw build/resampled.vw build/bank.train.vw build/bank.test.vw
	reductions compare $< --format markdown --plot build/$*.png --cache build/cache > build/$*.md

build/bank.%.vw: $(DATA)/bank.%.vw.gz
	mkdir -p build
	gzip -cd $< > $@

# The same examples with no weights.
build/plain.vw: build/bank.train.vw
	sed 's/ [^|]*|/ |/' $< > $@

build/resampled.vw: resample.py build/bank.train.vw
	python3 $< < build/bank.train.vw > $@

clean:
	rm -rf build
