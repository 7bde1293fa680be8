"""From users' files to translations and codes, and back to files."""

import anndata
import numpy as np
import pandas as pd
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image
from scipy.sparse import csr_matrix

import csdi_nb as cs
from csdi_nb.apps.pictures.reading.files import read_picture
from csdi_nb.apps.tables.studies.cells import simulated_cells
from csdi_nb.engine.data.images.depth import Reading
from csdi_nb.engine.data.images.pixels import as_float


@given(
    st.lists(st.floats(-1e9, 1e9), min_size=2, max_size=5),
    st.sampled_from([(",", "."), (";", ","), (";", "."), ("\t", "."), ("\t", ",")]),
    st.sampled_from(["", "\ufeff", "Trial 3\n\n", "\ufeffResults, 2021\n"]),
    st.sampled_from(["\n", "\r\n", "\n\n"]),
    st.sampled_from(["", " "]),
)
def test_a_saved_table_reads_as_the_clean_one(tmp_path_factory, values, marks, title, newline, space):
    frame = pd.DataFrame(
        {"id": "007", "site": "é", "mass": [0.25, 0.5, *values], "n": range(len(values) + 2)}
    )
    text = frame.to_csv(sep=marks[0], decimal=marks[1], index=False, lineterminator=newline)
    path = tmp_path_factory.mktemp("tables") / "TABLE.CSV"
    path.write_bytes((title + text.replace(marks[0], f"{space}{marks[0]}{space}")).encode())
    pd.testing.assert_frame_equal(cs.data.table(path, "site", passthrough="id").source, frame)


@pytest.mark.parametrize("suffix", [".csv", ".tsv", ".csv.gz", ".parquet"])
def test_text_is_escaped_only_in_text_files(plants, tmp_path, suffix):
    model = cs.fit(cs.data.table(plants, "site"), "csdi", "smoke", progress=False)
    moved = model.translate(plants[plants.site == "a"].iloc[:4, ::-1], "a", "b")
    cs.data.write_table(moved, tmp_path / f"moved{suffix}", index=False)
    assert moved.name.str.startswith("=").all()
    read = cs.data.table(tmp_path / f"moved{suffix}", "site").source
    assert read.name.tolist() == moved.name.tolist()
    if suffix != ".parquet":
        written = pd.read_csv(tmp_path / f"moved{suffix}", sep="\t" if suffix == ".tsv" else ",")
        assert written.name.tolist() == ("'" + moved.name).tolist()
    np.testing.assert_array_equal(read.mass, moved.mass)


def test_sparse_cells_get_their_codes_from_a_stored_model(tmp_path):
    frame = simulated_cells().iloc[::7]
    genes = frame.select_dtypes("number")
    cells = anndata.AnnData(csr_matrix(genes.to_numpy()), frame[["condition"]].rename(index=str))
    cells.var_names, cells.obs["depth"] = list(genes), 1.5
    cells.write_h5ad(tmp_path / "cells.h5ad")
    data = cs.data.table(tmp_path / "cells.h5ad", "condition", counts=True, components=4)
    assert data.space.features == list(genes)
    cs.fit(data, "csdi", "smoke", run=tmp_path / "run", encoder_steps=2, progress=False)

    model = cs.load(tmp_path / "run")
    codes = cs.annotate(model, cells)
    assert codes.index.equals(cells.obs_names) and cells.obsm["X_content"].shape == (len(frame), 2)
    last = frame.iloc[[-1], ::-1]
    np.testing.assert_allclose(
        cells.obsm["X_style"][-1:], model.encode(last, last.condition.item()).style, atol=1e-5
    )


def test_awkward_images_are_translated_under_their_own_names(tmp_path):
    rng = np.random.default_rng(0)
    files = {
        "a/猫.JPG": "CMYK",
        "a/deep/er/x.png": "LA",
        "a/y.gif": "P",
        "a/y.TIFF": "I;16",
        "b/z.webp": "RGBA",
    }
    for name, mode in files.items():
        (path := tmp_path / "in" / name).parent.mkdir(parents=True, exist_ok=True)
        Image.fromarray(rng.integers(255, size=rng.integers(9, 60, 2), dtype=np.uint8)).convert(mode).save(
            path
        )
    for stray in ("a/notes.txt", "a/._y.gif", "Thumbs.db"):
        (tmp_path / "in" / stray).write_text("no image")
    data = cs.data.image_folder(tmp_path / "in", 32, cache=tmp_path / "cache")
    model = cs.fit(data, "csdi", "smoke", backbone="stylegan2", encoder_steps=2, progress=False)
    assert [len(data.factors(d)) for d in "ab"] == [4, 1]

    written = cs.translate_folder(model, tmp_path / "in/a", "a", "b", tmp_path / "out")
    names = [path.relative_to(tmp_path / "out").as_posix() for path in written]
    assert names == ["deep/er/x.png", "y.TIFF", "y.png", "猫.png"]
    saved = torch.stack([as_float(read_picture(path, Reading.of(data.origin))) for path in written])
    torch.testing.assert_close(saved, model.translate(data.observations("a"), "a", "b"), atol=0.005, rtol=0)
    with pytest.raises(FileExistsError, match="exists already"):
        cs.translate_folder(model, tmp_path / "in/a", "b", "a", tmp_path / "out")


def test_an_encoder_is_stored_and_refitted_when_training_goes_on(data, tmp_path):
    x = data.observations("a", slice(3))
    first = cs.fit(data, preset="smoke", run=tmp_path, steps=2, encoder_steps=2, progress=False)
    assert torch.equal(cs.load(tmp_path).encode(x, "a").content, first.encode(x, "a").content)
    resumed = cs.fit(data, run=tmp_path, steps=4, progress=False)
    whole = cs.fit(data, preset="smoke", steps=4, encoder_steps=2, progress=False)
    assert torch.equal(resumed.encode(x, "a").content, whole.encode(x, "a").content)
    assert "inversion" in cs.fit(data, run=tmp_path, encoder_steps=0).describe_inversion()


@pytest.mark.parametrize("twin", ["Café", "cafe\u0301", "café.", "ｃａｆé"])
def test_two_spellings_of_a_domain_are_refused(tmp_path, twin):
    (tmp_path / "t.csv").write_text(f"site,mass\ncafé,1\nbar,2\n{twin},3\n", encoding="utf-8")
    with pytest.raises(ValueError, match=r"'café' in row 2 and .* in row 4"):
        cs.data.table(tmp_path / "t.csv", "site")
