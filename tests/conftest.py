from pathlib import Path

import pytest
import torch
from hypothesis import settings

import csdi_nb as cs

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def root():
    return Path(__file__).parents[1]


@pytest.fixture(scope="session")
def data():
    """Three unequal domains of noise, one of them smaller than a batch."""
    rng = torch.Generator().manual_seed(0)
    sizes = {"a": 30, "b": 20, "c": 1}
    return cs.data.Data({name: torch.rand(n, 3, 16, 16, generator=rng) for name, n in sizes.items()})
