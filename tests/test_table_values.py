"""With no settings, what goes into the aligner comes out: types, ranges and gaps; and no row stays behind."""

from pathlib import Path

import anndata
import numpy as np
import pandas as pd
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import sparse

import csdi_nb as cs
from csdi_nb.apps.tables.job import write_tables
from csdi_nb.apps.tables.studies.analyses import simulated_sites
from csdi_nb.engine.data.tables.annotated import dense


def batches(**parts):
    frame = pd.DataFrame(np.vstack([*parts.values()])).add_prefix("f")
    return frame.assign(batch=np.repeat([*parts], [len(part) for part in parts.values()]))


def fit(source, domain="batch", **options):
    return cs.fit(cs.data.table(source, domain, **options), progress=False)


def moved(frame, source, target):
    return fit(frame).translate(frame, target=target)[frame.batch == source].drop(columns="batch")


def genes(rng, n, width, effect=0.4):
    level = rng.lognormal(-1.5, 1.2, width) * rng.lognormal(0, 0.7, (3, width))
    return [
        rng.poisson(level[rng.integers(3, size=n)] * k) + np.eye(1, width, dtype=int)
        for k in (1, rng.lognormal(0, effect, width))
    ]


KINDS = {
    "counts": (lambda rng, k: rng.poisson(0.2 + 5 * k, (80, 6)).astype(np.uint8), 0, np.inf),
    "near the type's end": (
        lambda rng, k: rng.binomial(126, 0.6 + 0.38 * k, (80, 6)).astype(np.int8),
        0,
        np.inf,
    ),
    "ratings": (lambda rng, k: 1 + rng.binomial(4, 0.3 + 0.4 * k, (80, 6)), 1, 5),
    "concentrations": (lambda rng, k: rng.gamma(1 + 3 * k, 1, (80, 6)).astype(np.float32), 1e-30, np.inf),
    "proportions": (lambda rng, k: rng.beta(1 + 5 * k, 6 - 5 * k, (80, 6)), 0, 1),
    "percentages": (lambda rng, k: 100 * rng.dirichlet([1 + 9 * k, 1, 1, 5, 1, 1], 80), 0, 100),
}


@pytest.mark.parametrize("kind", KINDS)
@settings(max_examples=3)
@given(seed=st.integers(0, 999))
def test_a_column_keeps_its_type_and_range(kind, seed):
    (draw, low, high), rng = KINDS[kind], np.random.default_rng(seed)
    frame = batches(a=draw(rng, 0), b=draw(rng, 1))
    model, x = fit(frame), frame.drop(columns="batch")
    for target, other in ("ab", "ba"):
        y = model.translate(frame, target=target).drop(columns="batch")
        assert low <= y.min(axis=None) and y.max(axis=None) <= high
        assert y.dtypes.equals(x.dtypes) or (kind == "near the type's end" and y.max(axis=None) > 127)
        before, after = (
            abs(v.f0[frame.batch == other].mean() - x.f0[frame.batch == target].mean()) for v in (x, y)
        )
        assert after < before / 2
        assert kind != "percentages" or np.allclose(y.sum(axis=1), 100)
        some, whole = (model.translate(rows, target=target) for rows in (frame[5:9], frame))
        assert some.astype(whole.dtypes).equals(whole[5:9])


@pytest.mark.parametrize("width", [12, 40, 100])
@pytest.mark.parametrize("logged", [False, True])
def test_genes_stay_valid_in_a_panel_of_any_size(width, logged):
    a, b = (
        np.log1p(1e4 * x / x.sum(1, keepdims=True)) if logged else x
        for x in genes(np.random.default_rng(0), 150, width)
    )
    y = moved(batches(a=a, b=b), "a", "b").to_numpy()
    assert y.min() >= 0 and (logged or y.dtype.kind == "i")
    assert width < 100 or abs((y == 0).mean() - (b == 0).mean()) < 0.08


def test_identifiers_and_metadata_pass_through_and_numbers_as_text_do_not():
    rng = np.random.default_rng(0)
    frame = batches(a=rng.normal(size=(60, 10)), b=rng.normal(3, 1, (60, 10)))
    notes = {"patient_id": np.arange(120), "Metadata_Well": rng.random(120), "plate": np.arange(120) // 30}
    notes |= {"age": rng.normal(40, 9, 120) + np.arange(120) / 6, "smoker": rng.integers(2, size=120)}
    frame = frame.assign(f0=frame.f0.astype(object), f1=frame.f1.astype(str), **notes)
    with pytest.warns(match=", ".join(notes)):
        y = moved(frame, "a", "b")
    assert y[[*notes]].equals(frame[[*notes]][:60]) and y[["f0", "f1"]].mean().min() > 2.5


@pytest.mark.parametrize("wild", [9999, -999])
def test_one_wild_cell_moves_no_other_row(wild):
    frame = batches(
        a=np.random.default_rng(0).normal(5, 1, (200, 10)), b=np.random.default_rng(1).normal(6, 1, (200, 10))
    )
    clean = moved(frame, "a", "b")
    frame.loc[[0, 300], ["f3", "f4"]] = [[wild, 5], [6, wild]]
    y = moved(frame, "a", "b")
    assert (y - clean)[1:].abs().max(axis=None) < 0.1 and abs(y.f3[0] - wild) < 3


@pytest.mark.parametrize("prefix", ["PC", "f"])
def test_principal_components_are_not_whitened(prefix):
    x = np.random.default_rng(0).normal(size=(300, 5)) * [100, 30, 9, 2, 0.5]
    data = cs.data.table(pd.DataFrame(x).add_prefix(prefix).assign(batch=["a", "b"] * 150), "batch")
    assert len(set(data.space.spread)) == 1


@pytest.mark.filterwarnings("ignore:These hold one value")
@pytest.mark.parametrize("filler", [0, -1, np.nan])
def test_what_a_batch_never_measured_is_not_invented(filler):
    a, b = np.random.default_rng(0).normal(10, 1, (2, 100, 10))
    b += 2
    b[:, 4] = filler
    frame = batches(a=a, b=b)
    np.testing.assert_array_equal(moved(frame, "b", "a").f4, b[:, 4])
    np.testing.assert_array_equal((y := moved(frame, "a", "b")).f4, a[:, 4])
    assert y.f3.mean() == pytest.approx(12, abs=0.3)
    with pytest.raises(ValueError, match="f4 was not measured in 'b'"):
        cs.fit(cs.data.table(frame, "batch"), "csdi")


@pytest.mark.parametrize("counts", [False, True])
def test_gaps_stay_gaps_and_take_no_part(counts):
    rng = np.random.default_rng(0)
    a, b = genes(rng, 200, 60) if counts else rng.normal(size=(2, 200, 60)) + rng.normal(size=(2, 1, 60))
    whole = batches(a=a, b=b)
    gaps = (rng.random(whole.shape) < np.where(whole.batch == "a", 0.1, 0.4)[:, None]) & ~whole.columns.isin(
        ["f0", "batch"]
    )
    frame = whole.mask(gaps)
    model = cs.fit(data := cs.data.table(frame, "batch"), progress=False)
    y = model.translate(frame, target="b")
    assert y.isna().equals(frame.isna()) and model.encode(frame).content.isfinite().all()
    assert counts or (y[:200].mean(numeric_only=True) - b.mean(0)).std() < 0.1
    assert (
        cs.effects(model, data, "a", "b").effect.notna().mean() > 0.95
        and cs.evaluate(model, data, n=50).value.notna().all()
    )
    with pytest.raises(ValueError, match=r"missing values.*Only the aligner"):
        cs.fit(data, "cxvae")


def test_six_samples_a_batch_are_pooled_over_features_and_fewer_than_three_refused(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    rng = np.random.default_rng(0)
    a, b = rng.normal(size=(2, 6, 400))
    shift = rng.normal(1, 0.3, 400)
    batches(a=a, b=shift + 2 * b).to_csv("t.csv", index=False)
    results = cs.jobs.table("t.csv", "batch", progress=False)
    y = pd.read_csv(results.folder / "translated_to_b.csv").filter(regex="^f")[:6].to_numpy()
    plain = a - a.mean(0) + (shift + 2 * b).mean(0)
    assert np.std(y - (shift + 2 * a)) < 0.75 * np.std(plain - (shift + 2 * a))
    assert list(results.report.findings) == ["rows_to_check"]
    with pytest.raises(ValueError, match=r"'lonely' \(1\)"):
        fit(batches(a=a, b=b, lonely=a[:1]))


def test_a_gain_is_undone():
    rng = np.random.default_rng(0)
    loadings = rng.normal(0, 0.1, (3, 20))
    a, b = (rng.normal(size=(n, 3)) @ loadings + rng.normal(0, 0.05, (n, 20)) for n in (200, 300))
    assert np.std(moved(batches(a=2 + a, b=2.2 + 2 * b), "a", "b").to_numpy() - (2.2 + 2 * a)) < 0.04


def cells(frame):
    notes = frame[["batch"]].rename(index=str).assign(name=pd.array(frame.index.astype(str), "string"))
    return anndata.AnnData(sparse.csr_matrix(frame.drop(columns="batch").to_numpy(np.float32)), notes)


@pytest.mark.parametrize("form", ["counts", "logged", "dense", "subset"])
def test_a_file_too_large_to_read_gives_what_a_small_one_does(tmp_path, monkeypatch, form):
    monkeypatch.chdir(tmp_path)
    a, b = genes(np.random.default_rng(0), 150, 60)
    adata = cells(batches(a=a, b=b).sample(frac=1, random_state=0))
    adata.X = adata.X.log1p() if form == "logged" else adata.X.toarray() if form == "dense" else adata.X
    adata.uns["kept"], adata.obs["name"] = "this too", adata.obs.name.astype(object)
    with anndata.settings.override(allow_write_nullable_strings=True):
        adata.write_h5ad("cells.h5ad")
    options = {"features": [*adata.var_names[:50]]} if form == "subset" else {}
    for name in ("runs.Results.judge", "runs.Results.keep", "tables.job.alignment", "tables.job.code_pairs"):
        monkeypatch.setattr(f"csdi_nb.apps.{name}", lambda *_, **__: None)
    cs.jobs.table(
        "cells.h5ad", "batch", target="b", out="small", seeds=[0], run="run", progress=False, **options
    )
    for module in ("engine.data.tables.annotated", "apps.tables.reading.table"):
        monkeypatch.setattr(f"csdi_nb.{module}.MOST_DENSE", 17_000 if form != "subset" else 14_000)
    monkeypatch.setattr("csdi_nb.engine.data.tables.annotated.MOST_READ", 100)
    monkeypatch.setattr("csdi_nb.apps.tables.aligner.model.STRETCH", 6000)
    stored = cs.data.table("cells.h5ad", "batch", **options)
    write_tables(model := cs.load("run/seed0"), stored, {"b": "b"}, Path("large"))
    small, large = (anndata.read_h5ad(f"{name}/codes.h5ad") for name in ("small", "large"))
    np.testing.assert_allclose(dense(large.layers["in_b"]), dense(small.layers["in_b"]), atol=1e-4)
    np.testing.assert_allclose(large.obsm["X_content"], small.obsm["X_content"], atol=1e-3)
    assert large.uns == {"kept": "this too"} and list(large.obs) == list(small.obs)
    assert cs.fit(stored, progress=False).translate(adata, target="b").shape == adata.shape
    backed = anndata.read_h5ad("cells.h5ad", backed="r")
    np.testing.assert_allclose(
        dense(model.translate(backed, target="b").X), dense(small.layers["in_b"]), atol=1e-4
    )


@pytest.mark.filterwarnings("error")
def test_an_anndata_loses_its_stale_raw_and_a_model_of_counts_refuses_logarithms():
    a, b = genes(np.random.default_rng(0), 100, 60)
    adata = cells(batches(a=a, b=b))
    adata.raw, logged = adata, adata.copy()
    logged.X = logged.X.log1p()
    model = fit(adata)
    assert model.translate(adata, target="b").raw is None and adata.raw is not None
    with pytest.raises(ValueError, match="fitted to raw counts"):
        cs.annotate(model, logged)


def test_values_in_other_units_are_refused():
    frame = batches(**dict(zip("ab", np.random.default_rng(0).normal(10, 1, (2, 50, 4)), strict=True)))
    with pytest.raises(ValueError, match="same units"):
        fit(frame).translate(frame.assign(f0=frame.f0 * 1000, f1=frame.f1 * 1000), target="b")


@pytest.mark.parametrize("label", ["+/+", "-/-", "=a", "'=a", "@home", "- 1 dose"])
def test_labels_come_back_from_a_written_table(tmp_path, label):
    cs.data.write_table(batches(**{label: np.eye(3), "other": np.eye(3) / 2}), tmp_path / "t.csv")
    assert set(cs.data.table(tmp_path / "t.csv", "batch").domains) == {label, "other"}


def test_a_matrix_market_folder_is_named(tmp_path):
    with pytest.raises(ValueError, match="read_10x_mtx"):
        cs.data.table(tmp_path, "batch")


def stored_vectors(run, width):
    state = torch.load(run / "checkpoint.pt")
    tensors = [
        x for part in ("weights", "averaged") for x in state[part].values() if x.ndim and x.shape[-1] >= width
    ]
    return torch.cat(
        [
            x.flatten(0, -2).unfold(1, width, 1).flatten(0, 1) if x.ndim > 1 else x.unfold(0, width, 1)
            for x in tensors
        ]
    )


def test_a_checkpoint_holds_no_row_and_nor_does_an_old_one_that_is_saved_again(tmp_path):
    people = simulated_sites(25, 1, 5).drop(columns="age")
    (model := fit(people, "site")).save(tmp_path / "new")
    old = Path(__file__).parent / "stored/format2-aligner"
    cs.load(old).save(tmp_path / "old")
    state = torch.load(old / "checkpoint.pt")["averaged"]
    contents = {"new": model.space.read("people", people) - model.networks.centre}
    contents["old"] = state["landmarks"][0, : int(state["landmark_counts"][0])]
    assert (
        torch.cdist(contents["old"].double(), stored_vectors(old, contents["old"].shape[1]).double())
        .amin(1)
        .max()
        < 1e-4
    )
    for name, rows in contents.items():
        assert (
            torch.cdist(rows.double(), stored_vectors(tmp_path / name, rows.shape[1]).double()).min() > 0.02
        )
    plain = str(torch.load(tmp_path / "new/checkpoint.pt")["data"]["preprocessing"])
    assert not [
        end
        for end in people.filter(like="thickness").agg(["min", "max"]).to_numpy().flat
        if f"{end}," in plain
    ]
