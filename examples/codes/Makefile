# ECOC is inconsistent: perfect binary answers can decode to the wrong class. PECOC is not.
# Then the two on real data, where real.yaml gives each data set its test file and learners.
DATA   ?= ../../sample_data
SAMPLE ?= ../sample.awk
ROWS   ?= 1500
TABLES ?= inconsistent real

SHELL := bash -o pipefail
.DELETE_ON_ERROR:
.SECONDARY:
.PHONY: all clean

all: $(TABLES:%=build/%.md)

# The true answers to the code's three rows are yes, yes and no, which is one step from each of
# the classes 1, 2 and 3.
CODE = --code 1100,1010,1001
build/inconsistent.md: build/blind.vw
	reductions compare $< --classes 4 --learner lightgbm --folds 2 --format markdown \
	  --stack 'ecoc $(CODE)' --stack 'pecoc $(CODE) --grid 10' > $@

build/real.md: real.yaml $(foreach set,satellite soybean,build/$(set).train.vw build/$(set).test.vw)
	reductions compare $< --format markdown --cache build/cache > $@

# Classes 1, 2 and 3 come 4 : 3 : 3 at every x, so the best answer is always 1.
build/blind.vw: | build/cache
	awk -v rows=$(ROWS) 'BEGIN { for (i = 0; i < 4 * rows; i++) \
	  print substr("1111222333", i % 10 + 1, 1), "|f x:" int(i / 10) }' > $@

# Evenly spaced rows, as satellite's come in runs of one class.
build/%.train.vw: $(DATA)/%.train.vw.gz | build/cache
	gzip -cd $< | awk -v most=$(ROWS) -f $(SAMPLE) > $@

build/%.test.vw: $(DATA)/%.test.vw.gz | build/cache
	gzip -cd $< > $@

build/cache:
	mkdir -p $@

clean:
	rm -rf build
