"""Two CPU processes on loopback train one run."""

import shlex
import socket
import subprocess
import sys
from pathlib import Path

import pytest
import torch
from two_processes import CASES, photos

import csdi_nb as cs
from csdi_nb.csdi.studies.photos import launch
from csdi_nb.engine.data.images.pixels import write_images

pytestmark = pytest.mark.slow


@pytest.fixture
def torchrun(monkeypatch):
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "")
    monkeypatch.setenv("GLOO_SOCKET_IFNAME", "lo0" if sys.platform == "darwin" else "lo")
    with socket.create_server(("127.0.0.1", 0)) as free:
        address = "--master-addr=127.0.0.1", f"--master-port={free.getsockname()[1]}"
    return [sys.executable, "-m", "torch.distributed.run", "--nproc-per-node=2", *address]


def test_processes_see_different_batches_and_end_equal(torchrun, tmp_path):
    subprocess.run([*torchrun, Path(__file__).with_name("two_processes.py"), tmp_path], check=True)
    chances = []
    for name in CASES:
        first, second = (torch.load(tmp_path / f"{name}-{rank}.pt") for rank in (0, 1))
        assert not torch.equal(first["batch"], second["batch"]), name
        torch.testing.assert_close(first["weights"], second["weights"], rtol=0, atol=0, msg=name)
        chances.append(first["weights"].get("ada.p", 0))

        model = cs.load(tmp_path / name)
        assert model.cost["hardware"].startswith("2 × ") and model.history.notna().any().all()
        longer = cs.fit(photos(), run=tmp_path / name, steps=model.step + 1, progress=False)
        assert longer.history.iloc[:-1].equals(model.history)
    assert max(chances) > 0, "The augmentation's controller never moved."


def test_the_entry_point_resumes_a_lone_run_as_accumulation_would(torchrun, tmp_path):
    for domain in "ab":
        paths = [tmp_path / "my photos" / domain / f"{k}.png" for k in range(6)]
        write_images(photos().observations(domain, slice(6)), paths)
    data = cs.data.image_folder(tmp_path / "my photos", 32, cache=tmp_path / "cache")
    for name in ("team", "alone"):
        cs.fit(
            data,
            "csdi",
            "smoke",
            backbone="stylegan2",
            run=tmp_path / name,
            steps=1,
            device="cpu",
            progress=False,
        )
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(tmp_path)
        launch(
            shlex.join(torchrun), tmp_path / "my photos", tmp_path / "team", size=32, settings={"steps": 4}
        )
    alone = cs.fit(data, run=tmp_path / "alone", steps=4, accumulate=2, device="cpu", progress=False)
    torch.testing.assert_close(
        *(m.sample(2, "a") for m in (cs.load(tmp_path / "team"), alone)), atol=1e-3, rtol=0
    )


def test_accelerates_accumulation_flag_reaches_the_run(tmp_path):
    for domain in "ab":
        write_images(
            photos().observations(domain, slice(2)), [tmp_path / domain / f"{k}.png" for k in (0, 1)]
        )
    flags = shlex.split("--cpu --num_processes 1 --gradient_accumulation_steps 2 -m csdi_nb.launch")
    ours = [tmp_path, tmp_path / ".run", "--size", "8", "--preset", "smoke"]
    (elsewhere := tmp_path / ".elsewhere").mkdir()
    subprocess.run(
        [Path(sys.executable).with_name("accelerate"), "launch", *flags, *ours], cwd=elsewhere, check=True
    )
    assert cs.load(tmp_path / ".run").settings.accumulate == 2
