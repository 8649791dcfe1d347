PYTHON ?= python3
BIN := .venv/bin
INSTALLED := .venv/.installed
DEV_INSTALLED := .venv/.dev-installed

.PHONY: run demo test lint bench soak requirements

run: $(INSTALLED)
	@exec $(BIN)/quotaboard up $(ARGS)

demo: $(INSTALLED)
	@exec $(BIN)/quotaboard demo $(ARGS)

test: $(DEV_INSTALLED)
	$(BIN)/pytest --numprocesses auto --maxprocesses 4 --dist worksteal $(ARGS)

lint: $(DEV_INSTALLED)
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(BIN)/quotaboard check --fail-level WARNING
	$(BIN)/quotaboard makemigrations --check --dry-run

bench: $(DEV_INSTALLED)
	$(BIN)/python -m benchmarks $(ARGS)

soak: $(DEV_INSTALLED)
	$(BIN)/python -m benchmarks.soak $(ARGS)

# Pins what pyproject.toml asks for. Add ARGS=--upgrade to move the pins forward.
requirements: $(DEV_INSTALLED)
	$(BIN)/uv pip compile --quiet --universal --python-version 3.11 --no-header --no-annotate \
		pyproject.toml --output-file requirements.txt $(ARGS)

# Debian's and Ubuntu's Python cannot put pip in a new environment until python3-venv is installed.
$(BIN)/pip:
	@$(PYTHON) -c 'import sys; sys.version_info >= (3, 11) or sys.exit("Python 3.11 or later is needed; name one with PYTHON=...")'
	@$(PYTHON) -m venv .venv

$(INSTALLED): pyproject.toml requirements.txt | $(BIN)/pip
	@echo "Installing into .venv; this takes a minute or two, once."
	@$(BIN)/pip install --quiet --disable-pip-version-check -r requirements.txt -e .
	@touch $@

$(DEV_INSTALLED): pyproject.toml requirements.txt | $(BIN)/pip
	@echo "Installing into .venv, with the development tools."
	@$(BIN)/pip install --quiet --disable-pip-version-check -r requirements.txt -e '.[dev]'
	@touch $(INSTALLED) $@
