# Every target sets up .venv when it needs to. The only requirement is a python3 with venv.
PYTHON ?= python3
EXERCISE ?= yolov3_loss
OUT ?= out
EXTRAS ?=
# Further options for the command, such as OPTIONS="--lang zh --jobs 4".
OPTIONS ?=

UV := .tools/bin/uv
BIN := .venv/bin
READY := .venv/.ready$(EXTRAS)

# Paths reach the shell through the environment, so that spaces, quotes and $ stay as typed.
override SUBMISSIONS := $(value SUBMISSIONS)
override ANSWERS := $(value ANSWERS)
override OUT := $(value OUT)
export SUBMISSIONS ANSWERS EXERCISE OUT

.PHONY: grade setup test test-fast coverage lint bench serve train check-gpu

grade: $(READY)
	@$(BIN)/grader grade $(if $(SUBMISSIONS),"$$SUBMISSIONS",--sample) \
		--exercise "$$EXERCISE" --out "$$OUT" $(OPTIONS)

setup: $(READY)

test: $(READY)
	$(BIN)/pytest --numprocesses auto --dist loadfile $(OPTIONS)

test-fast: $(READY)
	$(BIN)/pytest --numprocesses auto --dist loadfile tests/unit -m "not slow" $(OPTIONS)

coverage: $(READY)
	$(MAKE) test OPTIONS="--cov grader --cov-report term-missing:skip-covered $(OPTIONS)"

lint: $(READY)
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache

bench: $(READY)
	$(BIN)/python -m benchmarks $(OPTIONS)

serve: $(READY)
	@$(BIN)/grader serve --out "$$OUT" $(OPTIONS)

train: $(READY)
	@$(BIN)/python -m reference.train --out "$$OUT" $(if $(ANSWERS),--answers "$$ANSWERS") $(OPTIONS)

check-gpu: $(READY)
	$(BIN)/grader verify darknet53 --device gpu $(OPTIONS)

$(UV):
	@$(PYTHON) -m venv .tools || { echo "Install Python 3 with its venv module, then run make again."; exit 2; }
	@.tools/bin/pip install --quiet uv

# uv finds or fetches the Python that .python-version names. Compiled files halve import time.
$(READY): pyproject.toml .python-version | $(UV)
	@echo "Installing TensorFlow and the grader into .venv." >&2
	@$(UV) venv --quiet --allow-existing .venv || { \
		echo "TensorFlow needs Python $$(cat .python-version), which was not found and could not be fetched."; \
		echo "Install it from python.org or your package manager, then run make again."; exit 2; }
	@$(UV) pip install --quiet --python .venv --compile-bytecode --editable ".[$(EXTRAS)]" --group dev
	@touch $@
