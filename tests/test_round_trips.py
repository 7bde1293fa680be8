"""What we write reads back equal, and orders and names that mean nothing change nothing."""

from pathlib import Path
from unittest.mock import patch

import numpy as np
import pandas as pd
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st

import csdi_nb as cs
from csdi_nb.apps.pictures.reading.files import read_picture
from csdi_nb.apps.tables.studies.cells import simulated_cells
from csdi_nb.apps.tables.studies.populations import populations
from csdi_nb.engine.data.images.pixels import as_float, write_images

SEEDS = st.integers(0, 2**31)
NAMES = st.from_regex(r'[a-zé猫0-9][a-zé猫0-9,;"\' .|-]{0,6}[a-z0-9]', fullmatch=True)


@given(
    st.lists(st.tuples(st.floats(-1e12, 1e12), NAMES | st.sampled_from(["007", "1E5", "NA"])), max_size=5),
    st.sampled_from(["csv", "tsv", "csv.gz", "parquet"]),
)
def test_a_written_table_reads_back_equal(tmp_path_factory, rows, suffix):
    frame = pd.DataFrame([(0.5, "x"), (1.25, "y"), *rows], columns=["mass", "name"]).assign(site="a")
    cs.data.write_table(frame, path := tmp_path_factory.mktemp("tables") / f"t.{suffix}")
    found = cs.data.table(path, "site", passthrough="name").observations("a")
    assert found.mass.tolist() == frame.mass.tolist() and found.name.tolist() == frame.name.tolist()


@given(SEEDS, st.integers(1, 9), st.integers(1, 9), st.booleans())
def test_a_written_image_reads_back_equal(tmp_path_factory, seed, height, width, grey):
    shape, folder = (1 if grey else 3, height, width), tmp_path_factory.mktemp("images")
    x = torch.randint(256, shape, generator=torch.Generator().manual_seed(seed)).byte().expand(3, -1, -1)
    write_images(as_float(x)[None], [folder / "a.png"])
    assert torch.equal(read_picture(folder / "a.png"), x)


@pytest.fixture(scope="module", params=["values", "counts"])
def aligned(request):
    counts = request.param == "counts"
    frame = simulated_cells(120) if counts else populations([[1, 1], [3, 1]], 60, 6).rows
    data = cs.data.table(frame, frame.columns[0], counts=counts, scale="auto")
    model = cs.fit(data, "aligner", progress=False)
    return frame, model, model.translate(frame, target=data.domains[0])


@settings(max_examples=10)
@given(SEEDS)
def test_the_order_of_rows_and_columns_changes_no_translation(aligned, seed):
    frame, model, expected = aligned
    shuffled = frame.sample(frac=0.7, random_state=seed).sample(frac=1, axis=1, random_state=seed)
    found = model.translate(shuffled, target=model.domains[0])
    pd.testing.assert_frame_equal(found, expected.loc[shuffled.index, shuffled.columns], atol=1e-4)


@settings(max_examples=3)
@given(SEEDS)
def test_nor_what_the_aligner_learns(seed):
    frame = populations([[1, 1], [3, 1]], 80, 6, seed=seed).rows
    shuffled = frame.sample(frac=1, random_state=seed).sample(frac=1, axis=1, random_state=seed)
    models = (cs.fit(cs.data.table(x, "batch"), "aligner", progress=False) for x in (frame, shuffled))
    pd.testing.assert_frame_equal(*(model.translate(frame, target="b0") for model in models), atol=2e-3)


@pytest.fixture(scope="module")
def translator(data):
    return cs.fit(data, "translator", "smoke", progress=False)


@settings(max_examples=5)
@given(st.lists(NAMES, min_size=3, max_size=3, unique=True))
def test_file_names_change_no_translation(tmp_path_factory, translator, data, names):
    folder, x = tmp_path_factory.mktemp("names"), data.observations("a", slice(3))
    write_images(x, files := [folder / "in" / f"{name}.png" for name in names])
    cs.translate_folder(translator, folder / "in", "a", "b", folder / "out")
    for file in files:
        alone = translator.translate(read_picture(file)[None], "a", "b")[0]
        np.testing.assert_allclose(as_float(read_picture(folder / "out" / file.name)), alone, atol=0.005)


def test_a_cache_that_cannot_be_removed_stops_nothing(tmp_path, data):
    """Windows removes no file that is still mapped."""
    found = []
    for row in (0, 1):
        write_images(data.observations("a", [row, row]), [tmp_path / f"in/{d}/x.png" for d in "ab"])
        with patch.object(Path, "unlink", side_effect=PermissionError):
            found.append(cs.data.image_folder(tmp_path / "in", 16, cache=tmp_path / "cache"))
    for row, folder in enumerate(found):
        np.testing.assert_allclose(folder.observations("a"), data.observations("a", [row]), atol=0.005)
