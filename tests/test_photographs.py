"""The backbone for photographs: what users get with no settings, and with no network."""

import shutil

import pytest
import torch
from hypothesis import example, given, settings
from hypothesis import strategies as st
from PIL import Image
from safetensors.torch import save_file
from test_training import fit
from torchvision.models import resnet18

import csdi_nb as cs
from csdi_nb.csdi.photo.dino import Dino
from csdi_nb.csdi.photo.networks import Album
from csdi_nb.engine.data.images.pixels import write_images

BRIEF = {"steps": 2, "warmup_steps": 1, "batch_size": 2, "width": 2, "cells": 4}


@pytest.fixture(autouse=True)
def offline(monkeypatch, tmp_path):
    def refuse(*arguments, **options):
        raise OSError("no network")

    monkeypatch.setattr("huggingface_hub.hf_hub_download", refuse)
    monkeypatch.chdir(tmp_path)


def test_a_folder_and_its_tensors_get_the_same_model(pictures, tmp_path):
    for domain, n in pictures.sizes.items():
        write_images(pictures.observations(domain), [tmp_path / f"in/{domain}/{k:02}.png" for k in range(n)])
    folder = cs.data.image_folder(tmp_path / "in", 32)
    tensors = cs.data.Data({domain: folder.observations(domain) for domain in folder.domains})
    first, second = (fit(data, method="csdi", preset="smoke") for data in (folder, tensors))
    assert first.settings.backbone == "photo" and first.checkpoint_id == second.checkpoint_id

    written = cs.translate_folder(first, tmp_path / "in/a", "a", "b", "out", style_from="in/b/00.png")
    assert len(written) == 12 and not first.searches


def test_missing_weights_stop_the_run_before_its_first_step(pictures, tmp_path):
    with pytest.raises(FileNotFoundError, match=r"Put https://huggingface.co/timm/.*/resolve/[0-9a-f]{40}/"):
        fit(pictures, method="csdi", run="run")
    assert not [*tmp_path.rglob("*.pt")]


def test_weights_come_from_a_folder_and_a_stored_run_needs_none(pictures, tmp_path):
    (copied := tmp_path / "copied").mkdir()
    save_file(resnet18().state_dict(), copied / "resnet18.safetensors")
    with pytest.raises(FileNotFoundError, match="facebook/dinov2-small"):
        fit(pictures, method="csdi", run="run", weights=copied, **BRIEF)
    save_file(Dino().state_dict(), copied / "dinov2.safetensors")
    frozen = sum(file.stat().st_size for file in copied.iterdir())
    model = fit(pictures, method="csdi", run="run", weights=copied, **BRIEF)
    assert (tmp_path / "run/checkpoint.pt").stat().st_size < frozen, "they are stored twice"
    x = pictures.observations("a")
    shutil.rmtree(copied)
    assert torch.equal(cs.load("run", device="cpu").translate(x, "a", "b"), model.translate(x, "a", "b"))
    assert fit(pictures, run="run", steps=3, decay_steps=9000).step == 3


@settings(max_examples=4)
@given(channels=st.sampled_from([1, 3]), side=st.sampled_from([32, 128]), contrast=st.sampled_from([0, 1]))
@example(channels=1, side=32, contrast=0)
def test_a_code_depends_on_its_own_picture_alone(channels, side, contrast):
    """Blank pictures too, which have no principal axes."""
    x = contrast * (2 * torch.rand(16, channels, side, side, generator=torch.Generator().manual_seed(0)) - 1)
    model = fit(cs.data.Data({"a": x[:8], "b": x[8:]}), method="csdi", preset="smoke", steps=2)
    for together, alone in zip(model.encode(x[:3], "a"), model.encode(x[2:3], "a"), strict=True):
        torch.testing.assert_close(together[2:], alone, atol=0.02, rtol=0)
    assert model.translate(x[:2], "a", "b").isfinite().all() and model.sample(2, "b").shape == x[:2].shape


@pytest.mark.parametrize(("lit", "mirrored"), [(0.0, True), (0.4, False)])
def test_domains_lit_from_opposite_sides_are_never_mirrored(pictures, monkeypatch, lit, mirrored):
    light = lit * torch.linspace(-1, 1, 32)
    lit_data = {"a": pictures.observations("a") / 2 + light, "b": pictures.observations("b") / 2 - light}
    known, seen = torch.cat([*lit_data.values()]), []

    def watched(album, x, rng):
        found = described(album, x, rng)
        seen.extend(any(torch.equal(one, other) for other in known) for one in found[0])
        return found

    described = Album.described
    monkeypatch.setattr(Album, "described", watched)
    fit(cs.data.Data(lit_data), method="csdi", preset="smoke")
    assert len(seen) == 16 and all(seen) != mirrored


def test_a_search_refines_the_encoders_answer(pictures):
    model, x = fit(pictures, preset="smoke"), pictures.observations("a", slice(2))
    errors = [(model.decode(*model.encode(x, "a", steps=n)) - x).square().mean() for n in (None, 10)]
    assert errors[1] < errors[0]


@pytest.mark.parametrize("estimator", ["paper", "exact"])
@pytest.mark.parametrize("space", ["features", "pixels"])
def test_every_estimator_works_in_either_space(pictures, estimator, space):
    history = fit(pictures, preset="smoke", orth_weight=0.03, estimator=estimator, orth_space=space).history
    assert 0 < history.orthogonality.iloc[-1] <= 1 + 1e-6


def test_the_penalty_is_off_until_it_is_given_a_weight(pictures):
    usual, ablated = (fit(pictures, method=method, preset="smoke") for method in ("csdi", "csdi_no_orth"))
    assert "orthogonality" not in usual.history
    assert torch.equal(usual.sample(2, "b", seed=0), ablated.sample(2, "b", seed=0))


def test_a_comparison_with_the_ablation_needs_a_penalty(pictures, tmp_path):
    options = {"seeds": [0], "preset": "smoke", "device": "cpu", "progress": False, "n": 10}
    with pytest.raises(ValueError, match=r"would train the same model.* orth_weight=0"):
        cs.compare(["csdi", "csdi_no_orth"], pictures, **options)
    assert not any(tmp_path.iterdir())

    cs.compare(["csdi", "csdi_no_orth"], pictures, settings={"orth_weight": 0.03}, **options)
    models = [cs.load(file.parent) for file in tmp_path.rglob("checkpoint.pt")]
    assert {m.method: "orthogonality" in m.history for m in models} == {"csdi": True, "csdi_no_orth": False}


@pytest.mark.parametrize("shape", [(3, 128, 176), (1, 44, 32)])
@pytest.mark.parametrize("precision", ["float32", "bf16"])
def test_it_trains_on_pictures_that_are_not_square(shape, precision):
    """At 128 pixels the steps look through windows too."""
    x = 2 * torch.rand(16, *shape, generator=torch.Generator().manual_seed(0)) - 1
    data = cs.data.Data({"a": x[:8], "b": x[8:]})
    model = fit(data, method="csdi", preset="smoke", precision=precision, orth_weight=0.03)
    assert model.settings.backbone == "photo" and model.history.colour.notna().any()
    assert model.history.orthogonality.notna().any()
    assert model.sample(2, "b").shape == model.translate(x[:2], "a", "b").shape == x[:2].shape


def test_files_keep_their_proportions_and_their_edges(pictures, tmp_path):
    model = fit(pictures, method="csdi", preset="smoke")
    (tmp_path / "in").mkdir()
    plain = Image.new("RGB", (120, 60), "grey")
    marked = plain.copy()
    marked.paste("red", (0, 0, 20, 60))  # outside the central square
    for name, picture in {"marked": marked, "plain": plain, "tall": plain.resize((50, 75))}.items():
        picture.save(f"in/{name}.png")
    made = [*map(Image.open, cs.translate_folder(model, "in", "a", "b", "out", style_from="in/tall.png"))]
    assert [picture.size for picture in made] == [(64, 32), (64, 32), (32, 48)]
    assert made[0].tobytes() != made[1].tobytes()
    assert model.translate(marked, "a", "b", Image.open("in/tall.png")).tobytes() == made[0].tobytes()

    plain.resize((500, 50)).save("in/strip.png")
    with pytest.raises(ValueError, match=r"strip.png.*at most 4 times"):
        cs.translate_folder(model, "in", "a", "b", "again")
    assert not [*(tmp_path / "again").glob("*.png")]
