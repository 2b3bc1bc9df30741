PYTHON ?= python3
ENV := .env/bin

.PHONY: demo env assets lint test test-minimum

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
	OMP_NUM_THREADS=1 $(ENV)/python -m pytest -n auto --maxprocesses 4 --dist worksteal

# Install the lowest versions that pyproject.toml allows, and test what needs nothing more.
test-minimum:
	$(PYTHON) -m venv --clear build/minimum
	$(PYTHON) -c "import tomllib; print(*tomllib.load(open('pyproject.toml', 'rb'))['project']['dependencies'], sep='\n')" \
		| sed 's/>=/==/' > build/minimum/floors.txt
	build/minimum/bin/pip install -q -r build/minimum/floors.txt pytest
	build/minimum/bin/python -m pytest tests/test_stages.py tests/test_pdf.py tests/test_reading_options.py
