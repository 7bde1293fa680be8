"""What users have stored must keep opening. Never regenerate the files in `stored/`; add new ones."""

import shutil
from pathlib import Path

import pytest
import torch

import csdi_nb as cs

STORED = Path(__file__).parent / "stored"


@pytest.mark.parametrize("run", sorted(STORED.iterdir()), ids=lambda path: path.name)
def test_a_stored_run_decodes_as_it_did_and_trains_on(run, tmp_path):
    expected = torch.load(run / "expected.pt")
    model = cs.load(run, device="cpu")
    torch.testing.assert_close(
        model.decode(*model.sample_codes(2, "b")), expected["images"], atol=1e-4, rtol=0
    )

    shutil.copy(run / "checkpoint.pt", tmp_path)
    longer = cs.fit(cs.data.Data(expected["data"]), run=tmp_path, steps=model.step + 2, progress=False)
    assert longer.history.iloc[:-2].equals(model.history)


def test_the_default_dataset_keeps_its_bytes():
    """A run resumes only on identical data."""
    assert cs.data.colored_mnist().schema()["checksums"] == CHECKSUMS
