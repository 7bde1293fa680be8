"""Every experiment runs at `smoke`, away from the checkout, and some go through the two commands."""

import subprocess
import sys
from contextlib import chdir
from pathlib import Path

import pandas as pd
import papermill
import pytest
import torch
from kernel import execute

import csdi_nb as cs
from csdi_nb.engine.studies.notebooks import experiments
from csdi_nb.engine.studies.parameters import parse
from csdi_nb.reproduction.command import planned_jobs

pytestmark = pytest.mark.slow
BIN = Path(sys.executable).parent
EXPERIMENTS = Path(__file__).parents[1] / "nbs/experiments"
FEWER = {
    "carrying": {"seeds": "0", "methods": "csdi_no_orth"},
    "generic": {"seeds": "0"},
    "gpu_check": {"methods": "translator"},
    "identifiability": {"dependences": "0.8", "domains": "5", "methods": "csdi, bi_gan"},
    "larger_codes": {"seeds": "0"},
    "rivals": {"independent": "stylegan2_ada", "dependent": "stargan_v2"},
    "benchmark": {"sides": "32", "latents": "128", "probe_factors": "1"},
    "calibration": {"seeds": "0", "cases": "one missing; GAN, one missing; groups; cell lines"},
    "cells": {"seeds": "0"},
    **{name: {"seeds": "0"} for name in ("tables", "table_studies", "aligner_speed")},
    "estimators": {"probes": "2"},
    "imitation": {"seeds": "0", "weights": "1"},
    "translator": {"seeds": "0"},
    "mnist_seeds": {"seeds": "0", "methods": "csdi"},
    "data_scaling": {"images": "10000", "rows": "100000", "cells": "100000"},
    "diagnosis": {"seeds": "0"},
    "stylegan_cost": {"methods": "csdi", "rounds": "1"},
    "conditional_shift": {"seeds": "0", "shifts": "[0, 1]"},
    "pupils": {"seeds": "0"},
    "schools": {"seeds": "0"},
    "teapots": {"seeds": "0"},
    "tuned_baselines": {"seeds": "0"},
    "tuned_bi_gan": {"sparsity_weights": "0.01", "finalists": "0.01", "seeds": "0"},
    "efficiency": {"backbones": "generic"},
    "comparison": {"seeds": "0"},
    "recovery": {"seeds": "0", "methods": "csdi, bi_gan"},
    "real_photographs": {"tasks": "celeba"},
    "penalty_on_photographs": {"tasks": "eth80", "seeds": "0", "methods": "no_matching, independent"},
    "photographs": {"methods": "csdi, stylegan2_ada, i_stylegan_tr"},
    "convergence": {"seeds": "1", "stops": "2"},
    "dependence": {"seeds": "0", "dependences": "[0.1, 1]", "excluded": "[3, 9]", "methods": "csdi"},
    "sensitivity": {
        "inv_weights": "0",
        "orth_weights": "10",
        "probes": "2",
        "epsilons": "0.1",
        "seeds": "0",
    },
}
STEPS = {
    "gpu_check": set(),
    "efficiency": set(),
    "rivals": {4},
    **{name: set() for name in ("cells", "data_scaling", "diagnosis", "stylegan_cost", "tables")},
    "calibration": {2},
    **{name: {4} for name in ("cats", "imitation", "own_images", "own_table")},
    "translator": {1, 4},
    **{name: {4} for name in ("photographs", "real_photographs", "penalty_on_photographs")},
    **{name: set() for name in ("group_scaling", "table_studies", "aligner_speed")},
    "pupils": set(),
    "benchmark": set(),
    "dataset": set(),
    "convergence": {4, 8, 16},
    "dependence": {8},
    "sensitivity": {5},
}


def call(program, *arguments, cwd):
    return subprocess.run([BIN / program, *arguments], cwd=cwd, capture_output=True, text=True)


@pytest.mark.parametrize("name", sorted(path.stem for path in EXPERIMENTS.glob("*.ipynb")))
def test_experiment_writes_figures_and_tables(name, tmp_path):
    declared = experiments()[name].parameters
    values = {parameter: parse(parameter, text, declared) for parameter, text in FEWER.get(name, {}).items()}
    notebook = tmp_path / "prepared.ipynb"
    papermill.execute_notebook(
        EXPERIMENTS / f"{name}.ipynb", notebook, values | {"preset": "smoke"}, prepare_only=True
    )
    execute(notebook, tmp_path)
    figures = tmp_path / "figures" / ("" if name.startswith("own_") else "reruns") / name
    assert len([*(tmp_path / "figures").iterdir()]) == 1  # nothing is written among the published results
    assert list(figures.glob("*/*.png"))
    for table in map(pd.read_csv, tables := list(figures.glob("*/*.csv"))):
        numbers = table.drop(columns="problem", errors="ignore").select_dtypes(
            "float"
        )  # empty if all is well
        assert len(table) and (numbers.empty or numbers.notna().any(axis=None))
        if {"metric", "value"} <= set(table):
            assert table.value.notna().mean() > 0.9
        assert [name for name in numbers if numbers[name].isna().all()] == []
    assert tables
    steps = {
        torch.load(path, weights_only=False)["step"] for path in (tmp_path / "runs").rglob("checkpoint.pt")
    }
    assert steps == STEPS.get(name, {16})
    with chdir(tmp_path):  # `csdi reproduce --plan` names the runs that the notebook makes
        planned = set(planned_jobs(name, values | {"preset": "smoke"}))
    made = {path.parent for path in (tmp_path / "runs").rglob("checkpoint.pt")}
    assert not planned or planned == made or (name == "tuned_baselines" and len(planned) == len(made))


def test_no_saved_parameters_override_the_defaults():
    assert [
        path.stem for path in EXPERIMENTS.glob("*.ipynb") if b"injected-parameters" in path.read_bytes()
    ] == []


def test_every_experiment_that_trains_takes_settings():
    assert [name for name, found in experiments().items() if "settings" not in found.parameters] == [
        "dataset"
    ]


@pytest.mark.parametrize("name", ["generic", "comparison"])
def test_a_reader_changes_the_methods_weight_estimator_and_dependence(name, tmp_path):
    values = {"preset": "smoke", "seeds": [0], "methods": "csdi_no_orth, csdi", "dependence": 0.5}
    values["settings"] = {"orth_weight": 5, "estimator": "paper", "steps": 2}
    papermill.execute_notebook(EXPERIMENTS / f"{name}.ipynb", tmp_path / "a.ipynb", values, prepare_only=True)
    execute(tmp_path / "a.ipynb", tmp_path)
    models = map(cs.load, (tmp_path / "runs").rglob("checkpoint.pt"))
    found = {(m.method, m.settings.orth_weight, m.settings.estimator, m.origin["dependence"]) for m in models}
    assert found == {("csdi", 5, "paper", "0.5"), ("csdi_no_orth", 0, "paper", "0.5")}


def test_parameters_reach_the_model_and_text_stays_text(tmp_path):
    awkward = 'my "{run}" é\\n $HOME'
    parameters = {
        "preset": "smoke",
        "seed": "2",
        "run": awkward,
        "out": "1e3",
        "settings": "{steps: 5, eps: 1e-4}",
    }
    arguments = [word for pair in parameters.items() for word in ("-p", *pair)]
    result = call("csdi", "run", "mnist", *arguments, "--output", "{out}.ipynb", cwd=tmp_path)
    assert result.returncode == 0, result.stderr
    model = cs.load(tmp_path / awkward)
    assert (model.seed, model.step, model.settings.eps) == (2, 5, 1e-4)
    assert (tmp_path / "{out}.ipynb").exists() and "5/5" in result.stderr

    scores = pd.read_csv(tmp_path / "1e3/scores.csv")
    assert list(scores.columns[:5]) == ["metric", "domain", "value", "n", "protocol"]
    assert scores.value.notna().all()
    assert (
        scores[scores.metric == "translated_digit"].protocol.str.startswith("held-out").tolist() == [True] * 2
    )


@pytest.mark.parametrize(
    ("name", "parameter", "value", "message"),
    [
        ("mnist", "sead", "1", "Did you mean 'seed'"),
        ("mnist_seeds", "seeds", "[3,4]", "seeds must be of type list"),
    ],
)
def test_plain_papermill_stops_at_a_mistake(tmp_path, name, parameter, value, message):
    arguments = "-p", "preset", "smoke", "-p", parameter, value
    result = call("papermill", EXPERIMENTS / f"{name}.ipynb", "out.ipynb", *arguments, cwd=tmp_path)
    assert result.returncode != 0 and message in result.stderr
    assert [path.name for path in tmp_path.iterdir()] == ["out.ipynb"]


def test_an_error_in_the_notebook_reaches_the_terminal(tmp_path):
    result = call("csdi", "run", "mnist", "-p", "preset", "quik", cwd=tmp_path)
    assert result.returncode == 1 and "Did you mean 'quick'" in result.stderr
    assert (tmp_path / "runs/mnist.ipynb").exists()
