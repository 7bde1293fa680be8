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
    decoded = model.decode(*model.sample_codes(2, "b"))
    np.testing.assert_allclose(np.asarray(decoded), expected["decoded"].numpy(), atol=1e-4, rtol=0)

    raw = expected["data"]
    data = cs.data.table(pd.DataFrame(raw), "site") if "site" in raw else cs.data.Data(raw)
    shutil.copy(run / "checkpoint.pt", tmp_path)
    longer = cs.fit(data, run=tmp_path, steps=model.step + 2, progress=False)
    assert longer.history.iloc[:-2].equals(model.history)


def test_the_default_dataset_keeps_its_bytes():
    """A run resumes only on identical data."""
    checksums = cs.data.colored_mnist().schema()["checksums"]
    assert checksums == {"digit": "7701215d2e559bac", "background": "737016ba8678ae46"}
