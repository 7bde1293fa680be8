"""`csdi reproduce`, its list, and the check of a device."""

import subprocess
import sys

import pandas as pd
import pytest
import torch

from csdi_nb.benchmarks import device_check as check
from csdi_nb.cli import main
from csdi_nb.engine.studies.notebooks import experiments
from csdi_nb.engine.studies.parameters import parse
from csdi_nb.reproduction import command
from csdi_nb.reproduction.items import commands, items


@pytest.mark.parametrize("preset", ["quick", "paper"])
def test_every_item_names_experiments_that_take_its_parameters_and_a_device(preset):
    for name, *pairs in map(str.split, commands(items(), preset)):
        declared = experiments()[name].parameters
        assert "device" in declared and (preset != "paper" or "paper" in declared["preset"].meaning)
        for key, _, text in (command._spelled_out(pair).partition("=") for pair in pairs):
            parse(key, text, declared)


def test_an_absent_dataset_or_a_failure_stops_no_other_item(tmp_path, monkeypatch, capsys):
    def run(name, pairs):
        called[name] = pairs
        if name == "dataset":
            raise ValueError("no luck")

    called = {}
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(command, "run_experiment", run)
    assert main(["reproduce", "--preset=paper", "--device=cpu", "--only", "csdi:fig1,fig7", "Table 8"]) == 1
    printed = capsys.readouterr()
    assert called == {name: ["preset=paper", "device=cpu"] for name in ("dataset", "stylegan_cost")}
    assert printed.out.count("csdi data ") == 2 and "failed, for the reasons above: dataset" in printed.err


def test_a_failed_check_costs_its_own_row_alone(tmp_path, monkeypatch):
    from concurrent.futures import ThreadPoolExecutor

    def broken(task, method, preset, precision, device):
        assert len(pd.read_csv(tmp_path / "costs.csv")) == (1 if precision == "float32" else 2)
        if precision == "float32":
            raise RuntimeError("no kernel image")
        return {"hours": 1.0}

    monkeypatch.setattr(check, "worker", ThreadPoolExecutor)
    monkeypatch.setattr(check, "preset_cost", broken)
    check.check_device("smoke", ["aligner"], torch.device("cpu"), tmp_path / "costs.csv")
    rows = pd.read_csv(tmp_path / "costs.csv")
    assert rows.problem.fillna("").tolist() == ["", "RuntimeError: no kernel image", ""]


@pytest.mark.slow
def test_the_check_needs_only_the_wheels_that_are_prepared_for_it(tmp_path):
    absent = "sklearn matplotlib seaborn papermill IPython huggingface_hub lpips mlxtend tifffile yaml"
    code = f"""
import sys, concurrent.futures, torch
sys.modules.update(dict.fromkeys({absent!r}.split()))
from csdi_nb.benchmarks import device_check as check
check.worker = concurrent.futures.ThreadPoolExecutor
sys.exit(check.main())
"""
    arguments = "--device", "cpu", "--preset", "smoke", "--methods", "translator", "aligner", "csdi"
    done = subprocess.run(
        [sys.executable, "-c", code, *arguments], cwd=tmp_path, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stdout + done.stderr
