"""A second device, simulated on the CPU, so that code for a GPU can be tested without one.

Like CUDA, it refuses operations that mix devices. It also records each point at which CUDA would make the
host wait. Importing this changes PyTorch for the whole process, so only `on_second_device.py` does.
"""

import sys
import traceback

import torch
from torch.utils._python_dispatch import return_and_correct_aliasing
from torch.utils.backend_registration import _setup_privateuseone_for_python_backend

_setup_privateuseone_for_python_backend("far")
torch.far.get_amp_supported_dtype = lambda: [torch.bfloat16]
DEVICE, aten, waits = torch.device("far:0"), torch.ops.aten, []
used = set()  # the operations that ran there, and the places that had float64 there
far_generators = set()  # by address, since operations get another Python object

# The host needs these results' values, sizes or error codes.
WAITING = {
    *("_local_scalar_dense", "nonzero", "masked_select", "bincount", "equal", "allclose", "histc"),
    *("_unique2", "unique_dim", "unique_consecutive", "_linalg_check_errors", "_linalg_eigh", "_linalg_svd"),
}
INDEXING = {"index", "index_put", "index_put_", "_index_put_impl_"}  # indices may be on the host


def placed(reason):
    for frame, line in traceback.walk_stack(sys._getframe()):
        if frame.f_globals.get("__name__", "").startswith("csdi_nb."):
            return f"{reason} in {frame.f_code.co_name}, line {line}"
    return reason


def wait(reason):
    waits.append(placed(reason))


def each(f, x):
    return type(x)(each(f, part) for part in x) if type(x) in (list, tuple) else f(x)


class Far(torch.Tensor):
    __torch_function__ = torch._C._disabled_torch_function_impl

    def __new__(cls, x):
        far = cls._make_wrapper_subclass(
            cls, x.shape, x.stride(), x.storage_offset(), dtype=x.dtype, device=DEVICE
        )
        far.held = x
        return far

    @classmethod
    def __torch_dispatch__(cls, op, types, args=(), kwargs=None):
        return run(op, *args, **kwargs or {})

    def tolist(self):
        return self.cpu().tolist()

    def __repr__(self):
        return f"Far({self.held})"


def is_far(x):
    return x.type == "far" if isinstance(x, torch.device) else isinstance(x, Far)


def check(op, args, kwargs):
    name = op.overloadpacket.__name__
    tensors = []
    each(lambda x: isinstance(x, torch.Tensor) and tensors.append(x), (*args, *kwargs.values()))
    used.update([op], [placed("float64") for x in tensors if is_far(x) and x.dtype == torch.float64])
    near = [x for x in tensors if not is_far(x) and x.ndim]
    if name in ("_to_copy", "copy_"):
        target = args[0] if name == "copy_" else kwargs.get("device", args[0])
        source, unhurried = tensors[-1], kwargs.get("non_blocking") or args[2:] == (True,)
        if is_far(source) != is_far(target) and (is_far(source) or not unhurried):
            wait("a copy")
    elif name in INDEXING:
        values = [x for x in args[2:3] if x.ndim]
        if not all(map(is_far, [args[0], *values])):
            raise RuntimeError(f"{op} mixes devices.")
        if near or any(x is not None and x.dtype == torch.bool for x in args[1]):
            wait("an index")
    elif near and any(map(is_far, tensors)):
        raise RuntimeError(f"{op} mixes devices.")
    elif name in WAITING or (op is aten.repeat_interleave.Tensor and kwargs.get("output_size") is None):
        wait(name)
    if kwargs.get("generator") is not None and kwargs["generator"]._cdata not in far_generators:
        raise RuntimeError(f"{op} got a generator of another device.")


def run(op, *args, **kwargs):
    check(op, args, kwargs)

    def here(x):
        return x if not is_far(x) else x.held if isinstance(x, Far) else torch.device("cpu")

    if op is aten._efficientzerotensor.default:  # it would hold no memory
        op = aten.zeros.default
    result = op(*each(here, args), **{name: here(x) for name, x in kwargs.items()})
    if kwargs.get("device") is not None and not is_far(kwargs["device"]):
        return result
    if op is aten.copy_.default:
        return args[0]
    result = each(lambda x: Far(x) if isinstance(x, torch.Tensor) else x, result)
    aliased = op.is_view or op._schema.is_mutable
    return return_and_correct_aliasing(op, args, kwargs, result) if aliased else result


class _AnyGenerator(type(torch.Generator)):
    def __instancecheck__(cls, x):
        return isinstance(x, torch._C.Generator)


class Generator(torch.Generator, metaclass=_AnyGenerator):
    def __new__(cls, device="cpu"):
        rng = super().__new__(cls)
        rng.place = DEVICE if is_far(torch.device(device)) else torch.device("cpu")
        (far_generators.add if is_far(rng.place) else far_generators.discard)(rng._cdata)
        return rng

    @property
    def device(self):
        return self.place


torch.Generator = Generator
library = torch.library.Library("aten", "IMPL")
for factory in (
    *("empty.memory_format", "empty_strided", "zeros", "ones", "full", "eye", "eye.m", "linspace", "copy_"),
    *("arange", "arange.start", "arange.start_step", "scalar_tensor", "_efficientzerotensor"),
    *("rand", "rand.generator", "randn", "randn.generator", "randperm.generator"),
    *("randint.generator", "randint.low_generator"),
):
    packet, _, overload = factory.partition(".")
    op = getattr(getattr(aten, packet), overload or "default")
    library.impl(op, lambda *args, op=op, **kwargs: run(op, *args, **kwargs), "PrivateUse1")
