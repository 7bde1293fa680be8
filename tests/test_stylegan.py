"""The methods for photographs, through the one loop, and the penalty through their generator."""

import shutil

import pytest
import torch

import csdi_nb as cs
from csdi_nb.csdi.gan.stylegan.synthesis import RoutedSynthesis
from csdi_nb.jacobian import orthogonality


@pytest.fixture(scope="module")
def photos():
    rng = torch.Generator().manual_seed(0)
    return cs.data.Data(
        {name: 2 * torch.rand(n, 3, 32, 32, generator=rng) - 1 for name, n in {"a": 9, "b": 1}.items()}
    )


@pytest.fixture(scope="module")
def teacher(photos, tmp_path_factory):
    run = tmp_path_factory.mktemp("teacher")
    cs.fit(photos, "i_stylegan", "smoke", run, progress=False)
    return run


def fit(photos, method, run=None, teacher="", **settings):
    own = {"stargan_v2": {}, "i_stylegan_tr": {"teacher": str(teacher)}}.get(
        method, {"backbone": "stylegan2"}
    )
    return cs.fit(photos, method, "smoke", run, device="cpu", progress=False, **own | settings)


def output(model, photos):
    if model.method in ("stargan_v2", "i_stylegan_tr"):
        return model.translate(photos.observations("a", slice(2)), "a", "b")
    return model.sample(2, "b")


@pytest.mark.parametrize("method", ["csdi", "bi_gan", "i_stylegan", "stargan_v2"])
@pytest.mark.parametrize("settings", [{"precision": "bf16"}, {"accumulate": 2}], ids=str)
def test_precision_and_accumulation_keep_every_term(photos, method, settings):
    plain, changed = fit(photos, method), fit(photos, method, **settings)
    assert changed.history.notna().equals(plain.history.notna())
    assert not changed.history.equals(plain.history) and output(changed, photos).dtype == torch.float32
    if "precision" in settings:  # the same batch and weights
        assert changed.history.discriminator[1] == pytest.approx(plain.history.discriminator[1], rel=0.1)


def test_a_pupil_loads_without_its_teacher_and_refuses_another(photos, teacher, tmp_path):
    with pytest.raises(ValueError, match="pass its run folder as teacher"):
        fit(photos, "i_stylegan_tr")
    own = shutil.copytree(teacher, tmp_path / "teacher")
    assert "pairs" in fit(photos, "i_stylegan_tr", tmp_path / "pupil", own).history
    cs.fit(photos, run=own, steps=5, progress=False)
    with pytest.raises(ValueError, match="not the one that this run began with"):
        cs.fit(photos, run=tmp_path / "pupil", steps=5, progress=False)
    shutil.rmtree(own)
    assert output(cs.load(tmp_path / "pupil"), photos).isfinite().all()


def test_baselines_say_what_they_cannot_do(photos):
    with pytest.raises(ValueError, match=r"capability Translates.* It has Samples\."):
        fit(photos, "stylegan2_ada", steps=1).translate(photos.observations("a"), "a", "b")
    with pytest.raises(ValueError, match=r"capability Samples.* It has Restyles, Translates\."):
        fit(photos, "stargan_v2", steps=1).sample(1, "a")


@pytest.mark.parametrize("side", [64, 256])
def test_larger_images_train(side):
    data = cs.data.Data({name: 2 * torch.rand(1, 3, side, side) - 1 for name in "ab"})
    model = fit(data, "csdi", steps=1, batch_size=2, orth_every=1, width=1)
    assert model.sample(1, "a").shape == (1, 3, side, side) and model.history.notna().orthogonality.all()


@pytest.mark.parametrize("estimator", ["exact", "forward", "paper"])
def test_each_estimator_matches_explicit_jacobians_with_the_noise_fixed(estimator):
    torch.manual_seed(0)
    g = RoutedSynthesis((1, 32, 32), code_dim=3, width=1).double()
    for layer in g.layers:
        layer.noise_strength.data.fill_(0.3)
    content, style = torch.randn(2, 1, 3, dtype=torch.float64)
    columns = [  # by two backward passes each, which no estimator uses
        torch.autograd.functional.jvp(g, (content, style), unit[None].chunk(2, 1), create_graph=True)[1]
        for unit in torch.eye(6, dtype=torch.float64)
    ]
    j_c, j_s = torch.cat(columns).flatten(1).T.chunk(2, 1)
    if estimator == "paper":  # Eq. 15 is Eq. 14 of the Jacobians as its probes see them
        probes = torch.randn(3, 1024, generator=torch.Generator().manual_seed(0)).double()
        j_c, j_s = probes @ j_c, probes @ j_s
    expected = (j_s.T @ j_c).square().sum() / (j_c.square().sum() * j_s.square().sum())
    found = orthogonality(g, content, style, estimator, 3, eps=0, rng=torch.Generator().manual_seed(0))
    torch.testing.assert_close(found, expected)
    weights = [layer.weight for layer in g.layers]
    torch.testing.assert_close(*(torch.autograd.grad(value, weights) for value in (found, expected)))
