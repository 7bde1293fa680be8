PYTHON ?= python3
PRESET ?= quick
REV ?= HEAD
BIN := .venv/bin
INSTALLED := .venv/.installed
# One thread for each worker, and freed memory is kept for the next tensor.
QUICKLY := OMP_NUM_THREADS=1 MALLOC_MMAP_THRESHOLD_=1073741824 MALLOC_TRIM_THRESHOLD_=1073741824

.PHONY: demo test check install lab export lint notebooks figures reproduce site text notebook diff gpu-check

demo: $(INSTALLED)  ## Train on two-domain MNIST with and without the penalty, then draw and score both
	$(BIN)/csdi run generic -p seeds 0 -p pretrained none -p out figures/demo

gpu-check: $(INSTALLED)  ## On a GPU: its tests, then the speed and memory of every paper preset
	$(BIN)/python -c "from csdi_nb.train.devices import pick_device; pick_device('cuda')"
	$(BIN)/pytest tests/test_devices.py -k gpu
	$(BIN)/csdi run gpu_check -p device cuda

test: lint  ## Everything that CI checks
	$(QUICKLY) $(BIN)/pytest --numprocesses 2 --dist worksteal

check: lint  ## Lint, and all but the slow tests
	$(QUICKLY) $(BIN)/pytest --numprocesses 2 --dist worksteal -m "not slow"

install: $(INSTALLED)

lab: $(INSTALLED)  ## Read and edit the notebooks
	$(BIN)/jupyter lab nbs/index.ipynb

export: $(INSTALLED)  ## Format the notebooks and write csdi_nb/ from them
	$(BIN)/ruff format --quiet nbs tests docs/build_site.py
	$(BIN)/nbdev-clean
	$(BIN)/nbdev-export

lint: $(INSTALLED)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check nbs tests docs/build_site.py
	$(BIN)/mypy

notebooks: export  ## Refresh the saved outputs of the library and theory notebooks
	$(BIN)/nbdev-test --save --n-workers 0 --skip-file-glob photographs.ipynb
	$(BIN)/nbdev-clean

reproduce: $(INSTALLED)  ## Regenerate all of both papers that needs no photographs; PRESET=paper needs a GPU
	for name in dataset generic rivals larger_codes comparison sensitivity dependence convergence inversion_speed schools conditional_shift teapots; do \
		$(BIN)/csdi run $$name -p preset $(PRESET) || exit; \
	done
	$(BIN)/csdi run benchmark $(if $(filter smoke,$(PRESET)),-p preset smoke)

site: $(INSTALLED)  ## Build the book into _docs/, and serve it
	$(BIN)/python docs/build_site.py _docs
	$(BIN)/python -m http.server --bind 127.0.0.1 --directory _docs 8000

text: $(INSTALLED)  ## Write the notebook NB as scratch.py, to edit
	$(BIN)/jupytext --quiet --to py:percent $(NB) --output scratch.py

notebook: $(INSTALLED)  ## Put scratch.py back into NB, which keeps its outputs
	$(BIN)/jupytext --quiet --update --to ipynb scratch.py --output $(NB)

diff: $(INSTALLED)  ## The notebooks' changes since REV, as text and without outputs
	git -c diff.jupytext.textconv="$(BIN)/jupytext --quiet --from ipynb --to py:percent --output -" diff $(REV) -- nbs

figures: $(INSTALLED)  ## Rerun every experiment, keeping its outputs in nbs/experiments
	for notebook in nbs/experiments/*.ipynb; do \
		$(BIN)/csdi run $$(basename $$notebook .ipynb) --output $$notebook || exit; \
	done
	$(BIN)/nbdev-test --save --path nbs/tutorials/photographs.ipynb
	$(BIN)/nbdev-clean

$(INSTALLED): pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --editable ".[dev]"
	touch $@
