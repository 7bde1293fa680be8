"""What users have stored must keep opening. Never regenerate the files in `stored/`; add new ones."""

import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import torch

import csdi_nb as cs

STORED = Path(__file__).parent / "stored"


@pytest.mark.parametrize("run", sorted(STORED.iterdir()), ids=lambda path: path.name)
def test_a_stored_run_decodes_as_it_did_and_trains_on(run, tmp_path):
    expected = torch.load(run / "expected.pt")
    model = cs.load(run, device="cpu")
    raw, options = expected["data"], expected.get("options", {})
    data = cs.data.table(pd.DataFrame(raw), "site", **options) if "site" in raw else cs.data.Data(raw)
    uses = {
        "decoded": lambda: model.decode(*model.sample_codes(2, "b")),
        "sampled": lambda: model.sample(2, "b"),
        "translated": lambda: model.translate(data.observations("a", slice(2)), "a", "b"),
    }
    assert uses.keys() & expected.keys()
    for name in uses.keys() & expected.keys():
        np.testing.assert_allclose(np.asarray(uses[name]()), expected[name].numpy(), atol=1e-4, rtol=0)

    shutil.copy(run / "checkpoint.pt", tmp_path)
    longer = cs.fit(data, run=tmp_path, steps=model.step + 2, progress=False)
    assert longer.history.iloc[:-2].equals(model.history)


def test_the_default_dataset_keeps_its_bytes():
    """A run resumes only on identical data."""
    checksums = cs.data.colored_mnist().schema()["checksums"]
    assert checksums == {"digit": "7701215d2e559bac", "background": "737016ba8678ae46"}
