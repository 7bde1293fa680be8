"""A wrapped model, or one of an added method, is scored, drawn and compared as ours are."""

from contextlib import chdir
from itertools import product
from unittest.mock import patch

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
import torch
from test_training import fit
from torch import nn
from zoo import Plain

import csdi_nb as cs
from csdi_nb.csdi.gan.model import ContentStyleModel
from csdi_nb.csdi.gan.training import ContentStyleGan
from csdi_nb.engine.train.phases import TrainSettings
from csdi_nb.engine.train.registry import default_settings, registry
from csdi_nb.engine.train.spec import MethodSpec, fixed_presets


@pytest.fixture(scope="module")
def table():
    return cs.data.synthetic(domains=2, n=60)


def values(scores):
    return scores.set_index(["metric", "domain"]).value


def served(model, data):
    """The scores, once the report and each plot that the model allows have been made."""
    scores = cs.evaluate(model, data, n=10)
    assert np.isfinite(scores.value).all() and str(cs.report(scores))
    plots = {
        "Samples": lambda: cs.plots.grid(model, 2, 2),
        "Translates": lambda: cs.plots.translations(model, data, 2, 2),
    }
    for capability, plot in plots.items():
        if capability in model.capabilities:
            assert all(ax.has_data() for ax in plot().axes)
        else:
            with pytest.raises(ValueError, match=f"needs the capability {capability}"):
                plot()
    plt.close("all")
    return scores


def test_a_models_own_functions_score_as_it_does(table):
    model = fit(table, preset="smoke", steps=2)
    same = cs.wrap(model.decode, sample_codes=model.sample_codes, encode=model.encode, domains=model.domains)
    ours, theirs = cs.evaluate(model, table, n=10), served(same, table)
    assert set(ours.metric) - set(theirs.metric) == {"orthogonality", "smallest_angle", "style_leakage"}
    assert "differentiate" in theirs.attrs["skipped"]["orthogonality"]
    np.testing.assert_allclose(values(theirs), values(ours)[values(theirs).index], rtol=1e-3, atol=1e-4)


@pytest.mark.parametrize(("kind", "samples", "encodes"), [*product(["table", "data"], [0, 1], [0, 1])][1:])
def test_plain_functions_get_what_they_allow(kind, samples, encodes, request):
    data = request.getfixturevalue(kind)
    torch.manual_seed(0)
    size = torch.Size(data.shape).numel()
    net = nn.Sequential(nn.Linear(6, size), nn.BatchNorm1d(size), nn.Dropout(), nn.Tanh()).double()
    reader = nn.Linear(size, 6).double()

    class Decoder(nn.Module):  # in training mode and float64, with a map for content
        def forward(self, content, style):
            assert content.shape[1:] == (2, 2)
            return self.net(torch.cat([content.flatten(1), style], 1)).view(-1, *data.shape)

    def split(z):
        return z[:, :4].reshape(-1, 2, 2), z[:, 4:]

    def encode(x, domain):
        return split(reader(torch.tensor(np.asarray(x)).double().flatten(1)))

    decoder = Decoder()
    decoder.net = net
    functions = {"sample_codes": lambda n, domain: split(torch.randn(n, 6).double())} if samples else {}
    model = cs.wrap(decoder, **functions, encode=encode if encodes else None, domains=data.domains)
    if not (samples or encodes):
        with pytest.raises(ValueError, match="No score applies"):
            cs.evaluate(model, data)
        return
    metrics = set(served(model, data).metric)
    assert ("orthogonality" in metrics, "reconstruction_mse" in metrics) == (samples, encodes)
    assert net.training and not net[1].running_mean.any()


def test_a_wrapped_model_translates_a_table_in_its_units(plants):
    data = cs.data.table(plants, "site", features=["height", "mass"])

    def encode(x, domain):
        return x[["mass"]].to_numpy(), x[["height"]].to_numpy() - 1e6

    model = cs.wrap(lambda c, s: torch.cat([s + 1e6, c], 1), encode=encode, data=data)
    x, reference = plants[plants.site == "a"], plants[plants.site == "b"][:1]
    y = model.translate(x, "a", "b", style_from=reference)
    assert y.index.equals(x.index) and y.name.equals(x.name) and set(y.site) == {"b"}
    np.testing.assert_allclose(y.height, reference.height.item(), atol=0.01)
    np.testing.assert_allclose(y.mass, x.mass, atol=1e-10)


def test_decoding_needs_no_data():
    content, style = torch.rand(3, 2), torch.rand(1, 2)
    np.testing.assert_allclose(cs.wrap(torch.add, domains=["a"]).decode(content, style), content + style)


def test_mistakes_in_wrapping_are_named(data):
    def codes(n, domain):
        return torch.randn(2, n, 3).unbind()

    def sigmoid(c, s):
        return (4 * c + s).sigmoid()[..., None, None].expand(-1, -1, 16, 16)

    for action, message in {
        lambda: cs.evaluate(sigmoid, data): "cs.wrap",
        lambda: cs.plots.grid(sigmoid): "cs.wrap",
        lambda: cs.wrap(sigmoid): "needs domains",
        lambda: cs.wrap(sigmoid, sample_codes=lambda n: n, data=data): r"\(n, domain\)",
        lambda: cs.wrap(sigmoid, sample_codes=lambda n, domain: codes(2, domain), data=data): "with 8 rows",
        lambda: cs.wrap(sigmoid, sample_codes=codes, data=data): r"\[0, 1\]",
        lambda: cs.wrap(torch.add, sample_codes=codes, data=data): "What decode returns",
        lambda: cs.evaluate(cs.wrap(sigmoid, sample_codes=codes, domains=["x"]), data): "has the domains x",
        lambda: cs.plots.history(cs.wrap(sigmoid, data=data)): "no history",
    }.items():
        with pytest.raises((TypeError, ValueError), match=message):
            action()


def test_an_added_method_with_codes_needs_none_of_the_gans_settings(table, monkeypatch):
    settings = TrainSettings(steps=1, batch_size=8, checkpoint_every=1, average_half_life=0)
    inner = default_settings("csdi", "smoke", table)
    spec = MethodSpec(
        name="added",
        kinds=("table",),
        settings=TrainSettings,
        preset=fixed_presets(quick=settings),
        build=lambda _, shape, domains: ContentStyleGan(inner, shape, domains),
        model=ContentStyleModel,
    )
    monkeypatch.setitem(registry(), "added", spec)
    assert {"orthogonality", "reconstruction_mse"} <= set(
        served(fit(table, method="added", preset="quick"), table).metric
    )


class TestCompare:
    @pytest.fixture
    def compare(self, table, tmp_path):
        def call(methods, seeds=(0, 1), **options):
            usual = {"preset": "smoke", "settings": {"steps": 2}, "progress": False, "invert": False, "n": 4}
            return cs.compare(methods, table, seeds, **usual | options)

        with chdir(tmp_path):
            yield call

    def test_every_kind_of_entry_and_every_seed(self, compare, table):
        truth = cs.wrap(
            table.truth.generator, sample_codes=lambda n, _: torch.randn(2, n, 2).unbind(), data=table
        )
        methods = ["bi_gan", {"method": "csdi", "orth_weight": 3}, {"generator": Plain}, truth]
        scores = compare(methods)
        labels = ["bi_gan", "csdi, orth_weight=3", "generator=Plain", "wrapped"]
        assert isinstance(scores, pd.DataFrame) and [*scores.method.unique()] == labels
        summary = scores.summary()
        assert summary.orthogonality.seeds.tolist() == [2, 2, 2, 1]
        by_seed = scores[scores.method == "bi_gan"].groupby("seed").value.mean()
        assert summary.orthogonality.loc["bi_gan"].tolist() == pytest.approx(
            [by_seed.mean(), by_seed.std(), 2]
        )
        assert str(summary).count("\n") == 5 and r"orth\_weight" in summary.to_latex()

        with patch("csdi_nb.engine.fitting.train", side_effect=InterruptedError):
            pd.testing.assert_frame_equal(compare(methods), scores)
            with pytest.raises(InterruptedError):
                compare(methods, seeds=[0, 1, 2])

    def test_an_edited_generator_is_trained_again(self, compare, monkeypatch):
        before = compare([{"generator": Plain}], [0])
        monkeypatch.setattr(Plain, "forward", lambda self, c, s: self.layers(torch.cat([c, s.sin()], 1)))
        assert not compare([{"generator": Plain}], [0]).protocol.equals(before.protocol)

    @pytest.mark.parametrize(
        ("methods", "options", "message"),
        [
            (["csdi", "bi_gann"], {}, "Did you mean 'bi_gan'"),
            (["csdi", {"orth_weight": -1}], {}, "at least 0"),
            (["csdi", "csdi"], {}, "one label"),
            (["csdi", nn.Bilinear(2, 2, 12)], {}, "from fit or wrap"),
            (["csdi"], {"settings": {"step": 1}}, "Did you mean 'steps'"),
            (["csdi"], {"label": "x"}, "Did you mean 'labels'"),
            (["csdi"], {"n": 0}, "n must be at least 1"),
            ([], {}, "at least one method"),
        ],
    )
    def test_a_mistake_is_refused_before_any_training(self, compare, tmp_path, methods, options, message):
        with pytest.raises((TypeError, ValueError), match=message):
            compare(methods, **options)
        assert not any(tmp_path.iterdir())
