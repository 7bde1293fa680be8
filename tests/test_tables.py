"""Tables go in and come out as the user's own, through the public API."""

import numpy as np
import pandas as pd
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from pandas.testing import assert_frame_equal

import csdi_nb as cs

FEATURES = ["height", "mass", "leaves", "sown"]


def fit(frame, domain="site", **settings):
    data = cs.data.table(frame, domain)
    return cs.fit(data, "csdi", **{"preset": "smoke", "device": "cpu", "progress": False} | settings)


def test_a_model_learns_each_domain_in_the_users_units(plants, tmp_path):
    fit(plants, preset="quick", steps=400, warmup_steps=100, run=tmp_path)
    model = cs.load(tmp_path)
    for site, real in plants.groupby("site"):
        made = model.decode(*model.sample_codes(500, site))
        assert list(made) == FEATURES and (made.sown == 2020).all()
        error = (made.mean() - real[FEATURES].mean()).abs() / plants[FEATURES[:3]].std()
        assert error.max() < 0.5
    x = plants[plants.site == "a"]
    assert (model.translate(x, "a", "b").height - x.height).mean() == pytest.approx(300, abs=75)


def test_a_translation_keeps_everything_but_the_features(plants):
    model, x = fit(plants), plants[plants.site == "a"].iloc[::-1, ::-1]
    before = x.copy()
    y = model.translate(x, "a", "b", style_from=plants[plants.site == "b"].head(1))
    assert_frame_equal(y.drop(columns=FEATURES), x.drop(columns=FEATURES).assign(site="b"))
    assert list(y) == list(x) and (y.height != x.height).all()
    assert_frame_equal(x, before)
    assert_frame_equal(model.translate(x[FEATURES], "a", "b"), model.translate(x, "a", "b")[FEATURES])


@pytest.mark.parametrize(
    "relabel",
    [
        lambda site: site.map({"a": 2, "b": 10, "c": 30}),
        lambda site: site == "b",
        lambda site: site.astype("category").cat.add_categories("unused"),
        lambda site: pd.to_datetime(site.map({"a": "2020-01-01", "b": "2021-01-01", "c": "2022-01-01"})),
    ],
    ids=["integers", "booleans", "categories", "dates"],
)
def test_domain_labels_of_any_type_survive_a_checkpoint(plants, tmp_path, relabel):
    frame = plants.assign(site=relabel(plants.site)).set_axis(range(plants.shape[1]), axis=1)
    source, target = fit(frame, domain=2, run=tmp_path).domains[:2]
    y = cs.load(tmp_path).translate(frame[(plants.site == "a").to_numpy()], source, target)
    assert y[2].dtype == frame[2].dtype and set(y[2]) == set(frame[2][(plants.site == "b").to_numpy()])


def test_units_do_not_change_the_model(plants):
    in_grams = plants.assign(mass=plants.mass * 1024)
    kilos, grams = (fit(frame).translate(frame[frame.site == "a"], "a", "b") for frame in (plants, in_grams))
    assert_frame_equal(grams, kilos.assign(mass=kilos.mass * 1024), atol=0)


def test_resuming_with_another_table_names_the_difference(plants, tmp_path):
    fit(plants, run=tmp_path)
    with pytest.raises(ValueError, match=r"features was \['height'.*is now \['tallness'"):
        fit(plants.rename(columns={"height": "tallness"}), run=tmp_path)


def test_evaluate_scores_held_out_rows(plants):
    data = cs.data.table(plants, "site", held_out=0.4)
    scores = cs.evaluate(cs.fit(data, "csdi", "smoke", progress=False), data, n=50)
    assert set(scores.metric) == {
        *("content_ambiguity", "energy_distance", "orthogonality", "reconstruction_mse"),
        *("sample_distance", "variety", "unexplained_share", "content_share", "style_share"),
        *("smallest_angle", "domain_from_content", "content_distortion"),
        *("target_distance", "unchanged_target_distance"),
        *("arrangement_kept", "detail_kept", "difference_left", "gap_beyond_simple", "move_along_content"),
        *(f"lead_over_{baseline}" for baseline in ("unchanged", "mean_shift", "shift_and_gain", "transport")),
        "rows_to_check",
        *(
            whose + metric
            for whose in ("", "unchanged_", "mean_shift_", "shift_and_gain_", "transport_")
            for metric in ("mixing", "neighbours_kept", "nearest_distance")
        ),
    }
    real = scores[scores.metric == "reconstruction_mse"]
    assert real.protocol.str.startswith("held-out rows").all() and scores.value.notna().all()
    assert real.n.tolist() == [len(data.held_out.observations(d)) for d in data.domains]


@pytest.mark.parametrize(
    ("mistake", "message"),
    [
        (lambda model, x: model.encode(torch.zeros(3, 4), "a"), "DataFrame with the columns height, mass"),
        (lambda model, x: model.translate(x.drop(columns="mass"), "a", "b"), "lacks the columns mass"),
        (lambda model, x: model.encode(x, "a", divergence="vgg16"), "is for images"),
        (lambda model, x: model.encode(x, "a", divergence="tones"), "is for images"),
        (lambda model, x: fit(x, backbone="dcgan", warmup_steps=0), "A table needs 'mlp'"),
    ],
)
def test_mistakes_are_named(plants, mistake, message):
    with pytest.raises((TypeError, ValueError), match=message):
        mistake(fit(plants, steps=1), plants[plants.site == "a"])


@given(st.integers(0, 2**32), st.integers(-8, 8), st.floats(-1e6, 1e6), st.sampled_from(["column", "common"]))
def test_scaling_is_undone(seed, exponent, offset, scale):
    values = 10.0**exponent * (offset + np.random.default_rng(seed).normal(size=(12, 3)))
    data = cs.data.table(pd.DataFrame(values).assign(site=["a", "b"] * 6), "site", scale=scale)
    assert np.abs(data.space.write(data.tensor("a")) - values[::2]).max(axis=None) < 1e-5 * 10.0**exponent
