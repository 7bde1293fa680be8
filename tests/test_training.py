"""Resuming, refusing and stopping, through the public API."""

import signal
import subprocess
import sys
import time
from dataclasses import replace

import numpy as np
import pytest
import torch
from torch.testing import assert_close

import csdi_nb as cs
from csdi_nb.csdi.gan.settings import IMAGE_PRESETS
from csdi_nb.engine.train.checkpoint import read_checkpoint

RECIPES = {
    "palette": {"preset": "smoke"},
    "exact": {"preset": "smoke", "estimator": "exact", "content_dim": 8, "style_dim": 2},
    "dcgan": {"preset": "paper", "width": 2, "batch_size": 6, "probes": 2},
    "bi_gan": {"preset": "smoke", "method": "bi_gan"},
    "table": {"preset": "smoke", "method": "csdi"},  # stopped once within the warm-up, and once after it
    "table, ablated": {"preset": "smoke", "method": "csdi_no_orth"},
    "table, paper": {"preset": "paper", "method": "csdi", "width": 2, "batch_size": 6},
}


def fit(data, **arguments):
    return cs.fit(data, **{"device": "cpu", "progress": False} | arguments)


def assert_same_run(first, second):
    first, second = read_checkpoint(first), read_checkpoint(second)
    assert first.step == second.step
    for part in ("weights", "averaged", "history"):
        assert_close(getattr(first, part), getattr(second, part), rtol=0, atol=0, equal_nan=True)
    for phase, optimiser in first.optimisers.items():
        assert_close(optimiser["state"], second.optimisers[phase]["state"], rtol=0, atol=0)


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*.*")}


@pytest.fixture
def run(data, tmp_path):
    fit(data, preset="smoke", run=tmp_path / "run", steps=8, seed=3)
    return tmp_path / "run"


@pytest.mark.parametrize("name", RECIPES)
def test_a_resumed_run_equals_an_uninterrupted_one(data, plants, tmp_path, name):
    recipe, data = RECIPES[name], cs.data.table(plants, "site") if name.startswith("table") else data
    whole = fit(data, run=tmp_path / "whole", steps=18, **recipe)
    fit(data, run=tmp_path / "parts", steps=3, **recipe)  # before the first lazy penalty
    for steps in (9, 18):
        torch.manual_seed(steps)  # the global random state plays no part
        fit(data, run=tmp_path / "parts", steps=steps, checkpoint_every=5)
    assert_same_run(tmp_path / "whole", tmp_path / "parts")

    codes = whole.sample_codes(3, "b")
    assert np.array_equal(cs.load(tmp_path / "parts", device="cpu").decode(*codes), whole.decode(*codes))


@pytest.mark.slow
@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGKILL])
def test_a_stopped_process_resumes_exactly(data, tmp_path, stop):
    torch.save({name: data.observations(name) for name in data.domains}, tmp_path / "images.pt")
    script = (
        "import signal, torch, csdi_nb as cs; signal.signal(signal.SIGINT, signal.default_int_handler); "
        "cs.fit(cs.data.Data(torch.load('images.pt'), presets='digits'), 'csdi', 'smoke', "
        "run='stopped', device='cpu', "
        "steps=100_000, checkpoint_every=2, progress=False)"
    )
    process = subprocess.Popen([sys.executable, "-c", script], cwd=tmp_path, stderr=subprocess.PIPE)
    try:
        while not (tmp_path / "stopped/samples/step-0000006.png").exists():
            assert process.poll() is None, process.stderr.read()
            time.sleep(0.02)
        process.send_signal(stop)
        complaint = process.communicate(timeout=120)[1]
    finally:
        process.kill()
    assert stop == signal.SIGKILL or b"is kept in stopped" in complaint

    reached = cs.load(tmp_path / "stopped").step
    assert reached >= 6
    fit(data, run=tmp_path / "stopped", steps=reached + 5)
    fit(data, preset="smoke", run=tmp_path / "whole", steps=reached + 5)
    assert_same_run(tmp_path / "stopped", tmp_path / "whole")


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"seed": 0}, "seed was 3 and is now 0"),
        ({"preset": "quick"}, "preset was 'smoke' and is now 'quick'"),
        ({"learning_rate": 0.5, "steps": 20}, "learning_rate was 0.002 and is now 0.5"),
        ({"steps": 4}, "already taken 8"),
    ],
)
def test_other_settings_are_named_and_overwrite_nothing(data, run, change, message):
    before = contents(run)
    with pytest.raises(ValueError, match=message):
        fit(data, run=run, **change)
    assert contents(run) == before


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda x: x | {"a": x["a"][1:]}, "sizes.a was 30 and is now 29"),
        (lambda x: x | {"b": -x["b"]}, "checksums.b was"),
        (lambda x: dict(reversed(x.items())), r"domains was \['a', 'b', 'c'\]"),
        (lambda x: {name: v[:, :1] for name, v in x.items()}, r"shape was \[3, 16, 16\]"),
    ],
)
def test_other_data_is_named_and_overwrites_nothing(data, run, change, message):
    before = contents(run)
    with pytest.raises(ValueError, match=message):
        fit(cs.data.Data(change({name: data.observations(name) for name in data.domains})), run=run, steps=20)
    assert contents(run) == before


def test_a_finished_run_is_reused_untouched(data, run):
    before = contents(run)
    assert fit(data, run=run).step == 8
    assert contents(run) == before


def test_stored_settings_outlive_a_retuned_preset(data, run, monkeypatch):
    monkeypatch.setitem(IMAGE_PRESETS, "smoke", replace(IMAGE_PRESETS["smoke"], width=7, steps=99))
    model = fit(data, preset="smoke", run=run)
    assert (model.step, model.settings.width) == (8, 4)


def test_inversion_settings_may_change_on_a_finished_run(data, run):
    fit(data, run=run, inversion_steps=7)
    assert cs.load(run).settings.inversion_steps == 7


def test_a_non_finite_term_stops_the_run_and_keeps_the_checkpoint(data, run, monkeypatch):
    before = contents(run)
    monkeypatch.setattr("csdi_nb.csdi.gan.training.orthogonality", lambda *_, **__: torch.tensor(torch.nan))
    with pytest.raises(FloatingPointError, match="'orthogonality' is nan at step 12"):
        fit(data, run=run, steps=20)
    assert contents(run) == before


@pytest.mark.parametrize(
    ("mistake", "message"),
    [
        ({"method": "cdsi"}, "Valid choices: csdi"),
        ({"preset": "fast"}, "smoke, quick, long, gpu, paper"),
        ({"stepz": 5}, "Did you mean 'steps'"),
        ({"steps": "5"}, "steps must be of type int"),
        ({"seed": -1}, "seed must be from 0"),
        ({"device": "gpu"}, "Valid choices: auto, cpu"),
        ({"estimator": "Paper"}, "Did you mean 'paper'"),
        ({"coupling": "shared", "shared_dim": 50}, "shared_dim must be from 0 to"),
        ({"progress": "no"}, "progress must be of type bool"),
        ({"run": 5}, "run must be a path"),
    ],
)
def test_a_mistake_is_named_before_anything_is_written(data, tmp_path, mistake, message):
    with pytest.raises((TypeError, ValueError), match=message):
        fit(data, **{"run": tmp_path / "run"} | mistake)
    assert not any(tmp_path.iterdir())


def test_factors_and_held_out_images_play_no_part_in_training():
    labelled = cs.data.colored_mnist()
    bare = cs.data.Data({name: labelled.observations(name) for name in labelled.domains})
    first, second = (
        fit(data, method="csdi", preset="smoke", backbone="palette") for data in (labelled, bare)
    )
    assert first.history.equals(second.history)


def test_the_paper_preset_takes_a_step_at_its_full_width():
    model = fit(cs.data.colored_mnist(), preset="paper", steps=1, batch_size=4)
    assert set(model.history.dropna(axis=1)) == {
        "discriminator",
        "r1",
        "generator",
        "invertibility",
        "orthogonality",
    }
    assert [code.shape for code in model.sample_codes(2, "digit")] == [(2, 96), (2, 32)]
