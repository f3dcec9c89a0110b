# Needs only Python 3.11 to 3.14 and make. Everything else is installed into .venv.
PYTHON ?= python3
PORT ?= 8000
AEGRA_PYTHON ?= $(shell for name in $(PYTHON) python3.12 python3.13 python3.14; do \
  $$name -c 'import sys; sys.exit(sys.version_info < (3, 12))' 2>/dev/null && echo $$name && break; done)
BIN := .venv/bin
PIP := $(BIN)/python -m pip --quiet --disable-pip-version-check
# The requirements files are complete, so pip has nothing to resolve. It would compile on one core; this uses them all.
INSTALL := install --no-deps --no-compile
COMPILE = $(BIN)/python -W ignore -m compileall -qq -j 0 $(1) || true

.PHONY: demo install test test-slow test-client test-versions test-tools check smoke bench faults soak lock

demo: .venv/runtime
	@exec $(BIN)/merehaven up --demo --port $(PORT)

install: .venv/runtime

test: .venv/development
	$(BIN)/pytest -n 2 --dist loadgroup -m "not slow" $(ARGS)

test-slow: test-tools
	$(BIN)/pytest -n 2 --dist loadgroup -m slow $(ARGS)

test-client: .venv/development .venv/client/installed
	.venv/client/bin/pytest client/tests -n 2 --dist loadfile $(ARGS)

# Installs the wheel and the client on the oldest and the newest versions allowed. It downloads any Python that it lacks.
test-versions: .venv/development
	$(BIN)/pytest tests/journeys/versions.py -n 2 --dist loadgroup -o tmp_path_retention_policy=failed $(ARGS)

test-tools: .venv/made
	@$(MAKE) --silent --jobs=2 .venv/development .venv/agent-server/made .venv/oldest-langgraph/made .venv/javascript/made

check: .venv/development .venv/client/made
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	cd client && ../$(BIN)/mypy --python-executable ../.venv/client/bin/python
	$(BIN)/lint-imports --no-logo
	@# In a home of its own, and as the demo, so that the sandbox's models count too.
	scratch=$$(mktemp -d) && trap 'rm -rf "$$scratch"' EXIT && chmod 711 "$$scratch" && \
	MEREHAVEN_HOME="$$scratch/home" MEREHAVEN_DEMO=true DATABASE_URL= $(BIN)/python manage.py makemigrations --check --dry-run

# Builds the wheel, installs it outside the checkout and runs the demo from there.
smoke: .venv/development
	$(BIN)/pytest tests/journeys/wheel.py

# Benchmarks, not tests: docs/explanation/speed.md and docs/explanation/faults.md. ARGS="--help" lists their options.
bench: .venv/runtime .venv/aegra/tried
	@$(BIN)/python -m benchmarks.speed $$(test -x .venv/aegra/bin/aegra && echo --aegra .venv/aegra/bin/aegra) $(ARGS)

faults: .venv/development .venv/agent-server/made
	@$(BIN)/python -m benchmarks.faults $(ARGS)

soak: .venv/runtime
	@$(BIN)/python -m benchmarks.soak $(ARGS)

# Needs uv. The files hold names and versions only.
LOCK := uv pip compile --quiet --universal --python-version 3.11 --no-header --no-annotate pyproject.toml
lock:
	$(LOCK) --all-extras --output-file requirements-dev.txt
	$(LOCK) --constraint requirements-dev.txt --output-file requirements.txt
	$(subst pyproject.toml,client/pyproject.toml,$(LOCK)) --all-extras --group client/pyproject.toml:test --output-file client/tests/requirements.txt

.venv/made:
	@$(PYTHON) -c 'import sys; sys.exit(0 if (3, 11) <= sys.version_info < (3, 15) else "Merehaven needs Python 3.11 to 3.14. Try: make PYTHON=python3.14")'
	@$(PYTHON) -m venv .venv
	@touch $@

.venv/runtime: .venv/made requirements.txt pyproject.toml
	@echo "Installing Merehaven into .venv. This takes a minute, once."
	@$(PIP) $(INSTALL) --requirement requirements.txt --editable .
	@$(call COMPILE,.venv/lib merehaven reviews agents)
	@touch $@

.venv/development: .venv/runtime requirements-dev.txt
	@echo "Installing the test and check tools into .venv."
	@$(PIP) $(INSTALL) --requirement requirements-dev.txt
	@$(call COMPILE,.venv/lib)
	@touch $@

# The tests of remote agents run a real Agent Server. Its pins are its own, so it has a virtualenv to itself.
.venv/agent-server/made: .venv/made requirements-agent-server.txt
	@echo "Installing an Agent Server into .venv/agent-server."
	@$(BIN)/python -m venv --clear --without-pip .venv/agent-server
	@$(PIP) --python .venv/agent-server/bin/python $(INSTALL) --requirement requirements-agent-server.txt
	@$(call COMPILE,.venv/agent-server/lib)
	@touch $@

# One journey hosts a project from a virtualenv that holds nothing but the oldest LangGraph that a runner accepts.
.venv/oldest-langgraph/made: .venv/made requirements-oldest-langgraph.txt
	@echo "Installing the oldest supported LangGraph into .venv/oldest-langgraph."
	@$(BIN)/python -m venv --clear --without-pip .venv/oldest-langgraph
	@$(PIP) --python .venv/oldest-langgraph/bin/python $(INSTALL) --requirement requirements-oldest-langgraph.txt
	@$(call COMPILE,.venv/oldest-langgraph/lib)
	@touch $@

# The client is tested as its users have it: installed, beside their frameworks. One of those is also called `agents`.
.venv/client/made: .venv/made client/tests/requirements.txt
	@echo "Installing the frameworks that the client adapts into .venv/client."
	@$(BIN)/python -m venv --clear --without-pip .venv/client
	@$(PIP) --python .venv/client/bin/python $(INSTALL) --requirement client/tests/requirements.txt
	@$(call COMPILE,.venv/client/lib)
	@touch $@

.venv/client/installed: .venv/client/made client/pyproject.toml client/hatch_build.py $(shell find -L client/merehaven_client -name '*.py')
	@$(PIP) --python .venv/client/bin/python install --no-deps --force-reinstall ./client
	@touch $@

# One journey runs a LangGraph.js agent on its own dev server.
.venv/javascript/made: .venv/made tests/javascript/package.json
	@if command -v npm >/dev/null; then echo "Installing LangGraph.js into .venv/javascript." && \
	mkdir -p .venv/javascript && cp tests/javascript/package.json .venv/javascript/ && \
	(cd .venv/javascript && npm install --silent --no-package-lock --no-audit --no-fund) && touch $@; fi

# Aegra needs Python 3.12 or later. With none, `make bench` leaves it out and says so.
.venv/aegra/tried: .venv/made requirements-aegra.txt
	@if [ -z "$(AEGRA_PYTHON)" ]; then echo "Aegra is left out. To run it: make bench AEGRA_PYTHON=/path/to/python3.12"; else \
	echo "Installing Aegra into .venv/aegra." && $(AEGRA_PYTHON) -m venv --clear .venv/aegra && \
	.venv/aegra/bin/python -m pip --quiet --disable-pip-version-check install --no-deps --requirement requirements-aegra.txt && \
	touch $@; fi
