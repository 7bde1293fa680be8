"""Properties of the orthogonality penalty, on generators that we did not design for it."""

import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from torch import nn
from torch.testing import assert_close

from csdi_nb.csdi.gan.backbones.dcgan import DcganGenerator
from csdi_nb.csdi.gan.backbones.palette import PaletteGenerator
from csdi_nb.jacobian import orthogonality

ESTIMATORS = ["exact", "paper", "forward"]
estimators, probes, scales = st.sampled_from(ESTIMATORS), st.integers(1, 5), st.floats(1e-3, 1e3)


def seeded(seed=0):
    return torch.Generator().manual_seed(seed)


def normal(*shape, seed=0):
    return torch.randn(shape, generator=seeded(seed), dtype=torch.float64)


@st.composite
def problems(draw):
    """A random nonlinear generator, with codes for it."""
    n, d_c, d_s, d = (draw(st.integers(1, 5)) for _ in range(4))
    seed = draw(st.integers(0, 10_000))
    first, second = normal(d_c + d_s, 6, seed=seed) / 2, normal(6, d, seed=seed + 1)

    def g(c, s):
        return (torch.cat([c, s], 1) @ first).tanh() @ second

    return g, normal(n, d_c, seed=seed + 2), normal(n, d_s, seed=seed + 3)


@given(problems(), estimators, probes)
def test_every_draw_is_between_zero_and_one(problem, estimator, k):
    assert 0 <= orthogonality(*problem, estimator, k, eps=0, rng=seeded()) <= 1 + 1e-12


@given(problems(), estimators, probes, scales, scales, scales)
def test_rescaling_either_code_or_the_output_changes_nothing(problem, estimator, k, a, b, gain):
    g, c, s = problem
    rescaled = orthogonality(lambda c, s: gain * g(a * c, b * s), c / a, s / b, estimator, k, 0, seeded())
    assert_close(rescaled, orthogonality(g, c, s, estimator, k, 0, seeded()))


@given(problems(), st.sampled_from(["exact", "forward"]), probes)
def test_disjoint_outputs_read_zero_even_when_rotated(problem, estimator, k):
    g, c, s = problem
    rotation = torch.linalg.qr(normal(*[2 * g(c, s).shape[1]] * 2)).Q

    def apart(c, s):
        return torch.cat([g(c, 0 * s), g(0 * c, s)], 1) @ rotation

    assert orthogonality(apart, c, s, estimator, k, rng=seeded()) < 1e-20


@given(problems())
def test_enough_forward_probes_are_exact(problem):
    assert_close(orthogonality(*problem, "forward", 5, rng=seeded()), orthogonality(*problem, "exact"))


@pytest.mark.parametrize("backbone", [DcganGenerator, PaletteGenerator])
def test_image_generators_match_explicit_jacobians_in_value_and_gradient(backbone):
    torch.manual_seed(0)
    g, content, style = (
        backbone((2, 16, 16), 3, 2, width=1).double().eval(),
        normal(2, 3),
        normal(2, 2, seed=1),
    )
    values = []
    for c, s in zip(content, style, strict=True):
        # By double backward: a route that shares nothing with forward mode.
        by_code = [
            torch.autograd.functional.jvp(g, (c[None], s[None]), e[None].split([3, 2], 1), create_graph=True)[
                1
            ]
            for e in torch.eye(5).double()
        ]
        j_c, j_s = torch.cat(by_code).flatten(1).T.split([3, 2], 1)
        values.append((j_s.T @ j_c).square().sum() / (j_c.square().sum() * j_s.square().sum()))

    def with_gradient(value):
        return value, torch.autograd.grad(value, list(g.parameters()), materialize_grads=True)

    reference = with_gradient(torch.stack(values).mean())
    for estimator in ("exact", "forward"):
        assert_close(with_gradient(orthogonality(g, content, style, estimator, probes=3, eps=0)), reference)


@pytest.mark.parametrize("estimator", ESTIMATORS)
class TestEachEstimator:
    def test_gradients_match_finite_differences(self, estimator):
        def value(weight, c, s):
            return orthogonality(
                lambda c, s: (torch.cat([c, s], 1) @ weight).tanh(), c, s, estimator, 2, rng=seeded()
            )

        inputs = normal(6, 4), normal(2, 3, seed=1), normal(2, 3, seed=2)
        assert torch.autograd.gradcheck(value, [x.requires_grad_() for x in inputs])

    @pytest.mark.parametrize("eps", [0, 1e-8])
    @pytest.mark.parametrize("style_part", [lambda s: 0 * s, lambda s: 0], ids=["zero", "unused"])
    def test_a_dead_style_gives_zero_and_finite_gradients(self, estimator, eps, style_part):
        weight = normal(3, 3).requires_grad_()
        value = orthogonality(
            lambda c, s: c @ weight + style_part(s), normal(2, 3), normal(2, 3), estimator, eps=eps
        )
        assert value == 0 and torch.autograd.grad(value, weight)[0].isfinite().all()

    def test_derivatives_are_partial_when_style_is_computed_from_content(self, estimator):
        def value(c, s):
            return orthogonality(lambda c, s: torch.cat([c, s], 1), c, s, estimator, rng=seeded())

        content = normal(4, 2).requires_grad_()
        assert_close(value(content, 2 * content), value(content.detach(), 2 * content.detach()))

    @pytest.mark.parametrize(
        "mix",
        [
            nn.BatchNorm1d(3).double(),
            lambda x: x - x.mean(0),
            lambda x: x.cumsum(0),
            lambda x: x + 1e-6 * x.flip(0),
        ],
        ids=["batchnorm", "centring", "causal", "faint"],
    )
    def test_coupled_samples_are_refused(self, estimator, mix):
        with pytest.raises(ValueError, match="couples the samples"):
            orthogonality(lambda c, s: mix(c + s), normal(4, 3), normal(4, 3, seed=1), estimator)

    def test_fresh_noise_is_refused(self, estimator):
        with pytest.raises(ValueError, match="Hold its noise fixed"):
            orthogonality(lambda c, s: c * torch.randn_like(c) + s, normal(4, 3), normal(4, 3), estimator)

    def test_codes_may_be_maps_and_no_grad_may_be_on(self, estimator):
        def g(c, s):
            return (c.flatten(1) + s.flatten(1)).tanh()

        c, s = normal(2, 2, 3), normal(2, 6, 1, seed=1)
        with torch.no_grad():
            value = orthogonality(g, c, s, estimator, rng=seeded())
        assert_close(value, orthogonality(g, c.flatten(1), s.flatten(1), estimator, rng=seeded()).detach())

    def test_half_precision_does_not_overflow(self, estimator):
        code = torch.ones(2, 1, dtype=torch.float16)
        assert_close(orthogonality(lambda c, s: 300 * (c + s), code, code, estimator), torch.tensor(1.0))

    def test_an_explicit_generator_leaves_the_global_one_alone(self, estimator):
        state = torch.get_rng_state()
        orthogonality(torch.mul, normal(2, 3), normal(2, 3), estimator, rng=seeded())
        assert torch.equal(state, torch.get_rng_state())
