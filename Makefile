PYTHON ?= python3
BIN := .venv/bin
INSTALL := $(BIN)/python -m pip install --quiet --disable-pip-version-check

.PHONY: run test lint bench

run: .venv/run-time
	$(BIN)/python -m splitlab

test: .venv/development
	$(BIN)/python -m pytest --numprocesses 2 --dist loadgroup

lint: .venv/development
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

bench: .venv/development
	$(INSTALL) faiss-cpu pyspark
	$(BIN)/python -m benchmarks $(ONLY)

.venv/run-time: requirements.txt
	$(PYTHON) -m venv .venv
	$(INSTALL) -r requirements.txt
	touch $@

.venv/development: .venv/run-time pyproject.toml
	$(INSTALL) --editable ".[dev]"
	touch $@
