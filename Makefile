PYTHON ?= python3
PRESET ?= quick
BIN := .venv/bin
INSTALLED := .venv/.installed

.PHONY: demo test check install lab export lint notebooks figures reproduce site

demo: $(INSTALLED)  ## Train on two-domain MNIST, then draw and score the model
	$(BIN)/csdi run mnist -p preset quick

test: lint  ## Everything that CI checks
	OMP_NUM_THREADS=1 $(BIN)/pytest --numprocesses 2 --dist worksteal

check: lint  ## Lint, and all but the slow tests
	OMP_NUM_THREADS=1 $(BIN)/pytest --numprocesses 2 --dist worksteal -m "not slow"

install: $(INSTALLED)

lab: $(INSTALLED)  ## Read and edit the notebooks
	$(BIN)/jupyter lab nbs/index.ipynb

export: $(INSTALLED)  ## Format the notebooks and write csdi_nb/ from them
	$(BIN)/ruff format --quiet nbs tests
	$(BIN)/nbdev-clean
	$(BIN)/nbdev-export

lint: $(INSTALLED)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check nbs tests
	$(BIN)/mypy

notebooks: export  ## Refresh the saved outputs of the library and theory notebooks
	$(BIN)/nbdev-test --save --n-workers 0
	$(BIN)/nbdev-clean

reproduce: $(INSTALLED)  ## Regenerate all of both papers that needs no photographs; PRESET=paper needs a GPU
	for name in dataset comparison sensitivity dependence convergence inversion_speed schools conditional_shift teapots; do \
		$(BIN)/csdi run $$name -p preset $(PRESET) || exit; \
	done
	$(BIN)/csdi run benchmark $(if $(filter smoke,$(PRESET)),-p preset smoke)

site: $(INSTALLED)  ## Build the notebooks into _docs/; needs Quarto
	quarto --version
	$(BIN)/nbdev-docs

figures: $(INSTALLED)  ## Rerun every experiment, keeping its outputs in nbs/experiments
	for notebook in nbs/experiments/*.ipynb; do \
		$(BIN)/csdi run $$(basename $$notebook .ipynb) --output $$notebook || exit; \
	done
	$(BIN)/nbdev-clean

$(INSTALLED): pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --editable ".[dev]"
	touch $@
