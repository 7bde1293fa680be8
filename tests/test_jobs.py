"""One door: Python, the commands and the notebooks agree, and none of them loses a file."""

import inspect
from ast import literal_eval
from pathlib import Path
from unittest.mock import Mock

import numpy as np
import pandas as pd
import pytest
from nbclient.exceptions import DeadKernelError
from PIL import Image

import csdi_nb as cs
from csdi_nb.cli import main
from csdi_nb.engine.studies.notebooks import experiments
from csdi_nb.engine.train.registry import default_settings, registry

TABLE = "table t.csv --domain condition --preset smoke --seeds 0"
IMAGES = "--preset smoke --settings {grade_steps:0}"


@pytest.fixture(autouse=True)
def elsewhere(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def unscored(monkeypatch):
    """For tests of where files go, which need not wait for the report and the figures."""
    for name in ("runs.Results.judge", "runs.Results.keep", "tables.job.alignment", "tables.job.code_pairs"):
        monkeypatch.setattr(f"csdi_nb.apps.{name}", Mock())
    for name in ("contact_sheet", "translations"):
        monkeypatch.setattr(f"csdi_nb.apps.pictures.job.{name}", Mock())


def csdi(line):
    return main(line.split())


def rows(n=60, columns="xyz", labels="ab"):
    values = np.random.default_rng(0).normal(size=(n, len(columns))).round(3)
    return pd.DataFrame(values, columns=list(columns)).assign(condition=list(labels) * (n // 2))


def pictures(root):
    for domain, n in np.ndindex(2, 4):
        (path := Path(root, "ab"[domain], f"{n}.png")).parent.mkdir(parents=True, exist_ok=True)
        Image.fromarray(np.random.default_rng(n).integers(200, size=(16, 16, 3), dtype=np.uint8)).save(path)


def contents(folder="."):
    return {path: path.read_bytes() for path in Path(folder).rglob("*") if path.is_file()}


def test_python_with_no_settings_gives_what_the_command_writes():
    frame = rows(400, [f"f{k}" for k in range(20)]).assign(patient_id=range(400))
    frame["f0"] += 3 * (frame.condition == "b")
    frame.to_csv("t.csv", index=False)
    assert csdi("table t.csv --domain condition --target b --out out --seeds 0") == 0
    with pytest.warns(match="patient_id"):
        y = cs.fit(cs.data.table(frame, "condition"), progress=False).translate(frame, target="b")
    pd.testing.assert_frame_equal(pd.read_csv("out/translated_to_b.csv")[list(y)], y, atol=1e-5)
    assert y.iloc[:, 1:20].corrwith(frame).min() > 0.9 and y.patient_id.equals(frame.patient_id)


@pytest.mark.parametrize("kind", ["counts", "intensities"])
def test_the_defaults_keep_values_from_turning_negative(kind):
    rng, other = np.random.default_rng(0), np.arange(200)[:, None] % 2
    level = rng.lognormal(-1, 1.3, 100) * rng.lognormal(0, 0.5, 100) ** other
    values = rng.poisson(level) if kind == "counts" else np.exp(1.5 * rng.normal(size=(200, 8)) + other)
    frame = pd.DataFrame(values).assign(condition=["a", "b"] * 100)
    y = cs.fit(cs.data.table(frame, "condition"), progress=False).translate(frame, target="a")
    assert y.iloc[:, :-1].min(axis=None) >= 0


def test_a_folder_and_its_tensors_get_the_same_method_and_settings():
    pictures("in")
    folder = cs.data.image_folder("in", 32)
    tensors = cs.data.Data({domain: folder.observations(domain).numpy() for domain in "ab"})
    assert folder.method == tensors.method == "translator"
    for name in (name for name, spec in registry().items() if "images" in spec.kinds):
        for preset in ("smoke", "quick", "paper"):
            assert (found := default_settings(name, preset, folder)) == default_settings(
                name, preset, tensors
            )
            assert getattr(found, "backbone", None) != "palette"


@pytest.mark.parametrize(
    ("experiment", "job"), [("own_table", cs.jobs.table), ("own_images", cs.jobs.images)]
)
def test_the_notebooks_repeat_the_jobs_defaults(experiment, job):
    own = inspect.signature(job).parameters
    for name, parameter in experiments()[experiment].parameters.items():
        value = literal_eval(parameter.default)
        value = None if value in ("", 0, -1, {}) else tuple(value) if isinstance(value, list) else value
        assert own[name].default in (value, inspect.Parameter.empty), name


@pytest.mark.parametrize(
    "name", ["scores.csv", "Codes.CSV", "translated_to_b.csv", "input.txt", "report.txt"]
)
def test_an_input_is_never_replaced(name, capsys):
    rows().to_csv(name, index=False)
    before = contents()
    assert csdi(f"table {name} --domain condition --out . --run .") == 1
    assert name in capsys.readouterr().err and contents() == before


def test_results_may_lie_beside_the_input(unscored):
    rows().to_csv("t.csv", index=False)
    assert csdi(f"{TABLE} --out .") == csdi(f"{TABLE} --out .") == 0 and Path("translated_to_b.csv").exists()


@pytest.mark.parametrize(
    "change",
    [
        "--passthrough z",
        "--target b",
        "--run second",
        "--settings {stiffness:3}",
        "--method csdi",
        "--seeds 1",
    ],
)
def test_a_second_analysis_leaves_the_first_alone_and_each_is_found_again(unscored, capsys, change):
    rows().to_csv("t.csv", index=False)
    usual = f"{TABLE} --method aligner" if "method" in change else TABLE  # a stored run keeps its method
    assert csdi(f"{TABLE} {change}") == 0
    first = contents()
    assert csdi(usual) == 0 and first.items() < (both := contents()).items()
    assert Path("figures/own_table/t-smoke-2/codes.csv").exists()
    assert csdi(f"{TABLE} {change}") == csdi(usual) == 0 and contents() == both

    assert csdi(f"{usual} --out figures/own_table/t-smoke") == 1 and contents() == both
    assert "results of another" in capsys.readouterr().err


def test_more_steps_train_the_same_run_further(unscored):
    rows().to_csv("t.csv", index=False)
    assert csdi(TABLE) == csdi(f"{TABLE} --settings {{steps:6}}") == 0
    assert [cs.load(file).step for file in Path().rglob("checkpoint.pt")] == [6]


@pytest.mark.parametrize(
    ("inner", "flags"), [(".", ""), (".", "--out results --run models"), ("archive", "")]
)
def test_our_own_output_is_never_read_as_data(unscored, inner, flags):
    pictures(inner)
    if inner == "archive":
        Path("archive/train").mkdir()
        for domain in "ab":
            Path("archive", domain).rename(Path("archive/train", domain))
    assert csdi(f"images . {IMAGES} {flags}") == csdi(f"images . {IMAGES} {flags}") == 0
    (run,) = Path().rglob("checkpoint.pt")
    source = Path("." if inner == "." else "archive/train")
    for out in ("moved", "a/moved"):
        assert len(cs.translate_folder(cs.load(run), source / "a", "a", "b", source / out)) == 4
    assert cs.data.image_folder(".", 16).sizes == {"a": 4, "b": 4}


@pytest.mark.parametrize("out", ["in", "in/a"])
def test_results_are_not_mixed_with_the_images(out, capsys):
    pictures("in")
    assert csdi(f"images in --out {out}") == 1 and "holds the images" in capsys.readouterr().err


def test_a_failed_report_loses_nothing(monkeypatch, capsys):
    monkeypatch.setattr("csdi_nb.engine.scores.scoring.evaluate", Mock(side_effect=MemoryError("no score")))
    rows(labels=["+/+", "-/-"]).to_csv("t.csv", index=False)
    assert csdi(f"{TABLE} --target -/- --out out") == 1 and "are in out" in capsys.readouterr().err
    assert len(pd.read_csv("out/translated_to_-_-.csv")) == len(pd.read_csv("out/codes.csv")) == 60


def test_a_setting_does_not_choose_a_method(capsys):
    rows().to_csv("t.csv", index=False)
    assert csdi(f"{TABLE} --settings {{content_dim:2}}") == 1 and "setting of csdi" in capsys.readouterr().err
    assert list(contents()) == [Path("t.csv")]


def test_each_executed_notebook_is_kept_and_a_dead_kernel_is_named(monkeypatch, capsys):
    monkeypatch.setattr("papermill.execute_notebook", executed := Mock(side_effect=[None, DeadKernelError()]))
    assert [csdi("run own_table -p target -/-") for _ in range(2)] == [0, 1]
    assert "kernel died" in capsys.readouterr().err
    assert [Path(call.args[1]).name for call in executed.mock_calls] == [
        "own_table.ipynb",
        "own_table-2.ipynb",
    ]
    assert executed.call_args.args[2] == {"target": "-/-"}
