# Needs only Python 3.11 or later and make. Everything else is installed into .venv.
PYTHON ?= python3
PORT ?= 8000
BIN := .venv/bin
INSTALL := $(BIN)/python -m pip install --quiet --disable-pip-version-check

.PHONY: demo install test check lock

demo: .venv/runtime
	@exec $(BIN)/merehaven up --demo --port $(PORT)

install: .venv/runtime

test: .venv/development
	$(BIN)/pytest -n 2 --dist loadgroup $(ARGS)

check: .venv/development
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# Needs uv. The files hold names and versions only.
LOCK := uv pip compile --quiet --universal --python-version 3.11 --no-header --no-annotate pyproject.toml
lock:
	$(LOCK) --all-extras --output-file requirements-dev.txt
	$(LOCK) --constraint requirements-dev.txt --output-file requirements.txt

.venv/made:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "Merehaven needs Python 3.11 or later. Try: make PYTHON=python3.11")'
	$(PYTHON) -m venv .venv
	@touch $@

.venv/runtime: .venv/made requirements.txt pyproject.toml
	@echo "Installing Merehaven into .venv. This takes a minute, once."
	@$(INSTALL) --requirement requirements.txt
	@$(INSTALL) --no-deps --editable .
	@touch $@

.venv/development: .venv/runtime requirements-dev.txt
	@echo "Installing the test and check tools into .venv."
	@$(INSTALL) --requirement requirements-dev.txt
	@touch $@
