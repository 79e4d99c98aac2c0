# Every target sets up .venv first. Needs Python 3.11 or newer, git and make.
PYTHON ?= python3
PY := "$(CURDIR)/.venv/bin/python"
# An editable install holds this folder's path, so a moved folder is installed again.
INSTALLED := .venv/installed-$(firstword $(shell pwd -P | cksum))

.PHONY: help demo run test test-slow test-model lint bench

help: ## list these targets
	@awk -F ':.*## ' '/^[a-z-]+:.*## / { printf "make %-11s %s\n", $$1, $$2 }' Makefile

demo: $(INSTALLED)-base ## the whole pipeline on a synthetic corpus, in demo/, with no network
	test -d demo/.git || $(PY) -m attnmt init demo > /dev/null
	cd demo && $(PY) -m attnmt run --preset demo
	@printf '\nThis corpus is synthetic, so its scores say nothing of real text. From its test set:\n\n'
	@cd demo && sed 1d data/clean/test.tsv | cut -f 1 | uniq | sed -n 1,5p > sentences.txt
	@cd demo && $(PY) -m attnmt translate < sentences.txt > translations.txt
	@cd demo && paste -d '\n' sentences.txt translations.txt | sed 's/^/  /;n;s/^/    -> /'

run: $(INSTALLED)-base ## the pipeline, as params.yaml sets it: by default on the real corpus
	$(PY) -m attnmt run

test: $(INSTALLED)-dev ## the default tests
	$(PY) -m pytest

test-slow: $(INSTALLED)-slow ## the long tests: kills, shared stores, installs, big corpora
	$(PY) -m pytest -m slow

test-model: $(INSTALLED)-dev ## the tests that need the model that `make run` trains
	$(PY) -m pytest -m real_model

lint: $(INSTALLED)-dev ## style, types and the direction of imports
	$(PY) -m ruff check
	$(PY) -m ruff format --check
	$(PY) -m mypy
	$(PY) .venv/bin/lint-imports

bench: $(INSTALLED)-base ## speed against Eole, on DATA=folder or else on the pipeline's split
	$(PY) -m benchmarks.compare $(if $(DATA),"$(DATA)") $(OPTIONS)

$(INSTALLED)-dev: EXTRAS := [dev]
$(INSTALLED)-slow: EXTRAS := [dev,slow-tests]
$(INSTALLED)-base $(INSTALLED)-dev $(INSTALLED)-slow: pyproject.toml constraints.txt | .venv/bin/pip
	$(PY) -m pip install --prefer-binary --constraint constraints.txt --editable '.$(EXTRAS)'
	@touch $@

.venv/bin/pip:
	@$(PYTHON) -c 'import sys; sys.version_info >= (3, 11) or sys.exit("attnmt needs Python 3.11 or newer: try make PYTHON=python3.11")'
	$(PYTHON) -m venv .venv
