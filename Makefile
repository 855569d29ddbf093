# `make demo` and `make test` set up all that they need, in .venv and build/.
PYTHON ?= python3
BIN := $(CURDIR)/.venv/bin
export PATH := $(BIN):$(PATH)
SHELL := bash -o pipefail
.DELETE_ON_ERROR:
.PHONY: demo test test-quick lint learners reports experiments bench bench-quality clean

AS_ROOT = $(if $(filter 0,$(shell id -u)),,sudo) env DEBIAN_FRONTEND=noninteractive
APT_INSTALL = $(AS_ROOT) apt-get update -qq && \
              $(AS_ROOT) apt-get install -y -qq --no-install-recommends

# Each program that the tests run, and the Debian package that has it.
PROGRAMS := liblinear-train:liblinear-tools svm-train:libsvm-tools xgboost:xgboost \
            fasttext:fasttext weka:weka timbl:timbl git:git xz:xz-utils fish:fish
MISSING = $(strip $(foreach pair,$(PROGRAMS),\
  $(if $(shell command -v $(firstword $(subst :, ,$(pair)))),,$(lastword $(subst :, ,$(pair))))))

demo: .venv/installed
	mkdir -p build
	reductions train sample_data/tables/lending.train.csv.gz --label bad --task probability -o build/loans.model
	reductions eval build/loans.model sample_data/tables/lending.test.csv.gz
	reduce pairs --soft sample_data/tables/jobs.train.csv.gz --label class | reductions train -o build/jobs.model
	reductions explain build/jobs.model sample_data/tables/jobs.test.csv.gz
	reductions train sample_data/bank.csv --label subscribed --task probability --ignore interest -o build/bank.model
	predict build/bank.model sample_data/bank-new.csv --join --top 3

# Each core runs its own tests, so a library's threads would only wait for each other.
test test-quick: export OMP_NUM_THREADS = 1
test test-quick: export OPENBLAS_NUM_THREADS = 1

test: .venv/installed-dev learners
	pytest -q -n auto --dist worksteal

test-quick: .venv/installed-dev learners
	pytest -q -n auto --dist worksteal -m "not slow"

# Refresh the reports that the manual shows. `experiments` also refreshes its slow tables.
reports: .venv/installed-dev
	$(MAKE) -C examples/reports clean && $(MAKE) -C examples/reports
	python3 examples/publish.py docs/audit.md docs/eval.md docs/guides/intervals.md docs/guides/uplift.md

experiments: .venv/installed-dev learners
	for example in reports charity doctor codes open-questions; do \
	  $(MAKE) -C examples/$$example clean && $(MAKE) -C examples/$$example || exit; done
	python3 examples/publish.py docs/audit.md docs/eval.md docs/guides/intervals.md docs/guides/uplift.md docs/experiments.md

# Flags go in ARGS: make bench ARGS=predict, or make bench-quality ARGS='--set spam --redo'.
# ARENA names a folder of TabArena's tables, which docs/results.md describes.
bench: .venv/installed-dev learners
	python -m benchmarks.speed $(ARGS)

bench-quality: .venv/installed-bench learners
	test -d /usr/share/games/fortunes || { $(APT_INSTALL) fortunes; }
	$(if $(ARGS),,python -m benchmarks.tables && python -m benchmarks.conformal --publish)
	$(if $(ARGS),,python -m benchmarks.trials --publish && python -m benchmarks.boosting)
	$(if $(ARGS),,python -m benchmarks.validity --publish && python -m benchmarks.rl)
	$(if $(ARGS),,OMP_NUM_THREADS=1 python -m benchmarks.arena.price $(ARENA:%=--data %))
	$(if $(ARGS),,$(if $(ARENA),python -m benchmarks.arena $(ARENA)))
	python -m benchmarks.quality $(ARGS)

lint: .venv/installed-dev
	ruff check .
	ruff format --check .
	mypy
	lint-imports --no-logo

learners:
	$(if $(MISSING),$(APT_INSTALL) $(MISSING),@true)

# Debian ships venv apart from Python, and LightGBM needs the system's OpenMP library.
.venv/pyvenv.cfg:
	@if command -v apt-get >/dev/null && \
	  ! $(PYTHON) -c 'import ensurepip, ctypes; ctypes.CDLL("libgomp.so.1")' 2>/dev/null; \
	  then $(APT_INSTALL) python3-venv libgomp1; fi
	$(PYTHON) -m venv .venv

.venv/installed: pyproject.toml .venv/pyvenv.cfg
	$(BIN)/pip install -q -e .
	touch $@

.venv/installed-dev: pyproject.toml .venv/pyvenv.cfg
	$(BIN)/pip install -q -e '.[dev]'
	touch $@ .venv/installed

.venv/installed-bench: .venv/installed-dev
	$(BIN)/pip install -q -e '.[bench]'
	touch $@

clean:
	rm -rf .venv build
