"""Layers that generators really have. Each maps a batch of shape (N, 4, 4, 4) to 64 numbers a sample."""

import warnings

import numpy as np
import torch
from torch import nn
from torch.autograd.function import once_differentiable
from torch.nn import functional as F
from torch.nn.utils.parametrizations import spectral_norm, weight_norm
from torch.utils.checkpoint import checkpoint
from torchvision.ops import deform_conv2d


class Through(nn.Module):
    """`step(x, *layers)`, as a module."""

    def __init__(self, step, *layers):
        super().__init__()
        self.step, self.layers = step, nn.ModuleList(layers)

    def forward(self, x):
        return self.step(x, *self.layers)


class Generator(nn.Module):
    def __init__(self, layer):
        super().__init__()
        self.first, self.layer, self.last = nn.Linear(5, 64), layer, nn.Linear(64, 12)

    def forward(self, content, style):
        x = self.first(torch.cat([content, style], 1)).view(-1, 4, 4, 4)
        return self.last(self.layer(x).flatten(1).tanh())


class Plain(nn.Module):
    """A generator for `fit`. A stored run was trained with it."""

    def __init__(self, shape, content_dim, style_dim, hidden=8):
        super().__init__()
        self.layers = nn.Sequential(
            nn.Linear(content_dim + style_dim, hidden),
            nn.LayerNorm(hidden),
            nn.Tanh(),
            nn.Linear(hidden, *shape),
        )

    def forward(self, content, style):
        return self.layers(torch.cat([content, style], 1))


class SavesItsSlope(torch.autograd.Function):
    """Reverse mode passes through it twice with no error, and is wrong. So does forward mode."""

    generate_vmap_rule = True

    @staticmethod
    def forward(x):
        return x.sin()

    @staticmethod
    def setup_context(ctx, inputs, output):
        ctx.slope = inputs[0].detach().cos()

    @staticmethod
    def backward(ctx, gradient):
        return gradient * ctx.slope

    @staticmethod
    def jvp(ctx, tangent):
        return tangent * ctx.slope


class Fused(torch.autograd.Function):
    """A bias, a gain and a bent leaky ReLU in one kernel, which autograd cannot see into."""

    @staticmethod
    def forward(ctx, x, gain, bias):
        ctx.y, ctx.gain = x.detach().numpy() + bias.detach().numpy(), gain
        return torch.from_numpy(gain * (np.maximum(ctx.y, 0.2 * ctx.y) + np.sin(ctx.y)))

    @staticmethod
    @once_differentiable
    def backward(ctx, gradient):
        by_x = gradient * torch.from_numpy(ctx.gain * (np.where(ctx.y > 0, 1, 0.2) + np.cos(ctx.y))).to(
            gradient
        )
        return by_x, None, by_x.sum((0, 1, 2))


class Softmax(torch.autograd.Function):
    """Not elementwise, and its backward pass fails if gradients are on."""

    @staticmethod
    def forward(ctx, x):
        ctx.save_for_backward(y := x.softmax(-1))
        return y

    @staticmethod
    def backward(ctx, gradient):
        y, v = ctx.saved_tensors[0].numpy(), gradient.numpy()
        return torch.from_numpy(y * (v - (y * v).sum(-1, keepdims=True)))


fused = Fused.apply  # bound early, as libraries do


def tokens(x):
    return x.flatten(2).mT


def conv():
    return nn.Conv2d(4, 4, 3, padding=1)


def block():
    return nn.Sequential(conv(), nn.LayerNorm(4), nn.SiLU())


def adaptive_norm(x):
    gain, shift = x[:, :, 0, :2].flatten(0, 1).T
    return F.batch_norm(x.reshape(1, -1, 4, 4), None, None, 1 + gain, shift, True).view_as(x)


def warped(x):
    return F.grid_sample(x, x[:, :2].permute(0, 2, 3, 1).tanh(), align_corners=False)


def written_in_place(x):
    y = torch.zeros(x.shape, dtype=x.dtype)
    y[:, :2], y[:, 2:] = x[:, 2:].sin(), x[:, :2]
    return y


@torch.library.custom_op("zoo::sine", mutates_args=())
def registered_sine(x: torch.Tensor) -> torch.Tensor:
    return torch.from_numpy(np.sin(x.detach().numpy()))


registered_sine.register_autograd(
    lambda ctx, gradient: gradient * ctx.slope, setup_context=SavesItsSlope.setup_context
)


def scripted():
    with warnings.catch_warnings(action="ignore"):
        return torch.jit.script(block())


ZOO = {
    "LayerNorm": lambda: nn.LayerNorm([4, 4]),
    "torch.layer_norm": lambda: Through(lambda x: torch.layer_norm(x, [4])),
    "InstanceNorm": lambda: nn.InstanceNorm2d(4, affine=True),
    "AdaIN by batch_norm": lambda: Through(adaptive_norm),
    "other norms": lambda: nn.Sequential(
        nn.GroupNorm(2, 4), nn.RMSNorm(4), nn.BatchNorm2d(4), nn.LocalResponseNorm(2)
    ),
    "normed weights": lambda: nn.Sequential(weight_norm(conv()), nn.Tanh(), spectral_norm(conv())),
    "activations": lambda: nn.Sequential(
        nn.GELU(), nn.Mish(), nn.PReLU(), nn.Hardswish(), nn.ELU(inplace=True)
    ),
    "Hardsigmoid": lambda: nn.Sequential(nn.Hardsigmoid(), conv(), nn.Hardsigmoid(inplace=True)),
    "resampling": lambda: nn.Sequential(
        nn.Upsample(scale_factor=2, mode="bicubic"),
        nn.MaxPool2d(2),
        nn.PixelShuffle(2),
        nn.ConvTranspose2d(1, 4, 3, 2, 1, output_padding=1),
        nn.AdaptiveAvgPool2d(4),
    ),
    "attention": lambda: Through(
        lambda x: F.scaled_dot_product_attention(x, x.sin(), x.cos(), is_causal=True)
    ),
    "transformer": lambda: Through(
        lambda x, layer: layer(tokens(x)),
        nn.TransformerEncoderLayer(4, 2, 8, activation="gelu", batch_first=True),
    ),
    "recurrent": lambda: Through(
        lambda x, a, b: b(a(x.view(-1, 4, 16))[0])[0],
        *(kind(16, 16, batch_first=True) for kind in (nn.LSTM, nn.GRU)),
    ),
    "checkpoint": lambda: Through(lambda x, f: checkpoint(f, x, use_reentrant=False), block()),
    "reentrant checkpoint": lambda: Through(lambda x, f: checkpoint(f, x, use_reentrant=True), block()),
    "channels-last": lambda: Through(
        lambda x, f: f(x.contiguous(memory_format=torch.channels_last)),
        nn.Sequential(conv(), nn.GroupNorm(2, 4)),
    ),
    "grid_sample": lambda: Through(warped),
    "cdist": lambda: Through(lambda x: torch.cdist(x, x.sin() + 1)),
    "pdist": lambda: Through(lambda x: torch.stack([F.pad(F.pdist(y.view(8, 8)), (0, 36)) for y in x])),
    "deform_conv2d": lambda: Through(
        lambda x, f: deform_conv2d(x, x[:, :2].tanh(), f.weight, f.bias), nn.Conv2d(4, 4, 1)
    ),
    "solve": lambda: Through(
        lambda x: torch.linalg.solve(y := x / 4 + torch.eye(4), x) * y.det()[..., None, None]
    ),
    "Fourier": lambda: Through(lambda x: torch.fft.irfft2(torch.fft.rfft2(x).square()) / 4),
    "in place": lambda: Through(written_in_place),
    "reads a value": lambda: Through(lambda x: x.sin() if x.abs().max().item() < 100 else x),
    "saves its slope": lambda: Through(SavesItsSlope.apply),
    "fused kernel": lambda: Through(lambda x, f: fused(x, 1.4, f.bias).relu_(), nn.Linear(4, 4)),
    "NumPy": lambda: Through(lambda x: x + Softmax.apply(x).roll(1, 1)),
    "registered operation": lambda: Through(registered_sine),
    "compiled": lambda: torch.compile(block(), backend="aot_eager"),
    "TorchScript": scripted,
}
