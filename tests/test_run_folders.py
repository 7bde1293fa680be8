"""Whatever goes wrong with a run folder gets a clear error, and destroys nothing."""

import errno
import re
import subprocess
import sys
from unittest.mock import Mock

import pytest
import torch

import csdi_nb as cs
from csdi_nb.engine.core.files import locked


@pytest.fixture
def run(data, tmp_path):
    cs.fit(data, preset="smoke", run=tmp_path, steps=2, progress=False)
    return tmp_path


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file() and path.name != "lock"}


def refused(data, run, kind, message):
    before = contents(run)
    with pytest.raises(kind, match=message):
        cs.fit(data, run=run, steps=4, progress=False)
    assert contents(run) == before


@pytest.mark.parametrize(
    "damage",
    [lambda b: b"", lambda b: b[: len(b) // 2], lambda b: b[:20_000] + bytes(500) + b[20_500:], bytes.upper],
    ids=["empty", "cut", "zeroed", "scrambled"],
)
def test_a_damaged_checkpoint(data, run, damage):
    (run / "checkpoint.pt").write_bytes(damage((run / "checkpoint.pt").read_bytes()))
    refused(data, run, ValueError, "is damaged")


def test_a_newer_format(data, run):
    torch.save(torch.load(run / "checkpoint.pt") | {"format": 99, "novelty": 1}, run / "checkpoint.pt")
    refused(data, run, ValueError, "format 99.*Upgrade")


def test_a_full_disk(data, run, monkeypatch):
    def full(descriptor):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr("os.fsync", full)
    refused(data, run, OSError, "No space left on device. Any earlier one is intact")


def test_a_second_process_waits_until_the_first_is_gone_even_if_killed(data, run):
    script = (
        "import sys, pathlib; from csdi_nb.engine.core.files import locked\n"
        "with locked(pathlib.Path(sys.argv[1])): print(flush=True); input()"
    )
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", script, run], **pipes) as first:
        first.stdout.readline()
        refused(data, run, BlockingIOError, "Another process is training")
        assert cs.load(run).step == 2
        first.kill()
    assert cs.fit(data, run=run, steps=4, progress=False).step == 4


@pytest.mark.parametrize("problem", [errno.ENOSYS, errno.ENOLCK])
def test_without_flock_a_job_killed_on_another_node_blocks_no_one(data, run, monkeypatch, problem):
    monkeypatch.setattr("fcntl.flock", Mock(side_effect=OSError(problem, "no locks here")))
    monkeypatch.setattr("csdi_nb.engine.core.files.LEASE_SECONDS", 0.5)
    with locked(run):
        refused(data, run, BlockingIOError, "Another process is training")
        marker = (run / "lease").read_text()
    (run / "lease").write_text(re.sub("host=.*", "host=another-node", marker))
    assert "another-node" in (run / "lease").read_text()
    assert cs.fit(data, run=run, steps=4, progress=False).step == 4
    assert {path.name for path in run.iterdir()} == {"checkpoint.pt", "samples"}
