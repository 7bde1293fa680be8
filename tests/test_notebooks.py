"""The notebooks are the source: they run, and the package is what they export."""

import json
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from kernel import execute

BIN = Path(sys.executable).parent
NBS = Path(__file__).parents[1] / "nbs"
NOTEBOOKS = sorted(p for p in NBS.rglob("*.ipynb") if ".ipynb_checkpoints" not in p.parts)
CHAPTERS = [path for path in NOTEBOOKS if path.parent.name in ("book", "tutorials")]
LIBRARY = [path for path in NOTEBOOKS if path.parent.name != "experiments" and path not in CHAPTERS]


def name(path):
    return path.relative_to(NBS).with_suffix("").as_posix()


def modules(package):
    return {p.relative_to(package).as_posix(): p.read_text(encoding="utf-8") for p in package.rglob("*.py")}


def test_exports_match_notebooks(root, tmp_path):
    shutil.copytree(root / "nbs", tmp_path / "nbs")
    shutil.copy(root / "pyproject.toml", tmp_path)
    # Only the `__init__.py` files are written by hand, so an orphaned export fails this too.
    for init in (root / "csdi_nb").rglob("__init__.py*"):
        copy = tmp_path / init.relative_to(root)
        copy.parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(init, copy)
    subprocess.run([BIN / "nbdev-export"], cwd=tmp_path, check=True)
    assert modules(tmp_path / "csdi_nb") == modules(root / "csdi_nb"), "Run `make export`."


@pytest.mark.slow
@pytest.mark.parametrize("notebook", LIBRARY, ids=name)
def test_a_notebook_passes_its_checks(notebook):
    execute(notebook, notebook.parent)


def test_notebooks_are_saved_with_clean_outputs(root):
    for path in NOTEBOOKS:
        text = path.read_text(encoding="utf-8")
        outputs = [output for cell in json.loads(text)["cells"] for output in cell.get("outputs", [])]
        assert all(output["output_type"] != "error" for output in outputs), path
        assert f"{root}/" not in text and "site-packages" not in text, f"{path} shows a local path"
        of_a_paper = path.relative_to(NBS).parts[0] in ("jacobian", "csdi", "cxvae")
        assert outputs or (path in LIBRARY and not of_a_paper), f"{path} shows no result"


def test_every_notebook_of_the_library_asserts_something():
    for path in LIBRARY:
        cells = (
            "".join(c["source"]) for c in json.loads(path.read_bytes())["cells"] if c["cell_type"] == "code"
        )
        assert any(re.search(r"assert|raises\(", cell) for cell in cells if "#| export" not in cell), path
