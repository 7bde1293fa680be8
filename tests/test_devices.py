"""Every method on a simulated second device, in bf16, and on a GPU if there is one."""

import json
import os
import platform
import subprocess
import sys
from functools import partial
from pathlib import Path

import numpy as np
import pytest
import torch
from test_methods import CASES, output, taught
from test_training import fit

import csdi_nb as cs
from csdi_nb.engine.core.devices import pick_device
from csdi_nb.jacobian.guards import check_samplewise


@pytest.mark.slow
def test_no_method_mixes_devices_or_waits_more_than_twice_a_step():
    script = Path(__file__).with_name("on_second_device.py")
    result = subprocess.run([sys.executable, script], capture_output=True, text=True)
    found = [json.loads(line) for line in result.stdout.splitlines()]
    assert result.returncode == 0 and len(found) >= len(CASES), result.stderr
    assert not {case["case"]: case["error"] for case in found if "error" in case}
    assert not {case["case"]: case["waits"] for case in found if not 1 <= len(case["waits"]) <= 2}
    assert not {case["case"]: case["lacks"] for case in found if case["chooses_mps"] and case["lacks"]}
    assert any(case["chooses_mps"] for case in found)


def test_mps_is_chosen_only_for_what_runs_there(monkeypatch):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    monkeypatch.setattr(torch.backends.mps, "is_available", lambda: True)
    assert [pick_device("auto", mps).type for mps in (True, False)] == ["mps", "cpu"]
    assert pick_device("mps").type == "mps"


@pytest.mark.parametrize(("method", "kind", "settings"), CASES, ids=str)
def test_bf16_trains_with_r1_in_float32(pictures, plants, tmp_path, monkeypatch, method, kind, settings):
    data, grad, mixed = (
        cs.data.table(plants, "site") if kind == "table" else pictures,
        torch.autograd.grad,
        [],
    )

    def watched(*arguments, **keywords):
        mixed.append(keywords.get("create_graph") and torch.is_autocast_enabled("cpu"))
        return grad(*arguments, **keywords)

    settings = settings | taught(method, data, tmp_path)
    monkeypatch.setattr(torch.autograd, "grad", watched)
    model = fit(data, method=method, preset="smoke", steps=4, precision="bf16", **settings)
    assert model.history.iloc[-1].notna().any() and not any(mixed)


@pytest.mark.slow
@pytest.mark.parametrize(("backbone", "backend"), [("dcgan", "aot_eager"), ("stylegan2", "eager")])
def test_compiled_passes_train_as_plain_ones_do(pictures, monkeypatch, backbone, backend):
    """Through tracers that need no C++ compiler. Autograd's own also lacks second derivatives."""
    monkeypatch.setattr(torch, "compile", partial(torch.compile, backend=backend))
    settings = {"preset": "smoke", "backbone": backbone, "steps": 2, "r1_every": 2, "orth_every": 2}
    plain, compiled = (fit(pictures, compile=flag, **settings).history for flag in (False, True))
    np.testing.assert_allclose(compiled, plain, rtol=1e-2)


FAULTS = """
import resource
from csdi_nb.engine.core.devices import reused_memory

def faults():
    before = resource.getrusage(resource.RUSAGE_SELF).ru_minflt
    [bytearray(2**24) for _ in range(8)]
    return resource.getrusage(resource.RUSAGE_SELF).ru_minflt - before

plain = [faults() for _ in range(3)]
with reused_memory():
    print(plain[-1], [faults() for _ in range(3)][-1])
"""


@pytest.mark.slow
@pytest.mark.skipif(platform.libc_ver()[0] != "glibc", reason="other C libraries are left alone")
def test_freed_memory_is_not_faulted_in_again():
    """In a new process, whose heap has no holes to fill."""
    env = {name: value for name, value in os.environ.items() if not name.startswith("MALLOC_")}
    plain, reused = map(int, subprocess.check_output([sys.executable, "-c", FAULTS], env=env).split())
    assert reused < plain / 10


def test_the_rounding_of_tf32_is_not_taken_for_noise():
    def g(error):
        return lambda c, s: (c + s) * (1 + error * torch.rand(c.shape))

    torch.manual_seed(0)
    check_samplewise(g(1e-3), *torch.randn(2, 8, 5))
    with pytest.raises(ValueError, match="two outputs"):
        check_samplewise(g(0.03), *torch.randn(2, 8, 5))


@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU")
@pytest.mark.parametrize(("method", "kind", "settings"), CASES, ids=str)
def test_a_run_moves_between_gpu_and_cpu(pictures, plants, tmp_path, method, kind, settings):
    data, run = cs.data.table(plants, "site") if kind == "table" else pictures, tmp_path / "run"
    settings = settings | taught(method, data, tmp_path)
    for steps, device in [(4, "auto"), (6, "cpu"), (8, "cuda")]:
        model = fit(data, method=method, preset="smoke", run=run, steps=steps, device=device, **settings)
    assert cs.evaluate(model, data, n=10).value.notna().all()
    there, here = (output(m, data) for m in (model, cs.load(run, device="cpu")))
    if kind == "images" and not model.searches:  # a search can end anywhere after other rounding
        np.testing.assert_allclose(there, here, atol=0.03)
