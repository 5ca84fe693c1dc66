PYTHON ?= python3
VENV ?= .venv
EXTRAS ?= test,lint
BIN := $(VENV)/bin
READY := $(VENV)/.installed

.PHONY: demo test lint benchmarks

demo: $(READY)
	$(BIN)/davsim run examples/matmul

test: $(READY)
	$(BIN)/python -m pytest -n logical --maxprocesses 4 --dist loadfile $(TESTS)

lint: $(READY)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy -p davsim
	$(BIN)/lint-imports

benchmarks: $(READY)
	$(BIN)/python benchmarks/speed.py
	$(BIN)/python benchmarks/recompiling.py
	$(BIN)/python benchmarks/checking.py
	$(BIN)/python benchmarks/why.py
	$(BIN)/python benchmarks/from_torch.py
	$(BIN)/python benchmarks/task_graphs.py
	$(BIN)/python benchmarks/from_triton.py

$(READY): pyproject.toml
	$(PYTHON) -m venv $(VENV)
	$(BIN)/python -m pip install --quiet --editable ".[$(EXTRAS)]"
	touch $@
