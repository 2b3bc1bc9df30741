PYTHON ?= python3
ENV := .env/bin

.PHONY: demo env assets lint test

# Install HTS without PyTorch, and read the example image.
demo:
	$(PYTHON) -m venv .venv
	.venv/bin/pip install -q .
	.venv/bin/hts spot examples/sign.jpg --draw output

# The training environment, in .env.
env: .env/ready

.env/ready: environment.yml pyproject.toml
	$(PYTHON) -m venv build/bootstrap
	build/bootstrap/bin/pip install -q py-rattler pyyaml
	build/bootstrap/bin/python tools/create_env.py .env
	$(ENV)/python -m pip install -q -e ".[train,dev]"
	touch $@

# The synthesiser's fonts and text. Needs npm, and apt-get for Debian's fonts.
assets: env
	$(ENV)/python tools/write_text.py "$${DETECTRON2_DATASETS:-datasets}/synth/text"
	$(ENV)/python tools/fetch_fonts.py "$${DETECTRON2_DATASETS:-datasets}/synth/fonts"

lint: env
	$(ENV)/ruff check .
	$(ENV)/ruff format --check .
	$(ENV)/mypy

test: lint
	$(ENV)/python -m pytest
