# Every target sets up .venv first, on the Python that .python-version names. Needs git, make, and
# either uv or a python3 to install uv with. `make PYTHON=python3.14` picks another interpreter.
PYTHON :=
PY := "$(CURDIR)/.venv/bin/python"
UV := $(if $(shell command -v uv),uv,.uv/bin/uv)
MINOR := -c 'import sys; print(*sys.version_info[:2], sep=".")'
WANTED := $(strip $(shell $(if $(PYTHON),"$(PYTHON)" $(MINOR),tr -d '\r' < .python-version)))
# torch's CUDA packages take 5 GB, so they are left out on a Linux machine without NVIDIA's driver.
# `make TORCH=cuda` takes them anyway, as a cluster's login node should.
NVIDIA := /dev/nvidiactl /usr/lib/wsl/lib/libcuda.so.1
TORCH := $(if $(wildcard $(NVIDIA)),cuda,cpu)
ifeq ($(filter $(TORCH),cpu cuda),)
$(error TORCH must be cpu or cuda)
endif
INSTALL = $(UV) pip install --python $(PY) --constraint constraints.txt
# An editable install holds this folder's path, so a moved folder is installed again.
INSTALLED := .venv/installed-$(TORCH)-$(firstword $(shell pwd -P | cksum))

.PHONY: help demo run test test-slow test-model lint bench gpu-check

help: ## list these targets
	@awk -F ':.*## ' '/^[a-z-]+:.*## / { printf "make %-11s %s\n", $$1, $$2 }' Makefile

demo: $(INSTALLED)-base ## the whole pipeline on a synthetic corpus, in demo/, with no network
	$(PY) -m attnmt init $(if $(wildcard demo/.git),--upgrade) demo > /dev/null
	cd demo && $(PY) -m attnmt run --preset demo
	@printf '\nThis corpus is synthetic, so its scores say nothing of real text. From its test set:\n\n'
	@cd demo && sed 1d data/clean/test.tsv | cut -f 1 | uniq | sed -n 1,5p > sentences.txt
	@cd demo && $(PY) -m attnmt translate < sentences.txt > translations.txt
	@cd demo && paste -d '\n' sentences.txt translations.txt | sed 's/^/  /;n;s/^/    -> /'

run: $(INSTALLED)-base ## the pipeline, as params.yaml sets it: by default on the real corpus
	$(PY) -m attnmt run

test: $(INSTALLED)-dev ## the default tests
	$(PY) -m pytest --numprocesses=auto --maxprocesses=4 --dist=loadscope

test-slow: $(INSTALLED)-slow ## the long tests: kills, shared stores, installs, big corpora
	$(PY) -m pytest -m slow

test-model: $(INSTALLED)-dev ## the tests that need the model that `make run` trains
	$(PY) -m pytest -m real_model

lint: $(INSTALLED)-dev ## style, types and the direction of imports
	$(PY) -m ruff check
	$(PY) -m ruff format --check
	$(PY) -m mypy
	$(PY) .venv/bin/lint-imports

bench: $(INSTALLED)-bench ## speed against the peers, on DATA='folder ...' or else the pipeline's split
	$(PY) -m benchmarks.compare $(DATA) $(OPTIONS)

ifeq ($(filter gpu-check,$(MAKECMDGOALS))$(DATA),gpu-check)
$(error gpu-check needs DATA=folder, which holds spa-eng/ with train.tsv, dev.tsv and test.tsv)
endif
# With HOST_PYTHON, nothing is installed: that Python's own torch runs the source tree.
gpu-check: $(if $(HOST_PYTHON),,$(INSTALLED)-base) ## check and time a GPU, on DATA=folder
	PYTHONPATH="src:$$PYTHONPATH" $(or $(HOST_PYTHON),$(PY)) -m benchmarks.gpu "$(DATA)" --device $(or $(DEVICE),cuda)

$(INSTALLED)-dev: EXTRAS := [dev]
$(INSTALLED)-slow: EXTRAS := [dev,slow-tests]
$(INSTALLED)-bench: EXTRAS := [bench]
$(addprefix $(INSTALLED)-,base dev slow bench): pyproject.toml .venv/torch-$(TORCH) | $(UV)
	$(INSTALL) --compile-bytecode --editable '.$(EXTRAS)'
	@touch $@

# The install above keeps a torch that it finds, and else takes the default build. On macOS that is
# the only one. The dry run finds out in seconds whether the CPU build can be had.
CPU_TORCH = $(INSTALL) --no-deps --torch-backend cpu torch
.venv/torch-cpu: constraints.txt .venv/pyvenv.cfg | $(UV)
ifeq ($(shell uname),Linux)
	@UV_HTTP_RETRIES=0 timeout 20 $(CPU_TORCH) --dry-run 2> /dev/null && $(CPU_TORCH) || \
		echo "torch's CPU build cannot be fetched, so the default one is installed: 5 GB more."
endif
	@touch $@

.venv/torch-cuda: constraints.txt .venv/pyvenv.cfg | $(UV)
	$(if $(wildcard .venv/lib/*/site-packages/torch-*+cpu.dist-info),$(UV) pip uninstall --python $(PY) torch)
	@touch $@

# A .venv of another Python is replaced. uv fetches the one that is wanted, if it is missing.
ifneq ($(WANTED),$(shell .venv/bin/python $(MINOR) 2> /dev/null))
.PHONY: .venv/pyvenv.cfg
endif
.venv/pyvenv.cfg: | $(UV)
	$(if $(PYTHON),@"$(PYTHON)" -c 'import sys; sys.version_info >= (3, 14) or sys.exit("attnmt needs Python 3.14 or newer: leave PYTHON out")')
	$(UV) venv --clear --seed --python "$(or $(PYTHON),$(WANTED))" .venv

# Started from elsewhere, since pyenv would make python3 here the version that may be missing.
.uv/bin/uv:
	cd / && python3 -m venv --clear "$(CURDIR)/.uv"
	.uv/bin/python -m pip install --quiet uv

.PHONY: uv
