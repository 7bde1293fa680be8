"""Trains and uses every method on the simulated device, and prints a line of JSON for each."""

import json
import re
import sys
import traceback
from functools import cache, partial
from pathlib import Path
from tempfile import TemporaryDirectory
from unittest.mock import patch

import second_device  # before the package, which derives a class from torch.Generator
import torch
import torchgen
import yaml
from torch.utils._pytree import tree_leaves

# isort: split
import csdi_nb as cs
from csdi_nb.csdi.photo import prior
from csdi_nb.engine.train.loop import Run
from csdi_nb.engine.train.registry import registry, runs_on_mps
from csdi_nb.jacobian import diagnose

CASES = {f"{name} on {kind}": (name, kind, {}) for name, spec in registry().items() for kind in spec.kinds}
CASES |= {f"csdi with {b}": ("csdi", "images", {"backbone": b}) for b in ("generic", "dcgan", "stylegan2")}
CASES["csdi with Eq. 15"] = "csdi", "images", {"backbone": "dcgan", "estimator": "paper", "probes": 2}
CASES["csdi on images"] = "csdi", "images", {"orth_weight": 0.03}  # `csdi_no_orth` covers its default
CASES["csdi with an encoder"] = "csdi", "images", {"backbone": "palette", "encoder_steps": 2}
fit = partial(cs.fit, preset="smoke", device=second_device.DEVICE, progress=False)


def dataset(kind):
    if kind == "table":
        return cs.data.synthetic(domains=2, n=60)
    rng = torch.Generator().manual_seed(0)
    return cs.data.Data({d: 2 * torch.rand(10, 3, 32, 32, generator=rng) - 1 for d in "ab"})


def trained(data, method, settings, folder):
    "The model, and the waits of its later steps. Every lazy term and every augmentation is due in those."
    steps, advance = [], Run.advance

    def counted(run, *arguments):
        if ada := getattr(run.method, "ada", None):
            ada.p.fill_(0.5)
        second_device.waits.clear()
        values = advance(run, *arguments)
        steps.append([*second_device.waits])
        return values

    known = registry()[method].preset("smoke", data, settings.get("backbone"))
    often = {name: 1 for name in ("r1_every", "orth_every", "path_every") if hasattr(known, name)}
    if method == "i_stylegan_tr":
        fit(data, "i_stylegan", run=f"{folder}/teacher", steps=1, device="cpu")
        settings = {"teacher": f"{folder}/teacher"}
    fit(data, method, run=folder, steps=1, device="cpu", **often, **settings)
    with patch.object(Run, "advance", counted):
        return fit(data, run=folder, steps=3), steps[-1]


def use(model, data):
    first, second = data.domains
    x = data.observations(first, slice(2))
    if "Encodes" in model.capabilities:
        assert all(code.is_cpu for code in model.encode(x, first))
    if "Translates" in model.capabilities:
        assert len(model.translate(x, first, second)) == 2
    if {"Samples", "Splits"} <= set(model.capabilities) and getattr(
        model.settings, "backbone", ""
    ) != "photo":
        diagnose(model.decoder, *model.sample_codes(1, first))  # whole Jacobians, too wide for a map
    invert = not model.searches or model.settings.backbone == "mlp"  # searches of images take long
    assert cs.evaluate(model, data, n=10, invert=invert).value.notna().all()
    stored = tree_leaves(vars(model._checkpoint))
    assert not any(map(second_device.is_far, stored)), "the state of training stays on the device"


@cache
def on_mps():
    "The operations that PyTorch's own table gives a kernel for MPS, or builds from others."
    table = Path(torchgen.__file__).with_name("packaged") / "ATen/native/native_functions.yaml"
    entries = {e["func"].partition("(")[0]: e for e in yaml.load(table.read_text(), yaml.CSafeLoader)}

    def has(entry):
        keys = " ".join(entry.get("dispatch", ["Composite"] * ("structured_delegate" not in entry)))
        delegate = entries.get(entry.get("structured_delegate"))
        return bool(re.search(r"\bMPS\b|Composite", keys)) or bool(delegate and has(delegate))

    return {name for name, entry in entries.items() if has(entry)}


def lacking_on_mps():
    names = {op if isinstance(op, str) else op.name().removeprefix("aten::") for op in second_device.used}
    second_device.used.clear()
    return sorted(names - on_mps())


if __name__ == "__main__":
    torch.autograd.set_multithreading_enabled(False)
    prior._STEPS = 2  # of the flow, whose steps are all alike
    with patch("csdi_nb.engine.fitting.pick_device", lambda device, mps=False: torch.device(device)):
        for case in sys.argv[1:] or CASES:
            (method, kind, settings), found = CASES[case], {"case": case}
            try:
                with TemporaryDirectory() as folder:
                    model, found["waits"] = trained(data := dataset(kind), method, settings, folder)
                    use(model, data)
                found |= {"lacks": lacking_on_mps(), "chooses_mps": runs_on_mps(method, vars(model.settings))}
            except Exception:
                found["error"] = traceback.format_exc()
            print(json.dumps(found), flush=True)
