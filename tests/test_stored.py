"""What users have stored must keep opening. Never regenerate the files in `stored/`; add new ones."""

import shutil
from pathlib import Path
from typing import get_args, get_type_hints

import numpy as np
import pandas as pd
import pytest
import tifffile
import torch
from zoo import Plain

import csdi_nb as cs
from csdi_nb.csdi.gan.settings import GanSettings
from csdi_nb.engine.train.checkpoint import read_checkpoint
from csdi_nb.engine.train.registry import registry

STORED = Path(__file__).parent / "stored"


@pytest.mark.parametrize("run", sorted(STORED.iterdir()), ids=lambda path: path.name)
def test_a_stored_run_decodes_as_it_did_and_trains_on(run, tmp_path, monkeypatch):
    expected = torch.load(run / "expected.pt")
    own = {"generator": Plain} if "own" in run.name else {}
    model = cs.load(run, device="cpu", **own)
    raw, options = expected["data"], expected.get("options", {})
    if "size" in options:  # a folder of stacks of 12 bits
        for domain, stacks in raw.items():
            (tmp_path / "in" / domain).mkdir(parents=True)
            for k, stack in enumerate(stacks.numpy()):
                tifffile.imwrite(tmp_path / "in" / domain / f"{k}.tif", stack.astype("u2"))
        data = cs.data.image_folder(tmp_path / "in", **options, cache=tmp_path / "cache")
    else:
        data = cs.data.table(pd.DataFrame(raw), "site", **options) if "site" in raw else cs.data.Data(raw)
    uses = {
        "decoded": lambda: model.decode(*model.sample_codes(2, "b")),
        "sampled": lambda: model.sample(2, "b"),
        "translated": lambda: model.translate(
            data.in_space(model.space).observations("a", slice(2)), "a", "b"
        ),
    }
    if "features" in expected:  # of a table with other columns too
        whole = uses["translated"]
        uses["translated"] = lambda: whole()[expected["features"]]
    assert uses.keys() & expected.keys()
    for name in uses.keys() & expected.keys():
        np.testing.assert_allclose(np.asarray(uses[name]()), expected[name].numpy(), atol=1e-4, rtol=0)

    assert read_checkpoint(run).settings == vars(model.settings), "A new setting needs a line in migrations."

    shutil.copy(run / "checkpoint.pt", tmp_path)
    monkeypatch.chdir(STORED)  # where the teacher of i_stylegan_tr is
    if {"neighbour_share", "balance"} & set(
        vars(model.settings)
    ):  # the earlier `photo`, and the earlier aligner
        assert cs.fit(data, run=tmp_path, progress=False).checkpoint_id == model.checkpoint_id
        with pytest.raises(ValueError, match="cannot train further"):
            cs.fit(data, run=tmp_path, steps=model.step + 2, progress=False)
        assert (tmp_path / "checkpoint.pt").read_bytes() == (run / "checkpoint.pt").read_bytes()
        model.save(tmp_path / "again")
        assert cs.load(tmp_path / "again", device="cpu").checkpoint_id == model.checkpoint_id
        return
    longer = cs.fit(data, run=tmp_path, steps=model.step + 2, progress=False, **own)
    assert longer.history[model.history.columns].iloc[:-2].equals(model.history)


def test_every_method_and_backbone_has_a_stored_run():
    runs = [read_checkpoint(run) for run in STORED.iterdir()]
    assert {run.method for run in runs} == set(registry())
    backbones = get_args(get_type_hints(GanSettings)["backbone"])
    assert {run.settings.get("backbone") for run in runs} == {None, *backbones}


def test_the_default_dataset_keeps_its_bytes():
    """A run resumes only on identical data."""
    checksums = cs.data.colored_mnist().schema()["checksums"]
    assert checksums == {"digit": "7701215d2e559bac", "background": "737016ba8678ae46"}
