PYTHON ?= python3
BIN := .venv/bin

.PHONY: all setup resume test test-slow check lint bench lock rule-graph

# One line of progress, even when the output is not a terminal.
all resume check: export NONIGNORABLE_BRIEF = 1

all: setup
	$(BIN)/snakemake --cores all

setup: .venv/.installed

resume: setup
	$(BIN)/nonignorable resume --cores all

# The third worker fills the time in which the others wait for jobs and browsers.
test: .venv/.installed-dev
	$(BIN)/pytest --numprocesses 3 --dist loadfile --no-loadscope-reorder -m "not slow"

test-slow: .venv/.installed-dev
	$(BIN)/pytest --numprocesses 2 -m slow

# The whole reproduction, which must pass its check and give the README's counts.
check: setup
	$(BIN)/snakemake check --cores all
	$(BIN)/python -m tests.headline results

lint: .venv/.installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	PATH="$(abspath $(BIN)):$$PATH" snakefmt --check Snakefile workflow

bench: .venv/.installed-dev
	$(BIN)/python -m benchmarks $(PARTS)

# Needs Graphviz.
rule-graph: setup
	$(BIN)/snakemake all --rulegraph --config results_dir=results/none | dot -Tsvg -Gbgcolor=white > docs/figures/rule-graph.svg

# Needs uv. Pins that are already in the files stay, unless UPGRADE=--upgrade.
lock:
	uv pip compile $(LOCK_FLAGS) pyproject.toml -o requirements.txt
	uv pip compile $(LOCK_FLAGS) --group dev -c requirements.txt -o requirements-dev.txt

LOCK_FLAGS = --quiet --universal --python-version 3.11 --no-header --no-annotate $(UPGRADE)

# Unlike pip, this uses every core and skips the libraries' tests. Bytecode only saves time, so a
# file that cannot be compiled is no error.
COMPILE = $(BIN)/python -m compileall -qq -j 0 -x /tests/ src .venv/lib || true

.venv/.installed: requirements.txt pyproject.toml
	$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "Python 3.11 or later is needed: make PYTHON=python3.11")'
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --no-compile -r requirements.txt
	$(BIN)/pip install --quiet --no-deps --editable .
	$(COMPILE)
	touch $@

.venv/.installed-dev: .venv/.installed requirements-dev.txt
	$(BIN)/pip install --quiet --no-compile -r requirements-dev.txt
	$(COMPILE)
	touch $@
