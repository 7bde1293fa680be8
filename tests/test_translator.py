"""The translator: training, resuming, and pictures of any size."""

import pandas as pd
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

import csdi_nb as cs
from csdi_nb.methods.translator import codec
from csdi_nb.metrics.recolouring import colour_transfer
from csdi_nb.nets.frames import resized, strips


def fit(data, **settings):
    return cs.fit(data, "translator", "smoke", progress=False, **settings)


def scenes(n, seed, channels=3, size=(16, 16)):
    rng = torch.Generator().manual_seed(seed)
    return resized(torch.rand(n, channels, 5, 5, generator=rng) - 0.5, size).clamp(-0.7, 0.7)


@pytest.fixture(scope="module")
def mixed(data):
    """Far enough from the identity to show a fault, with the grade and the networks both at work."""
    return fit(data, steps=10, learning_rate=0.02, network_share=0.5)


@pytest.mark.parametrize("settings", [{}, {"imitation_weight": 1, "accumulate": 2}, {"precision": "bf16"}])
def test_a_resumed_run_equals_an_uninterrupted_one(tmp_path, settings):
    data = cs.data.Data({"a": scenes(9, 0), "b": scenes(9, 1)})
    fit(data, run=tmp_path, steps=3, **settings)
    resumed, whole = cs.fit(data, run=tmp_path, steps=9, progress=False), fit(data, steps=9, **settings)
    assert cs.load(tmp_path).checkpoint_id == resumed.checkpoint_id == whole.checkpoint_id
    assert resumed.history.equals(whole.history)
    assert ("imitation" in whole.history) == ("imitation_weight" in settings)


@given(st.integers(1, 70), st.integers(1, 70), st.sampled_from([None, 3]))
def test_a_picture_keeps_its_shape_and_ignores_its_batch(mixed, height, width, seed):
    x = scenes(3, height, size=(height, width))
    y = mixed.translate(x, "a", "c", seed=seed)
    assert y.shape == x.shape and y.abs().max() <= 1
    torch.testing.assert_close(mixed.translate(x[:1], "a", "c", seed=seed), y[:1], atol=2e-3, rtol=0)


def test_strips_leave_no_seams(mixed, monkeypatch):
    x = scenes(1, 0, size=(90, 50))
    whole = mixed.translate(x, "a", "b")
    monkeypatch.setattr(codec, "strips", lambda height, width: strips(height, width, 7 * width))
    torch.testing.assert_close(mixed.translate(x, "a", "b"), whole)
    assert (whole - x).abs().mean() > 0.02


def test_detail_finer_than_training_survives(mixed):
    x, checks = (
        scenes(1, 0, size=(128, 128)),
        0.1 * (-1.0) ** (torch.arange(128)[:, None] + torch.arange(128)),
    )
    kept = mixed.translate(x + checks, "a", "b") - mixed.translate(x, "a", "b")
    assert torch.cosine_similarity(kept.mean(1).flatten(), checks.flatten(), dim=0) > 0.9


def test_a_slight_cast_is_learned_better_than_by_colour_transfer():
    def cast(x):
        return (x + 1) * torch.tensor([1.06, 1, 0.95])[:, None, None] - 1

    # By chance, one folder's scenes are a little darker than the other's.
    exposures = 1 + 0.12 * torch.randn(2, 60, 1, 1, 1, generator=torch.Generator().manual_seed(3))
    a, b = ((exposure * (scenes(60, k) + 1) - 1).clamp(-0.8, 0.8) for k, exposure in enumerate(exposures))
    model, x = fit(cs.data.Data({"a": a, "b": cast(b)}), grade_steps=6), scenes(20, 2)
    pooled = (part.transpose(0, 1).reshape(1, 3, -1) for part in (a, cast(b)))
    baseline = colour_transfer(x, *pooled)
    assert model.network_share("a", "b") == model.network_share("b", "a") == 0
    assert (model.translate(x, "a", "b") - cast(x)).square().mean() < (baseline - cast(x)).square().mean()


def test_grey_stays_grey_unless_it_goes_to_colour():
    grey = scenes(9, 0, channels=1).expand(-1, 3, -1, -1)
    model = fit(cs.data.Data({"grey": grey, "a": scenes(9, 1), "b": scenes(9, 2)}), network_share=1)
    assert codec.is_grey(model.translate(scenes(2, 3), "a", "grey")).all()
    assert codec.is_grey(model.translate(grey, "a", "b")).all()
    assert not codec.is_grey(model.translate(grey, "grey", "a", seed=0)).any()


@pytest.mark.parametrize(("domains", "channels", "size"), [(12, 3, (8, 8)), (2, 1, (12, 20)), (2, 4, (5, 5))])
def test_any_domains_channels_and_shape_train_and_are_scored(domains, channels, size):
    data = cs.data.Data({f"d{k}": scenes(10, k, channels, size) for k in range(domains)})
    model = fit(data)
    scores = cs.evaluate(model, data, n=10, others=[model])
    assert scores.value.notna().all() and "distance_over_histogram_matching" in set(scores.metric)
    assert model.decode(*model.encode(data.tensor("d0"), "d0")).shape == (10, *data.shape)


def test_blank_pictures_train_and_stay_finite():
    data = cs.data.Data({"black": -torch.ones(9, 3, 8, 8), "white": torch.ones(1, 3, 8, 8)})
    y = fit(data).translate(data.tensor("black"), "black", "white")
    assert y.min() > 0.7


def test_the_report_says_when_a_baseline_is_as_good():
    data = cs.data.Data({"a": scenes(60, 0), "b": scenes(60, 1) + 0.2})
    found = cs.report(cs.evaluate(fit(data, grade_steps=4), data))
    assert "Colour transfer is as good" in str(found)
    assert not {"input_kept", "distance_over_unchanged"} & found.findings.keys()


def test_known_classes_are_scored_through_references():
    digits = cs.data.colored_mnist().held_out
    scores = cs.evaluate(fit(digits, resolution=32, grade_steps=0), digits, n=50, judge_steps=80)
    lowest = scores.groupby("metric").value.min()
    assert lowest["translated_colour"] == 1 and lowest["translated_digit"] > 0.6


def test_codes_are_checked_and_one_row_serves_all(mixed):
    content, style = mixed.encode(scenes(3, 0), "a")
    torch.testing.assert_close(mixed.decode(content[:1], style)[:1], mixed.decode(content, style[:1])[:1])
    with pytest.raises(ValueError, match="3 rows and style has 2"):
        mixed.decode(content, style[:2])
    with pytest.raises(ValueError, match=r"content must have shape \(N, 6, 16, 16\)"):
        mixed.decode(content.flatten(1), style)


def test_a_table_is_refused():
    table = cs.data.table(pd.DataFrame({"site": [*"abab"], "x": [1.0, 2, 3, 4]}), "site")
    with pytest.raises(ValueError, match="translator is for images"):
        fit(table)
