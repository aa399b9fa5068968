PYTHON ?= python3
PORT ?= 8642
BIN := .venv/bin
WITH_NEO4J := $(BIN)/python docker/local_neo4j.py

.PHONY: run neo4j test test-neo4j check reference bench install install-dev

# Serve the demo space on the embedded store.
run: install
	@$(BIN)/kg serve --demo --port $(PORT)

# The same on a real local Neo4j, with Browser. Needs Java and Maven.
neo4j: install
	@$(WITH_NEO4J) $(NEO4J_FLAGS) $(BIN)/kg serve --demo --port $(PORT)

test: check
	$(BIN)/pytest --numprocesses 2 --dist loadgroup

# Every test, on both stores.
test-neo4j: install-dev
	$(WITH_NEO4J) --throwaway $(MAKE) test

check: install-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# Write the generated page, after a change to the contract, the tools or the verbs.
reference: install
	$(BIN)/python -m docs.reference

bench: install
	$(WITH_NEO4J) --throwaway $(BIN)/python -m benchmarks $(BENCH_FLAGS)

install: .venv/installed
install-dev: .venv/installed-dev

$(BIN)/python:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "Erstwhile needs Python 3.11 or later: make PYTHON=python3.12")'
	$(PYTHON) -m venv .venv

.venv/installed: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable .
	@touch $@

.venv/installed-dev: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable '.[dev]'
	@touch $@ .venv/installed
