PYTHON ?= python3
BIN := .venv/bin
INSTALLED := .venv/.installed
DEVELOPING := .venv/.developing
DEMO := gadfly-runs/demo
OLDEST := .venv-floors

.PHONY: demo test test-floors test-servers chaos lint bench

demo: $(INSTALLED)
	rm -rf $(DEMO) examples/demo/gadfly.lock
	$(BIN)/gadfly sweep --project examples/demo/gadfly.toml --calls auto --out $(DEMO)
	@echo "Open $(DEMO)/report.html in a browser."

test: $(DEVELOPING)
	$(BIN)/python -m pytest -n auto --maxprocesses 4 --dist worksteal

# The library and the commands, on the oldest version of each dependency that we accept.
test-floors:
	rm -rf $(OLDEST) && $(PYTHON) -m venv $(OLDEST)
	$(PYTHON) .ci/floors > $(OLDEST)/floors.txt
	$(OLDEST)/bin/pip install --quiet --disable-pip-version-check -c $(OLDEST)/floors.txt -e '.[embedded]' \
		$$(grep -E '^(pytest|hypothesis|trustme)[=-]' requirements-dev.txt)
	$(OLDEST)/bin/python -m pytest -n auto --maxprocesses 4 --dist worksteal \
		--ignore-glob '*_fakes.py' --ignore-glob '*_clients.py' \
		tests/core tests/workers tests/coord/test_commands.py tests/coord/test_run.py

test-servers: $(DEVELOPING)
	$(BIN)/python -m pytest -m real_servers tests/servers

chaos: $(DEVELOPING)
	GADFLY_CHAOS_ROUNDS=100 $(BIN)/python -m pytest -n auto --maxprocesses 4 tests/coord/test_chaos.py

lint: $(DEVELOPING)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-logo

bench: $(DEVELOPING)
	command -v nginx || test -x /usr/sbin/nginx || .ci/apt-install nginx-light
	$(BIN)/python -m benchmarks.speed
	$(BIN)/python -m benchmarks.pace
	$(BIN)/python -m benchmarks.batteries
	$(BIN)/python -m benchmarks.wide
	$(BIN)/python -m benchmarks.pages
	$(MAKE) -j 2 bench-shorter bench-planted bench-gate bench-known_answers

# These count calls and time nothing, so they may share the cores.
bench-%: $(INSTALLED)
	$(BIN)/python -m benchmarks.$* $(FLAGS)

bench-known_answers: FLAGS = $(REPLAY:%=--replay %)

$(INSTALLED): pyproject.toml
	test -x $(BIN)/pip || $(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --disable-pip-version-check -c requirements-dev.txt -e '.[embedded]'
	touch $@

$(DEVELOPING): $(INSTALLED) requirements-dev.txt
	$(BIN)/pip install --quiet --disable-pip-version-check -r requirements-dev.txt
	touch $@
