"""We promise what the README and the docs show. Each page's examples run here, in order, at `smoke`."""

import re
import shlex
from functools import partial
from pathlib import Path
from types import SimpleNamespace

import anndata
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
import torch

import csdi_nb as cs
from csdi_nb.apps.tables.studies.analyses import simulated_sites
from csdi_nb.apps.tables.studies.cells import simulated_cells
from csdi_nb.cli import _parsed
from csdi_nb.engine.data.images.pixels import write_images
from csdi_nb.engine.studies.notebooks import experiments
from csdi_nb.engine.studies.parameters import parse

ROOT = Path(__file__).parents[1]
PAGES = {path.name: path.read_text("utf-8") for path in [ROOT / "README.md", *ROOT.glob("docs/*.md")]}
FOLDERS = {"pets": ["photo", "sketch"], "photos": ["day", "night"], "animals": ["dog", "wild"]}


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", PAGES[page], re.DOTALL)


def what_the_reader_has(page):
    torch.manual_seed(0)
    x, cells = 2 * torch.rand(12, 3, 64, 64) - 1, simulated_cells().iloc[::5]
    for name, domains in FOLDERS.items():
        for domain in domains:
            write_images(x, [Path(name, domain, f"{k}.png") for k in range(len(x))])
    cells.to_csv("cells.csv", index=False)
    notes = cells[["cell_type"]].rename(index=str).assign(donor="d", day=cells.condition.to_numpy())
    adata = anndata.AnnData(cells.select_dtypes("number").to_numpy(float), notes)
    adata.layers["counts"] = adata.X
    rng = np.random.default_rng(0)
    frame = cells[["condition"]].replace({"ctrl": "control", "stim": "stimulated"}).assign(cell_id=range(120))
    frame = frame.assign(maths=rng.normal(size=120), reading=rng.normal(size=120))
    if page == "groups.md":
        frame = frame.assign(school=np.arange(120) // 12)
    # A tutorial runs the real one, which takes a minute to compile.
    scanpy = SimpleNamespace(pp=SimpleNamespace(neighbors=lambda cells, use_rep: cells.obsm[use_rep]))
    names = {"cs": cs, "scanpy": scanpy, "cells": cells, "adata": adata, "frame": frame}
    names["scans"] = simulated_sites(6, 2, 5)
    names |= {"new_school": frame[:12], "other_school": frame[12:24]}
    names |= dict.fromkeys(["x", "cats", "dogs", "lions", "dusk"], x)
    g = torch.nn.Bilinear(2, 3, 5)
    names |= {"g": g, "features": torch.tanh, "content": torch.randn(16, 2), "style": torch.randn(16, 3)}
    return names | {"step": 0, "weight": 1, "view": torch.arange(12) % 4, "toy": torch.arange(12) // 4}


def is_sound(value):
    """A result holds numbers and all are finite; a model has trained, and its losses are finite."""
    if isinstance(value, cs.Model):
        return not hasattr(value, "_checkpoint") or (
            value.step > 0 and not np.isinf(value.history).any(axis=None)
        )
    if isinstance(value, pd.DataFrame):
        numbers = value.select_dtypes("number")
        return (
            len(value) > 0
            and not np.isinf(numbers).any(axis=None)
            and (numbers.empty or numbers.notna().any(axis=None))
        )
    if isinstance(value, torch.Tensor):
        return value.numel() > 0 and bool(value.isfinite().all())
    return all(map(is_sound, value)) if isinstance(value, tuple | list) else value is not None


@pytest.mark.slow
@pytest.mark.parametrize("page", sorted({page for page in PAGES if blocks(page, "python")}))
def test_a_pages_python_runs(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    fit, evaluate, names = cs.fit, cs.evaluate, what_the_reader_has(page)

    def briefly(data, method=None, preset=None, **settings):
        lengths = {name: 2 for name in ("steps", "encoder_steps") if name in settings}
        return fit(data, method, "smoke", progress=False, **settings | lengths)

    def small(make, **sizes):
        return lambda *arguments, **given: make(*arguments, **given | sizes)

    monkeypatch.setattr(cs, "fit", briefly)
    monkeypatch.setattr(cs.data, "teapots", small(cs.data.teapots, groups=4, size=2, side=8))
    monkeypatch.setattr(cs.data, "school_scores", small(cs.data.school_scores, schools=4))
    monkeypatch.setattr(
        cs, "evaluate", lambda *a, **k: evaluate(*a, **k | {"n": 10, "judge_steps": 2, "pretrained": ()})
    )
    monkeypatch.setattr(cs.jobs, "table", partial(cs.jobs.table, preset="smoke"))
    monkeypatch.setattr(cs.jobs, "images", partial(cs.jobs.images, preset="smoke"))
    monkeypatch.setattr(cs, "compare", small(cs.compare, seeds=[0], preset="smoke", invert=False))
    before = dict(names)
    for code in blocks(page, "python"):
        exec(code, names)
    plt.close("all")
    made = [name for name, value in names.items() if before.get(name) is not value and name != "__builtins__"]
    assert made and all(map(is_sound, (names[name] for name in made))), [
        n for n in made if not is_sound(names[n])
    ]


@pytest.mark.parametrize("page", sorted(PAGES))
def test_a_pages_commands_have_real_flags_and_parameters(page):
    lines = [line for code in blocks(page, "sh") for line in code.splitlines()]
    for line in [*lines, *re.findall(r"`(csdi run [a-z_]+ -p .*?)`", PAGES[page])]:
        if line.startswith("csdi "):
            given = _parsed(shlex.split(line, comments=True)[1:])
            for name, _, text in (pair.partition("=") for pair in given.keywords.get("parameter", ())):
                parse(name, text, experiments()[given.args[0]].parameters)
