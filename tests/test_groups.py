"""The group methods through the public API, on tables and on images."""

import numpy as np
import pandas as pd
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from test_training import fit
from torch.testing import assert_close

import csdi_nb as cs

METHODS = ["cxvae", "gvae", "ada_gvae", "coco_funit"]


@pytest.mark.parametrize("kind", ["images", "table"])
@pytest.mark.parametrize("method", METHODS)
def test_a_group_is_the_same_by_name_and_by_its_rows(data, plants, method, kind):
    data = cs.data.table(plants, "site") if kind == "table" else data
    model = fit(data, method=method, preset="smoke", steps=9)
    x, other = data.observations("a"), data.observations("c")
    by_name = np.asarray(model.translate(x, "a", "c"))
    assert by_name.shape == x.shape
    np.testing.assert_allclose(model.translate(x, style_from=other), by_name, rtol=1e-4, atol=1e-5)
    assert len(model.decode(*model.sample_codes(3, "b"))) == 3
    assert np.isfinite(cs.evaluate(model, data).value).all()


@pytest.mark.parametrize("method", METHODS)
def test_the_paper_preset_takes_a_step_at_its_own_size(method):
    for data in (cs.data.Data({"a": torch.zeros(2, 3, 64, 64)}), cs.data.school_scores(schools=2)):
        assert np.isfinite(fit(data, method=method, preset="paper", steps=1, batch_size=2).history).all(
            axis=None
        )


@pytest.mark.parametrize("method", METHODS)
def test_groups_of_one_row_train(plants, method):
    data = cs.data.table(plants, "name", held_out=0.2, hold="domains")
    scores = cs.evaluate(fit(data, method=method, preset="smoke", steps=4), data).set_index("metric")
    assert (
        np.isfinite(scores.value["reconstruction_mse"]) and scores.protocol.str.startswith("24 unseen").all()
    )


@pytest.fixture(scope="module")
def model():
    return fit(cs.data.school_scores(schools=8, pupils=6), method="cxvae", preset="smoke")


@given(st.lists(st.sampled_from("abc"), min_size=1, max_size=12), st.integers(0, 1000))
def test_codes_follow_their_rows_in_any_order(model, schools, seed):
    rng = np.random.default_rng(seed)
    x = pd.DataFrame(rng.normal(size=(len(schools), 2)), columns=["reading", "maths"]).assign(school=schools)
    order, (content, style) = rng.permutation(len(x)), model.encode(x)
    assert_close(tuple(model.encode(x.iloc[order])), (content[order], style[order]))
    own = np.flatnonzero(x.school == schools[0])
    assert_close(tuple(model.encode(x.iloc[own].drop(columns="school"))), (content[own], style[own]))


def test_context_finds_what_no_single_row_tells():
    data = cs.data.school_scores(schools=600, pupils=32)
    scores = (
        cs.evaluate(fit(data, method="cxvae", steps=400, adversary_weight=0), data).set_index("metric").value
    )
    assert scores["translation_error"] < 0.55  # the floor without context is 0.67


def test_settings_and_data_of_the_other_family_are_refused(plants):
    data = cs.data.table(plants, "site", held_out=0.3, hold="domains")
    with pytest.raises(ValueError, match="estimator is a setting of csdi"):
        fit(data, method="cxvae", estimator="paper")
    with pytest.raises(ValueError, match="held-out domains are new"):
        cs.evaluate(fit(data, method="csdi", preset="smoke", steps=1), data)
