import gc
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import torch
from hypothesis import settings
from kernel import skip_layouts

import csdi_nb as cs

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")


def pytest_collection_finish():
    skip_layouts()
    gc.freeze()  # what has been imported stays, and need not be walked through again


@pytest.fixture(scope="session")
def root():
    return Path(__file__).parents[1]


@pytest.fixture(scope="session")
def data():
    """Three unequal domains of noise, one of them smaller than a batch. They train the smallest GAN."""
    rng = torch.Generator().manual_seed(0)
    sizes = {"a": 30, "b": 20, "c": 1}
    images = {name: 2 * torch.rand(n, 3, 16, 16, generator=rng) - 1 for name, n in sizes.items()}
    return cs.data.Data(images, method="csdi", presets="digits")


@pytest.fixture
def plants():
    """A table as users have them: unrelated units, text, a constant column, and an index with repeats."""
    rng, n = np.random.default_rng(0), 120
    site = rng.choice(["a", "b", "c"], n)
    columns = {
        "name": [f"={i}" for i in range(n)],
        "height": rng.normal(1e6, 50, n) + 300 * (site == "b"),
        "site": site,
        "mass": rng.normal(0, 1e-5, n),
        "leaves": rng.integers(20, size=n),
        "sown": 2020,
    }
    return pd.DataFrame(columns, index=pd.Index(rng.integers(50, size=n), name="plot"))


@pytest.fixture(scope="session")
def pictures():
    rng = torch.Generator().manual_seed(0)
    return cs.data.Data(
        {d: 2 * torch.rand(n, 3, 32, 32, generator=rng) - 1 for d, n in {"a": 12, "b": 10}.items()},
        method="csdi",
    )
