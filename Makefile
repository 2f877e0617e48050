PYTHON ?= python3
BIN := $(CURDIR)/.venv/bin
export PATH := $(BIN):$(PATH)
UV_INSTALL := "$(BIN)/uv" pip install --quiet --compile-bytecode --python "$(BIN)/python"

.PHONY: install demo test test-slurm test-packaging test-long lint validate bench lock

install: .venv/requirements.installed

demo: install
	"$(BIN)/irtstudy" run quick

test: .venv/requirements-dev.installed
	"$(BIN)/irtstudy" install cmdstan
	"$(BIN)/pytest" -n auto --maxprocesses 4 --dist worksteal

# The rest of the tests. Slurm's need Linux and root: see tests/slurm/cluster.sh.
test-slurm: .venv/requirements-dev.installed
	tests/slurm/cluster.sh "$(BIN)/pytest" tests/slurm

test-packaging: .venv/requirements-dev.installed
	"$(BIN)/pytest" tests/packaging

# The same tests at length: 20 kills, and the whole quick study on Slurm and from each install.
test-long: export IRTSTUDY_TEST_LONG = 1
test-long: test-slurm test-packaging
	"$(BIN)/pytest" tests/study/run/test_interruptions.py

lint: .venv/requirements-dev.installed
	"$(BIN)/ruff" check
	"$(BIN)/ruff" format --check
	"$(BIN)/mypy"
	"$(BIN)/lint-imports" --no-cache

validate: install
	"$(BIN)/irtstudy" install cmdstan
	"$(BIN)/python" -m validation.sbc
	"$(BIN)/python" -m validation.engines
	"$(BIN)/python" -m validation.score_coverage
	"$(BIN)/python" -m validation.booklets
	"$(BIN)/python" -m validation.recovery
	"$(BIN)/python" -m validation.recovery_models
	"$(BIN)/python" -m validation.booklets
	"$(BIN)/python" -m validation.linking
	"$(BIN)/python" -m validation.dif
	"$(BIN)/irtstudy" install peers
	"$(BIN)/python" -m validation.admissibility
	"$(BIN)/python" -m validation.against_mirt
	"$(BIN)/python" -m validation.groups_against_mirt

# TOPICS="samplers mml" measures only those.
bench: .venv/requirements-bench.installed
	"$(BIN)/irtstudy" install cmdstan
	"$(BIN)/irtstudy" install peers
	"$(BIN)/python" -m benchmarks $(TOPICS)

# Pins what pyproject.toml asks for. To move a pin, delete its line first.
COMPILE := "$(BIN)/uv" pip compile pyproject.toml --quiet --universal --python-version 3.11 \
	--no-header --no-annotate
lock: .venv/bin/uv
	$(COMPILE) -o envs/requirements.txt
	$(COMPILE) --extra dev -c envs/requirements.txt -o envs/requirements-dev.txt
	$(COMPILE) --extra bench -c envs/requirements.txt -o envs/requirements-bench.txt

.venv/bin/uv:
	@$(PYTHON) -c 'import sys; sys.version_info >= (3, 11) or sys.exit("irtstudy needs Python 3.11 or later: try make PYTHON=python3.11")'
	$(PYTHON) -m venv .venv
	"$(BIN)/python" -m pip install --quiet --disable-pip-version-check uv

.venv/%.installed: envs/%.txt pyproject.toml | .venv/bin/uv
	$(UV_INSTALL) -r $< -e .
	"$(BIN)/python" -m compileall -q src
	touch $@
