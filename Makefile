PYTHON ?= python3
BIN := .venv/bin

.PHONY: workbench test lint notebooks screenshots table

workbench: .venv/installed
	$(BIN)/priorrec workbench $(ARGS)

# Tests on real logs run only if PRIORREC_DATA is set, and browser tests only if Chromium is found. Skips are listed.
test: .venv/installed
	OMP_NUM_THREADS=1 $(BIN)/pytest -rfEs -n 2 --dist loadfile
	OMP_NUM_THREADS=1 $(BIN)/pytest --nbval notebooks -n 2 --dist loadscope

lint: .venv/installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# After a change to a marimo page, a checkpoint or stored results: write the Jupyter twins and store their outputs.
notebooks: .venv/installed
	$(BIN)/python workbench/tools/notebooks.py $(NAMES)

screenshots: .venv/installed
	$(BIN)/python workbench/tools/screenshots.py $(NAMES)

table: .venv/installed
	$(BIN)/priorrec table -o docs/benchmarks.md
	$(BIN)/priorrec table --studies -o docs/study-results.md
	$(BIN)/priorrec verdicts -o docs/verdicts.md

.venv/installed: pyproject.toml
	test -x $(BIN)/pip || $(PYTHON) -m venv .venv
	@echo "Installing into .venv. The first time takes a few minutes."
	$(BIN)/pip install --quiet --editable '.[dev]'
	touch $@
