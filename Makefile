PYTHON ?= python3
PRESET ?= quick
REV ?= HEAD
BIN := .venv/bin
INSTALLED := .venv/.installed
# One thread for each worker, and freed memory is kept for the next tensor.
QUICKLY := OMP_NUM_THREADS=1 MALLOC_MMAP_THRESHOLD_=1073741824 MALLOC_TRIM_THRESHOLD_=1073741824

.PHONY: demo test test-newest check install lab export lint notebooks figures reproduce site text notebook diff gpu-check gpu-wheels

demo: $(INSTALLED)  ## Train on two-domain MNIST with and without the penalty, then draw and score both
	$(BIN)/csdi run generic -p seeds 0 -p steps 2000 -p pretrained none -p out figures/reruns/demo

# What the check imports besides torch, torchvision and their own needs.
# Later pandas and scipy do not import beside NumPy 1.26.
WHEELS := "pandas<3" "scipy<1.17" threadpoolctl python-dateutil six pytz tqdm filelock lazy-loader packaging safetensors
CLUSTER_PYTHON ?= $(shell $(PYTHON) -c "import sys; print(*sys.version_info[:2], sep='.')")
CLUSTER_CPU ?= x86_64

gpu-wheels:  ## Where there is a package index: fill wheels/, to copy to a GPU with the checkout
	rm -f wheels/*.whl
	$(PYTHON) -m pip download --quiet --dest wheels --no-deps --only-binary :all: --python-version $(CLUSTER_PYTHON) \
		--platform manylinux_2_28_$(CLUSTER_CPU) --platform manylinux2014_$(CLUSTER_CPU) $(WHEELS)

gpu-check:  ## On a GPU: check every method, and time every paper preset. It installs nothing
	for wheel in $(wildcard wheels/*.whl); do $(PYTHON) -m zipfile --extract $$wheel wheels/unpacked || exit; done
	PYTHONPATH=wheels/unpacked $(if $(wildcard $(INSTALLED)),$(if $(wildcard wheels/*.whl),$(PYTHON),$(BIN)/python),$(PYTHON)) \
		-c "from csdi_nb.benchmarks.device_check import main; raise SystemExit(main())" $(CHECK)

test: lint  ## Everything that CI checks
	$(BIN)/python -m compileall -q csdi_nb
	$(QUICKLY) $(BIN)/pytest --numprocesses 2 --dist worksteal

NEWEST ?= $(shell for n in 15 14 13 12; do python3.$$n -c "" 2>/dev/null && echo python3.$$n && break; done)

test-newest:  ## The tests, or those in TESTS, on the newest Python here and the newest packages for it
	$(or $(NEWEST),$(error Name a Python newer than 3.11 as NEWEST=...)) -m venv --clear .venv-newest
	.venv-newest/bin/pip install --editable ".[dev]"
	$(QUICKLY) .venv-newest/bin/pytest --numprocesses 2 --dist worksteal $(TESTS)

CORE := docs layers notebooks results examples penalty carrying training stored

check: lint  ## Lint, and the quick tests of the core
	$(QUICKLY) $(BIN)/pytest --numprocesses 2 --dist worksteal -m "not slow" $(CORE:%=tests/test_%.py)

install: $(INSTALLED)

lab: $(INSTALLED)  ## Read and edit the notebooks
	$(BIN)/jupyter lab nbs/index.ipynb

export: $(INSTALLED)  ## Format the notebooks and write csdi_nb/ from them
	$(BIN)/ruff format --quiet nbs tests docs/*.py docs/results
	$(BIN)/nbdev-clean
	$(BIN)/nbdev-export
	$(BIN)/python docs/write_tables.py

lint: $(INSTALLED)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check nbs tests docs/*.py docs/results
	$(BIN)/mypy

notebooks: export  ## Refresh the saved outputs of the library and theory notebooks
	$(BIN)/nbdev-test --save --n-workers 0 --skip-file-glob photographs.ipynb
	$(BIN)/nbdev-clean

reproduce: $(INSTALLED)  ## Regenerate both papers' figures and tables; PRESET=paper needs a GPU
	$(BIN)/csdi reproduce --preset $(PRESET)

site: $(INSTALLED)  ## Build the book into _docs/, and serve it
	$(BIN)/python docs/build_site.py _docs
	$(BIN)/python -m http.server --bind 127.0.0.1 --directory _docs 8000

text: $(INSTALLED)  ## Write the notebook NB as scratch.py, to edit
	$(BIN)/jupytext --quiet --to py:percent $(NB) --output scratch.py

notebook: $(INSTALLED)  ## Put scratch.py back into NB, which keeps its outputs
	$(BIN)/jupytext --quiet --update --to ipynb scratch.py --output $(NB)

diff: $(INSTALLED)  ## The notebooks' changes since REV, as text and without outputs
	git -c diff.jupytext.textconv="$(BIN)/jupytext --quiet --from ipynb --to py:percent --output -" diff $(REV) -- nbs

figures: $(INSTALLED)  ## Rerun and publish every experiment
	for notebook in nbs/experiments/*.ipynb; do \
		case $$notebook in */own_*) keep="--output $$notebook";; *) keep=--publish;; esac; \
		$(BIN)/csdi run $$(basename $$notebook .ipynb) $$keep || exit; \
	done
	$(BIN)/nbdev-test --save nbs/tutorials/photographs.ipynb
	$(BIN)/nbdev-clean

$(INSTALLED): pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --editable ".[dev]"
	touch $@
