PYTHON ?= python3
BIN := .venv/bin

.PHONY: workbench test lint

workbench: .venv/installed
	$(BIN)/priorrec workbench $(ARGS)

test: .venv/installed
	$(BIN)/pytest

lint: .venv/installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

.venv/installed: pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --no-compile --editable '.[dev]'
	touch $@
