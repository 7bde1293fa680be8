"""`fit` trains a network that we did not write, and `load` opens it."""

from functools import partial

import pytest
import torch
from test_training import assert_same_run, fit
from torch import nn
from torch.testing import assert_close
from torch.utils.checkpoint import checkpoint
from zoo import Plain

import csdi_nb as cs


class Awkward(nn.Module):
    """Dropout, noise, attention, checkpointing, frozen and unused parts, and a view of a convolution."""

    def __init__(self, shape, content_dim, style_dim):
        super().__init__()
        self.shape, self.first = shape, nn.LazyLinear(64)
        self.attention = nn.TransformerEncoderLayer(8, 2, 8, batch_first=True)
        self.convolution, self.unused = nn.utils.weight_norm(nn.Conv2d(4, 4, 3, padding=1)), nn.Linear(1, 1)
        self.frozen, self.live = nn.BatchNorm2d(4).eval().requires_grad_(False), nn.BatchNorm2d(4)
        self.last = nn.Linear(64, torch.Size(shape).numel())

    def forward(self, content, style):
        x = self.first(torch.cat([content, style], 1)).view(-1, 8, 8)
        x = checkpoint(self.attention, x, use_reentrant=True).reshape(-1, 4, 4, 4)
        x = self.live(self.frozen(self.convolution(x + 0.1 * torch.randn_like(x))))
        return self.last(x.view(len(x), -1)).tanh().view(-1, *self.shape)


@pytest.fixture(scope="module")
def table():
    return cs.data.synthetic(domains=2, n=60)


@pytest.mark.filterwarnings("ignore:.*weight_norm", "ignore:None of the inputs")
@pytest.mark.parametrize("kind", ["table", "pictures"])
def test_it_trains_resumes_exactly_loads_and_is_scored(kind, request, tmp_path):
    data, state = request.getfixturevalue(kind), torch.get_rng_state()
    whole = fit(data, method="csdi", preset="smoke", generator=Awkward, run=tmp_path / "whole", steps=5)
    fit(data, method="csdi", preset="smoke", generator=Awkward, steps=2).save(tmp_path / "parts")
    fit(data, run=tmp_path / "parts", generator=Awkward, steps=5)
    assert_same_run(tmp_path / "whole", tmp_path / "parts")
    assert torch.equal(state, torch.get_rng_state()) and whole.history.orthogonality.notna().any()

    model = cs.load(tmp_path / "parts", generator=Awkward)
    network, codes = model.decoder.network, model.sample_codes(3, data.domains[0])
    assert_close(model.outputs(*codes), whole.outputs(*codes))
    assert not network.frozen.running_mean.any() and network.live.running_mean.any()
    assert "orthogonality" in set(cs.evaluate(model, data, n=2, invert=False).metric)


def test_a_module_is_copied_and_starts_from_its_weights(table):
    network = Plain(table.shape, 3, 1)
    before = network.layers[0].weight.clone()
    model = fit(table, preset="smoke", generator=network, content_dim=3, style_dim=1, steps=1)
    assert torch.equal(network.layers[0].weight, before)
    assert 0 < (model.decoder.network.layers[0].weight - before).abs().max() < 0.01


def test_a_missing_or_other_generator_is_named(table, tmp_path):
    fit(table, preset="smoke", generator=Plain, run=tmp_path / "own", steps=1)
    fit(table, preset="smoke", run=tmp_path / "ours", steps=1)
    for opens in (cs.load, lambda run, **given: fit(table, run=run, steps=2, **given)):
        with pytest.raises(ValueError, match="Pass generator=Plain"):
            opens(tmp_path / "own")
        with pytest.raises(ValueError, match="not the Plain that the run trained"):
            opens(tmp_path / "own", generator=partial(Plain, hidden=3))
        with pytest.raises(ValueError, match="one of our networks"):
            opens(tmp_path / "ours", generator=Plain)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"generator": Plain((12,), 5, 5)}, "content_dim and style_dim its own"),
        ({"generator": partial(Plain, shape=(3,))}, r"shape \(2, 12\), not \(2, 3\)"),
        ({"generator": "Plain"}, "must be a module"),
        ({"generator": Plain, "method": "aligner"}, "generator is for csdi"),
    ],
)
def test_a_mistake_is_refused_before_anything_is_written(table, tmp_path, arguments, message):
    with pytest.raises((TypeError, ValueError), match=message):
        fit(table, preset="smoke", run=tmp_path / "run", **arguments)
    assert not any(tmp_path.iterdir())
