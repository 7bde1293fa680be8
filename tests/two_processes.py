"""What each process of `test_processes.py` runs. It records its own state, which no checkpoint shows."""

import os
import sys
from pathlib import Path

import torch

import csdi_nb as cs
from csdi_nb.engine.train.loop import Run

CASES = {
    "forward": ("csdi", {"backbone": "stylegan2", "estimator": "forward", "orth_every": 2}),
    "paper": ("csdi", {"backbone": "stylegan2", "estimator": "paper", "orth_every": 2, "probes": 2}),
    "exact": ("csdi", {"backbone": "stylegan2", "estimator": "exact", "orth_every": 4}),
    "accumulated": ("csdi", {"backbone": "stylegan2", "accumulate": 2, "precision": "bf16"}),
    "path_length": ("bi_gan", {"backbone": "stylegan2"}),
    "mask": ("i_stylegan", {}),
    "transition": ("transitional_cgan", {}),
    "stargan": ("stargan_v2", {"batch_size": 4}),
    "photo": ("csdi", {"orth_weight": 0.03}),
    "batch_norm": ("csdi", {"backbone": "dcgan", "steps": 4}),
}


def photos():
    rng = torch.Generator().manual_seed(0)
    return cs.data.Data({name: 2 * torch.rand(50, 3, 32, 32, generator=rng) - 1 for name in "ab"})


def main(home):
    advance, draw, seen = Run.advance, cs.data.Data.draw, {}

    def watched_advance(run, *arguments):
        values = advance(run, *arguments)
        seen["weights"] = run.method.networks.state_dict()
        return values

    def watched_draw(data, *arguments):
        batch = draw(data, *arguments)
        seen.setdefault("batch", batch)
        return batch

    Run.advance, cs.data.Data.draw = watched_advance, watched_draw
    for name, (method, settings) in CASES.items():
        seen.clear()
        augmented = (
            {} if name in ("stargan", "photo", "batch_norm") else {"ada_target": 0.001, "ada_kimg": 0.1}
        )
        cs.fit(photos(), method, "smoke", home / name, device="cpu", progress=False, **settings | augmented)
        torch.save(seen, home / f"{name}-{os.environ['RANK']}.pt")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
