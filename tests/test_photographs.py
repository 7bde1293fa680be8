"""The backbone for photographs: what users get with no settings, and with no network."""

import pytest
import torch
from hypothesis import example, given, settings
from hypothesis import strategies as st
from safetensors.torch import save_file
from test_training import fit
from torchvision.models import resnet18

import csdi_nb as cs
from csdi_nb.model.picture_files import write_images

BRIEF = {"steps": 2, "warmup_steps": 1, "batch_size": 2, "width": 2, "content_dim": 4, "style_dim": 3}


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
    (tmp_path / "copied").mkdir()
    save_file(resnet18().state_dict(), file := tmp_path / "copied/resnet18.safetensors")
    model = fit(pictures, method="csdi", run="run", weights=file.parent, **BRIEF)
    x = pictures.observations("a")
    file.unlink()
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

    def watched(made, real):
        seen.extend(any(torch.equal(x, other) for other in known) for x in real if x.shape == known.shape[1:])
        return (made - real).abs().mean()

    monkeypatch.setattr("csdi_nb.methods.photo.training.l1_loss", watched)
    fit(cs.data.Data(lit_data), method="csdi", preset="smoke")
    assert len(seen) == 16 and all(seen) != mirrored


def test_a_search_refines_the_encoders_answer(pictures):
    model, x = fit(pictures, preset="smoke"), pictures.observations("a", slice(2))
    errors = [(model.decode(*model.encode(x, "a", steps=n)) - x).square().mean() for n in (None, 10)]
    assert errors[1] < errors[0]


@pytest.mark.parametrize("estimator", ["paper", "exact"])
@pytest.mark.parametrize("space", ["features", "pixels"])
def test_every_estimator_works_in_either_space(pictures, estimator, space):
    history = fit(pictures, preset="smoke", estimator=estimator, orth_space=space).history
    assert 0 < history.orthogonality.iloc[-1] <= 1 + 1e-6
