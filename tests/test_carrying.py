"""`carry` undoes a leak of content into style, whatever the generator around it."""

import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from test_any_network import problem
from torch.testing import assert_close
from zoo import ZOO

from csdi_nb.jacobian import carry, loop_gap


def codes(count, seed=0, n=5):
    return torch.randn(count, n, 2, generator=torch.Generator().manual_seed(seed), dtype=torch.float64)


def orthogonal(c, s):
    return torch.cat([c.sin(), c, s, s.tanh()], 1)


def leak(c):
    return c.flip(1).sin() + c / 2


@settings(max_examples=6)
@given(st.integers(0, 999), st.floats(-1, 1), st.floats(-3, 3))
def test_the_answer_depends_on_no_unit(seed, log_ratio, log_gain):
    (style, start, end), units = codes(3, seed), torch.tensor([10**log_ratio, 10**-log_ratio])
    found = carry(lambda c, s: 10**log_gain * orthogonal(c, s / units + leak(c)), style * units, start, end)
    assert_close(found / units, style + leak(start) - leak(end), atol=2e-3, rtol=0)


@pytest.mark.parametrize("layer", ["transformer", "saves its slope"])
def test_two_labellings_of_one_generator_agree(layer):
    g, start, style = problem(ZOO[layer])
    end = start + 0.2

    def shift(c):
        return leak(c[:, :2])

    leaky = carry(lambda c, s: g(c, s + shift(c)), style - shift(start), start, end)
    assert_close(leaky + shift(end), carry(g, style, start, end), atol=1e-3, rtol=0)


def test_labels_maps_single_rows_and_inference_mode():
    style, start, end, gains = codes(4).float()
    with torch.inference_mode():
        found = carry(
            lambda c, s: orthogonal(c[..., 0], s[:, 0] + gains * leak(c[..., 0])),
            style[:, None] + 0,
            start[..., None] + 0,
            end[:1, :, None] + 0,
        )
    assert_close(found[:, 0], style + gains * (leak(start) - leak(end[:1])), atol=2e-3, rtol=0)


def test_a_dead_or_repeated_direction_of_style_stays_still():
    style, start, end = codes(3)
    found = carry(lambda c, s: orthogonal(c, s[:, :1] + leak(c)[:, :1]), style, start, end)
    assert torch.equal(found[:, 1], style[:, 1])
    assert torch.equal(carry(lambda c, s: c + 0 * s, style, start, end), style)
    found = carry(lambda c, s: orthogonal(c, s.sum(1, True) + leak(c)[:, :1]), style, start, end)
    assert_close(found - style, (leak(start) - leak(end))[:, :1].expand(-1, 2) / 2, atol=2e-3, rtol=0)


def test_a_growing_shape_keeps_its_brightness():
    """A disc whose content is its radius. The style's code leaks it, and its true brightness is 1."""
    axis = torch.linspace(-1, 1, 32)
    distance = (axis.square() + axis.square()[:, None]).sqrt()

    def disc(c, s):
        return (60 * (c[..., None, None] - distance)).sigmoid() * (s + c)[..., None, None]

    start, end = torch.tensor([[0.3]]), torch.tensor([[0.6]])
    assert abs(carry(disc, 1 - start, start, end) + end - 1) < 0.05
    assert carry(disc, 1 - start, start, end, robust=False) + end < 0.6


def test_bad_input_is_refused():
    style, start, end = codes(3)
    for action, message in {
        lambda: carry(orthogonal, style[:2], start, end): "2 rows and start has 5",
        lambda: carry(orthogonal, style, start, end, tolerance=0): "tolerance",
        lambda: carry(lambda c, s: c + s - s.mean(0), style, start, end): "couples",
        lambda: carry(lambda c, s: c.sqrt() + s, style, start.abs(), -end.abs()): "not finite",
        lambda: loop_gap(orthogonal, style, start, end, end[:, :1]): "one shape",
    }.items():
        with pytest.raises(ValueError, match=message):
            action()
