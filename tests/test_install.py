"""The package works away from its checkout, and so does the README's code."""

import os
import shutil
import subprocess
import sys
import sysconfig
from pathlib import Path

import pytest

import csdi_nb as cs
from csdi_nb.apps.tables.studies.cells import simulated_cells


def call(*command, **options):
    result = subprocess.run(command, capture_output=True, text=True, **options)
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


@pytest.mark.slow
@pytest.mark.parametrize("route", ["wheel", "git"])
def test_an_installed_copy_runs_from_any_folder(root, tmp_path, route):
    source, venv, work = tmp_path / "source", tmp_path / "venv", tmp_path / "my work"
    for name in ("csdi_nb", "nbs/experiments"):
        shutil.copytree(root / name, source / name, ignore=shutil.ignore_patterns("__pycache__"))
    for name in ("pyproject.toml", "README.md", "LICENSE"):
        shutil.copy(root / name, source)
    call(sys.executable, "-m", "venv", "--without-pip", venv)
    # It borrows our dependencies. A path in a .pth file does not bring the editable csdi_nb along.
    (site,) = venv.glob("lib/*/site-packages")
    pip, offline = (sys.executable, "-m", "pip"), ("--no-deps", "--no-build-isolation", "--no-index")
    if route == "wheel":
        call(*pip, "wheel", *offline, source, "--wheel-dir", tmp_path)
        (package,) = tmp_path.glob("*.whl")
    else:
        for command in ("init", "add .", "-c user.name=a -c user.email=a@example.org commit -m all"):
            call("git", *command.split(), cwd=source)
        package = f"git+{source.as_uri()}"
    (site / "borrowed.pth").write_text(sysconfig.get_path("purelib"))
    call(*pip, "--python", venv / "bin/python", "install", *offline, "--ignore-installed", package)
    shutil.rmtree(source)

    work.mkdir()
    here = {"cwd": work, "env": {k: v for k, v in os.environ.items() if k != "PYTHONPATH"}}
    home = Path(call(venv / "bin/python", "-c", "import csdi_nb; print(csdi_nb.__file__)", **here).strip())
    assert home.is_relative_to(site) and home.with_name("py.typed").exists()
    assert "own_images" in call(venv / "bin/csdi", "list", **here)
    if route == "wheel":
        simulated_cells().iloc[::7].to_csv(work / "cells.csv", sep=";", index=False)
        call(venv / "bin/csdi", "table", "cells.csv", "--domain=condition", "--preset=smoke", **here)
        written = {path.name for path in (work / "figures/own_table/cells-smoke").iterdir()}
        assert {"codes.csv", "report.txt", "translated_to_stim.csv"} <= written


def test_a_missing_extra_names_its_install_command(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "anndata", None)
    with pytest.raises(ModuleNotFoundError, match=r"pip install .*\[cells\]"):
        cs.data.table(tmp_path / "cells.h5ad", "condition")
