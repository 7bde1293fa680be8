"""Estimator schedules through `fit`, and pretrained scores through `evaluate`."""

from unittest.mock import Mock

import pytest
import torch
from torchvision.models import alexnet, resnet18

import csdi_nb as cs
from csdi_nb.csdi.studies.mnist import fetch_vgg, mnist_study
from csdi_nb.engine.nets.embeddings import ResnetFeatures
from csdi_nb.engine.scores.networks import embed


def fit(data, **options):
    return cs.fit(data, "csdi", "smoke", device="cpu", progress=False, **{"steps": 4} | options)


@pytest.fixture
def offline(monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("torch.hub.download_url_to_file", Mock(side_effect=OSError))
    monkeypatch.setattr("huggingface_hub.hf_hub_download", Mock(side_effect=OSError))


@pytest.fixture(scope="module")
def weights(tmp_path_factory):
    """Stand-in files. They test the path from a folder to a score, and their scores mean nothing."""
    folder = tmp_path_factory.mktemp("weights")
    torch.manual_seed(0)
    torch.save(alexnet().features.state_dict(prefix="features."), folder / "alexnet.pth")
    torch.save(resnet18().state_dict(), folder / "resnet18.pth")
    return folder


def test_an_estimator_brings_its_schedule_to_new_runs_only(data, tmp_path):
    assert fit(data, estimator="paper").history.orthogonality.count() == 4
    fit(data, estimator="paper", orth_every=4, orth_batch=2, run=tmp_path)
    resumed = fit(data, estimator="paper", run=tmp_path, steps=8)
    assert (resumed.history.orthogonality.count(), resumed.settings.orth_batch) == (2, 2)


def test_pretrained_scores_say_where_they_came_from(weights, offline):
    rng = torch.Generator().manual_seed(0)
    data = cs.data.Data({name: 2 * torch.rand(12, 3, 32, 32, generator=rng) - 1 for name in "ab"})
    model = fit(data)
    plain = cs.evaluate(model, data, n=8, invert=False)
    scores = cs.evaluate(model, data, n=8, invert=False, pretrained=["lpips", "frechet"], weights=weights)
    added = scores[~scores.metric.isin(plain.metric)]
    assert scores.drop(added.index).reset_index(drop=True).equals(plain) and model.weights is None
    assert {"lpips_diversity", "frechet_resnet18", "real_recall_resnet18"} <= set(added.metric)
    assert not added.metric.str.contains("fid").any() and (added.value >= 0).all()
    assert added.protocol.str.contains(r"\.pth, sha256 \w{8}\); .*; checkpoint \w{8} at step 4$").all()

    network, x = ResnetFeatures(weights), data.observations("a")
    torch.testing.assert_close(
        embed(network, x, "cpu", 5), embed(network, x, "cpu", 12), atol=1e-4, rtol=1e-4
    )


def test_images_too_small_for_lpips_are_refused(data, weights):
    with pytest.raises(ValueError, match="31 pixels or more"):
        cs.evaluate(fit(data), data, pretrained=["lpips"], weights=weights)


def test_missing_weights_stop_a_study_before_it_trains(offline, tmp_path):
    with pytest.raises(FileNotFoundError, match=r"(?s)alexnet-owt.*resnet18.*inception-2015"):
        mnist_study("smoke", [0], "cpu", {}, "lpips frechet fid")
    study = mnist_study("smoke", [0], "cpu", {"divergence": "vgg16"}, "none", "elsewhere")
    with pytest.raises(FileNotFoundError, match=r"vgg16-397923af\.pth in elsewhere"):
        fetch_vgg(study)
    assert not (tmp_path / "runs").exists()
