"""The translator: training, resuming, and pictures of any size."""

import pandas as pd
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

import csdi_nb as cs
from csdi_nb.apps.pictures.scores.baselines import colour_transfer, pixel_gain
from csdi_nb.apps.pictures.studies.pairs import stained_tissue
from csdi_nb.apps.pictures.translator import codec, grade_choice, translation
from csdi_nb.engine.nets.frames import resized, windows


def fit(data, **settings):
    return cs.fit(data, "translator", "smoke", progress=False, **settings)


def scenes(n, seed, channels=3, size=(16, 16)):
    rng = torch.Generator().manual_seed(seed)
    return resized(torch.rand(n, channels, 5, 5, generator=rng) - 0.5, size).clamp(-0.7, 0.7)


@pytest.fixture(scope="module")
def mixed(data):
    """Far enough from the identity to show a fault, with the grade and the networks both at work."""
    data = cs.data.Data({d: 0.7 * data.tensor(d) + 0.25 * (d == "b") for d in data.domains})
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


def test_windows_leave_no_seams(mixed, monkeypatch):
    x = scenes(1, 0, size=(90, 50))
    whole = mixed.translate(x, "a", "b")
    monkeypatch.setattr(translation, "windows", lambda height, width: windows(height, width, 17))
    torch.testing.assert_close(
        mixed.translate(x, "a", "b"), whole, atol=1e-4, rtol=0
    )  # sums in another order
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
    assert "A simple tool is as good" in str(found)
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


def test_pictures_of_one_pixel_train_and_are_scored():
    data = cs.data.Data({name: scenes(10, k, size=(1, 1)) for k, name in enumerate("ab")})
    assert cs.evaluate(fit(data), data, n=10).value.notna().all()


def test_the_report_says_when_shapes_differ():
    stripes = torch.arange(32.0).add(torch.randn(2, 60, 1, 1, 1, generator=torch.manual_seed(0))).sin() / 4
    plain = [scenes(60, k, size=(32, 32)) / 2 for k in range(2)]
    for other, differs in [(stripes[1].mT, True), (stripes[1] + 0.2, False)]:
        data = cs.data.Data({"a": plain[0] + stripes[0], "b": plain[1] + other})
        found = cs.report(cs.evaluate(fit(data, grade_steps=0), data))
        assert ("shape_gap" in found.findings) == differs
        assert not differs or "--method csdi changes shapes" in str(found)


def test_light_from_the_side_is_moved_at_least_as_well_as_by_a_gain_for_each_pixel():
    lamp = 0.55 + 0.45 * (-8 * torch.linspace(-1, 1, 16)).tanh()
    left, right = ((scenes(30, k) / 2 + 1) * light - 1 for k, light in enumerate([lamp, lamp.flip(0)]))
    x, truth = ((scenes(10, 2) / 2 + 1) * light - 1 for light in (lamp, lamp.flip(0)))
    noise = 0.05 * torch.randn(3, 30, 3, 16, 16, generator=torch.manual_seed(0))
    left, right, x = (
        (z + some[: len(z)]).clamp(-1, 1) for z, some in zip((left, right, x), noise, strict=True)
    )
    y = fit(cs.data.Data({"left": left, "right": right})).translate(x, "left", "right")
    assert (y - truth).square().mean() < (pixel_gain(x, left.mean(0), right.mean(0)) - truth).square().mean()


@pytest.fixture(scope="module")
def stains():
    return cs.data.Data({name: stained_tissue(20, 32, k, seed=k) for k, name in enumerate("ab")})


@pytest.mark.parametrize("settings", [{}, {"network_share": 1, "steps": 10, "learning_rate": 0.02}])
def test_glass_stays_blank_and_a_slide_is_translated_however_it_is_cut(stains, settings):
    model, region = fit(stains, **settings), stained_tissue(1, 320, 0, seed=5)
    glass = stained_tissue(1, 32, 0, seed=6, glass=1)
    assert model.tiles and (model.translate(glass, "a", "b") - glass).mean((2, 3)).abs().max() < 0.04
    whole, part = (model.translate(x, "a", "b") for x in (region, region[..., 64:256, 64:256]))
    margin = 64 if settings else 9
    inner = slice(margin, -margin)
    assert (whole[..., 64:256, 64:256] - part)[..., inner, inner].abs().max() < (0.02 if settings else 1e-5)
    if not settings:
        assert (whole - stained_tissue(1, 320, 1, seed=5)).abs().mean() < 0.06


@pytest.mark.parametrize("tiles", [False, True])
def test_a_cast_is_undone_among_eleven_domains_with_linear_work(monkeypatch, tiles):
    fits, fit_grade = [], grade_choice.fit_grade
    monkeypatch.setattr(grade_choice, "fit_grade", lambda *given: fits.append(1) or fit_grade(*given))
    casts = 0.08 * torch.randn(11, 3, 1, 1, generator=torch.manual_seed(0))
    data = cs.data.Data({str(k): scenes(20, k, size=(8, 8)) + casts[k] for k in range(11)})
    x, right = data.tensor("0"), scenes(20, 0, size=(8, 8)) + casts[1]
    y = fit(data, tiles=tiles, grade_steps=2).translate(x, "0", "1")
    assert (y - right).square().mean() < (x - right).square().mean() / 4 and len(fits) <= 20
