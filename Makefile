PYTHON ?= python3
BIN := .venv/bin

.PHONY: help serve test lint demos bench

help: ## List these targets
	@awk -F ':.*## ' '/^[a-z]+:.*## / {printf "make %-6s %s\n", $$1, $$2}' Makefile

serve: .venv/.has-serve ## Serve models/; pass flags as ARGS="--port 9000"
	$(BIN)/kernelglass serve $(ARGS)

# More processes than two cores would suggest, since many tests wait for a server.
test: .venv/.has-dev ## Run the tests
	$(BIN)/pytest -n 4 --dist loadgroup --no-loadscope-reorder $(ARGS)

lint: .venv/.has-dev ## Check style, formatting, types and the direction of imports
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache --no-logo

demos: .venv/.has-dev ## Rebuild the demo models
	$(BIN)/python -m scripts.build_demos models

bench: .venv-peers/.installed .venv-mlserver/.installed ## Measure, and write docs/performance.md; choose parts as ARGS="svc knn"
	.venv-peers/bin/python -m benchmarks $(ARGS)

# Keyed on pip, which a half-made environment lacks.
$(BIN)/pip:
	@$(PYTHON) -c 'import sys; sys.version_info >= (3, 11) or sys.exit("Python 3.11 or later is needed. Name one, as in: make serve PYTHON=python3.12")'
	$(PYTHON) -m venv .venv

# Each target installs only the extras that it needs, and again when the requirements change.
EXTRAS_serve := train,fast,parquet
EXTRAS_dev := $(EXTRAS_serve),dev
COMPILED_serve := parser
COMPILED_dev := parser oracle kernel-oracles

.venv/.has-%: pyproject.toml constraints.txt | $(BIN)/pip
	$(BIN)/python -m pip install --quiet --constraint constraints.txt --editable ".[$(EXTRAS_$*)]"
	@for extra in $(COMPILED_$*); do \
		$(BIN)/python -m pip install --quiet --constraint constraints.txt --editable ".[$$extra]" 2>/dev/null \
		|| echo "Going on without the optional extra $$extra, which needs a C and C++ compiler."; \
	done
	@touch $@

# The benchmark's peers stay out of .venv. Those that are timed in our process need kernelglass beside them.
.venv-peers/.installed: benchmarks/requirements-peers.txt benchmarks/requirements-pygam.txt pyproject.toml constraints.txt
	$(PYTHON) -m venv $(@D)
	$(@D)/bin/python -m pip install --quiet --constraint constraints.txt --requirement $< --editable ".[$(EXTRAS_serve),parser,bench]"
	$(@D)/bin/python -m pip install --quiet --no-deps --requirement benchmarks/requirements-pygam.txt
	@touch $@

.venv-mlserver/.installed: benchmarks/requirements-mlserver.txt
	$(PYTHON) -m venv $(@D)
	$(@D)/bin/python -m pip install --quiet --requirement $<
	@touch $@
