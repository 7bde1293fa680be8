"""On networks that we did not write, each penalty's value and gradient are those of central differences."""

import re
from copy import deepcopy
from functools import partial

import pytest
import torch
from torch import nn
from torch.testing import assert_close
from zoo import ZOO, Generator, SavesItsSlope, Through

from csdi_nb.jacobian import diagnose, imitation, orthogonality

PENALTIES = {name: partial(orthogonality, estimator=name) for name in ("forward", "exact", "paper")}
PENALTIES["imitation"] = imitation


def problem(layer, dtype=torch.float64):
    torch.manual_seed(0)
    g = Generator(layer()).to(dtype).eval()
    return g, torch.randn(3, 3).to(dtype), torch.randn(3, 2).to(dtype)


def value_of(penalty, g, content, style, check=False):
    return PENALTIES[penalty](g, content, style, rng=torch.Generator().manual_seed(0), check=check)


def gradient_of(penalty, g, *codes, check=False):
    parts = torch.autograd.grad(
        value_of(penalty, g, *codes, check), [*g.parameters()], materialize_grads=True
    )
    return torch.cat([part.flatten() for part in parts])


@torch.no_grad()
def linearised(g, content, style):
    """A linear generator with the Jacobians of `g`, which come from its values alone."""
    z, h = torch.cat([content, style], 1), 1e-6
    columns = [g(*(z + e).split([3, 2], 1)) - g(*(z - e).split([3, 2], 1)) for e in h * torch.eye(5).double()]
    return lambda c, s: (torch.stack(columns, 2) @ torch.cat([c, s], 1)[..., None])[..., 0] / (2 * h)


@pytest.mark.filterwarnings("ignore:None of the inputs", "ignore:There is a performance drop")
@pytest.mark.parametrize("penalty", PENALTIES)
@pytest.mark.parametrize("layer", ZOO)
def test_value_and_gradient_are_right_with_no_setting(layer, penalty):
    g, *codes = problem(ZOO[layer])
    codes = [code.requires_grad_() for code in codes]
    value = value_of(penalty, g, *codes, check=True)
    assert_close(value, value_of(penalty, linearised(g, *codes), *codes), rtol=1e-5, atol=0)

    value.backward()
    for tensors in ([*g.first.parameters()], [*g.layer.parameters(), *g.last.parameters()], codes):
        moves = [(x, torch.randn_like(x)) for x in tensors if x.grad is not None]
        ends = []
        for step in (1e-6, -2e-6, 1e-6):
            for x, move in moves:
                x.data += step * move
            ends += [value_of(penalty, g, *codes).item()] if len(ends) < 2 else []
        found, size = sum((x.grad * move).sum() for x, move in moves), sum(x.grad.norm() for x, _ in moves)
        assert abs(found - (ends[0] - ends[1]) / 2e-6) < 1e-4 * size


@pytest.mark.parametrize("penalty", ["forward", "paper"])
@pytest.mark.parametrize("layer", ZOO)
def test_float32_takes_other_kernels_and_agrees(layer, penalty):
    single, double = (
        gradient_of(penalty, *problem(ZOO[layer], d), check=True) for d in (torch.float32, torch.float64)
    )
    assert (single - double).norm() < 2e-3 * double.norm()


@pytest.mark.parametrize("penalty", PENALTIES)
def test_kinks_around_an_opaque_operation_add_no_noise(penalty):
    def wide(sine):
        return nn.Sequential(nn.Conv2d(4, 256, 1), nn.ReLU(), Through(sine), nn.Conv2d(256, 4, 1))

    opaque, plain = (
        gradient_of(penalty, *problem(partial(wide, sine), torch.float32), check=True)
        for sine in (SavesItsSlope.apply, torch.sin)
    )
    assert (opaque - plain).norm() < 1e-4 * plain.norm()


@pytest.mark.parametrize("penalty", PENALTIES)
@pytest.mark.parametrize("dtype", [torch.float32, torch.float64])
def test_the_check_catches_a_wrong_formula(penalty, dtype, monkeypatch):
    monkeypatch.setattr(SavesItsSlope, "twice_differentiable", True, raising=False)
    monkeypatch.setattr("csdi_nb.jacobian.products.is_doubtful", lambda node: False)
    with pytest.raises(ValueError, match="finite difference"):
        value_of(penalty, *problem(ZOO["saves its slope"], dtype), check=True)


@pytest.mark.parametrize("width", [2, 16, 512])
@pytest.mark.parametrize("dtype", [torch.bfloat16, torch.float32, torch.float64])
def test_the_check_takes_no_kink_and_no_rounding_for_a_fault(width, dtype):
    for seed in range(12):
        torch.manual_seed(seed)
        net = nn.Sequential(nn.Linear(2, width, bias=seed % 2), nn.ReLU(), nn.Linear(width, 4), nn.Tanh()).to(
            dtype
        )
        codes = torch.randn(2, 1 + seed % 3, 1).to(dtype) * [0, 1e-3, 1, 100][seed // 3]
        assert 0 <= orthogonality(lambda c, s, net=net: net(torch.cat([c, s], 1)), *codes) <= 1.01


@pytest.mark.parametrize("penalty", PENALTIES)
def test_a_generators_own_error_reaches_the_caller(penalty):
    g, content, style = problem(nn.Tanh)
    with pytest.raises(RuntimeError, match="shapes cannot be multiplied"):
        value_of(penalty, g, content[:, :2], style)


@pytest.mark.parametrize("penalty", PENALTIES)
@pytest.mark.parametrize("inside", [False, True])
def test_codes_from_autocast_are_read_in_float32(penalty, inside):
    (g, content, style), encoder = problem(ZOO["transformer"], torch.float32), nn.Linear(5, 5)
    with torch.autocast("cpu", torch.bfloat16):
        codes = encoder(torch.cat([content, style], 1)).split([3, 2], 1)
    with torch.autocast("cpu", torch.bfloat16, enabled=inside):
        value = value_of(penalty, g, *codes, check=True)
    assert value == value_of(penalty, g, *(code.float() for code in codes))
    assert torch.autograd.grad(value, encoder.weight)[0].any()


@pytest.mark.parametrize("pick", [lambda x, n: x, lambda x, n: x[:n]], ids=["whole", "sliced"])
def test_diagnose_takes_a_generator_that_closes_over_rows(pick, monkeypatch):
    monkeypatch.setattr("csdi_nb.jacobian.rows._AT_ONCE", 100)
    monkeypatch.setattr("csdi_nb.jacobian.rows._HELD", 300)
    g, content, style, noise = problem(nn.Tanh)[0], *torch.randn(12, 17).double().split([3, 2, 12], 1)
    found = diagnose(lambda c, s: (g(c, s) + pick(noise, len(c))).tanh(), content, style)
    for k in (0, 7, 11):
        alone = diagnose(lambda c, s, k=k: (g(c, s) + noise[k]).tanh(), content[k, None], style[k, None])
        assert_close([field[k] for field in found], [field[0] for field in alone])


def test_the_documented_loop_leaves_each_layer_in_its_mode(root):
    g, content, style = problem(lambda: nn.Sequential(nn.BatchNorm2d(4), nn.BatchNorm2d(4), nn.Dropout()))
    g.train().layer[0].eval()
    before = deepcopy(g)
    page = (root / "docs/penalty.md").read_text("utf-8")
    loop = re.search(r"## In a training loop.*?```python\n(.*?)```", page, re.DOTALL)[1]
    names = {"g": g, "content": content, "style": style, "step": 0, "weight": 1, "loss": 0}
    exec(loop, names)
    assert names["loss"].requires_grad
    assert [m.training for m in g.modules()] == [m.training for m in before.modules()]
    assert_close(g.state_dict(), before.state_dict())
