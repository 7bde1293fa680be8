"""Published results have a record, the manual repeats them exactly, and a rerun leaves them alone."""

import json
import shutil
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import nbformat
import pandas as pd
import pytest

from csdi_nb.cli import main
from csdi_nb.engine.studies import records
from csdi_nb.engine.studies.notebooks import experiments

sys.path.insert(0, str(Path(__file__).parents[1] / "docs"))
import results as manual


def test_the_manual_has_the_published_numbers():
    pages = {page.name: page.read_text("utf-8") for page in manual.PAGES}
    assert [name for name, text in pages.items() if manual.rewritten(text) != text] == [], (
        "Run `make export`."
    )
    marked = [name for text in pages.values() for name in manual.MARKED.findall(text)]
    assert sorted(marked) == sorted(manual.PASSAGES), "Each passage stands once."


def test_another_result_changes_the_manual(root, tmp_path, monkeypatch):
    shutil.copytree(root / "figures/rivals", tmp_path / "figures/rivals")
    before, runs = manual.PASSAGES["rivals"](), manual.tools.read("rivals/quick/runs")
    runs.assign(translated_colour=0.123).to_csv(tmp_path / "figures/rivals/quick/runs.csv")
    monkeypatch.setattr(manual.tools, "ROOT", tmp_path)
    assert "0.12" in manual.PASSAGES["rivals"]() and "0.12" not in before


def test_results_in_parts_are_pooled_and_a_run_stands_once(root, tmp_path, monkeypatch):
    record = json.loads((root / "figures/schools/quick" / records.RECORD).read_bytes())
    parts = {"quick-a": {2: 0.3}, "quick-b": {0: 0.9, 1: 0.2}, "quick": {0: 0.1}, "smoke": {3: 0.9}}
    for name, scores in parts.items():
        (place := tmp_path / "figures/schools" / name).mkdir(parents=True)
        (place / records.RECORD).write_text(json.dumps(record | {"seeds": [*scores]}))
        pd.DataFrame(scores.items(), columns=["seed", "score"]).to_csv(place / "runs.csv")
    monkeypatch.setattr(manual.tools, "ROOT", tmp_path)
    runs = manual.tools.read_parts("schools/quick", "runs", ["seed"])
    assert runs.score.tolist() == [0.1, 0.2, 0.3]
    caption = manual.tools.source(*runs.folder)
    assert caption.count("`quick`") == 1 and "seeds 0 to 2" in caption


@pytest.mark.parametrize(
    ("task", "scores"),
    [("eth80", ["view", "toy", "both"]), ("animal_faces", ["target", "source", "reference", "distance"])],
)
def test_a_seed_that_two_experiments_ran_counts_once(task, scores):
    runs = manual.tools.read("penalty_on_photographs/quick/scores")
    means = runs[(runs.task == task) & (runs.method == "csdi_no_orth")][scores].mean()
    row = manual.tools.listed(means, between=" | ")
    assert f"| **CSDI** | {row} |" in manual.PASSAGES["photographs"]()


def test_every_published_table_has_a_whole_record(root):
    folders = {path.parent for name in experiments() for path in root.glob(f"figures/{name}/*/*.csv")}
    for place in (place for place in folders if not place.parent.name.startswith("own_")):
        if "smoke" not in place.name and place.parent.name != "gpu_check":
            record = records.Record.of(place)
            assert record.experiment == place.parent.name, place
            assert all([record.version, record.commit, record.preset, record.seeds, record.hardware]), place


def test_only_a_change_of_an_experiments_own_code_dates_its_results():
    found = experiments()["schools"]
    assert replace(found, source=found.source + "\n# a comment").fingerprint() == found.fingerprint()
    assert replace(found, source=found.source + "\nx = 1").fingerprint() != found.fingerprint()
    assert replace(found, folders=(["cxvae", "csdi"], [])).fingerprint() != found.fingerprint()


@pytest.mark.slow
@pytest.mark.skipif(not shutil.which("git") or not records._in_a_checkout(), reason="needs a checkout")
def test_publishing_replaces_the_results_and_the_list_dates_them(root, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    (place := Path("figures/dataset/smoke")).mkdir(parents=True)
    (place / "old.csv").touch()
    command = ["run", "dataset", "--publish", "--output", "saved.ipynb"]
    assert main([*command, "-p", "out", "mine"]) == 1 and (place / "old.csv").exists()

    assert main([*command, "-p", "preset", "smoke"]) == 0 and not (place / "old.csv").exists()
    head = subprocess.check_output(["git", "rev-parse", "HEAD"], cwd=root, text=True)
    assert head.startswith(records.Record.of(place).commit) and not Path("figures/reruns").exists()
    notes = [cell.source for cell in nbformat.read("saved.ipynb", 4).cells if cell.cell_type == "markdown"]
    assert b"image/png" in Path("saved.ipynb").read_bytes()
    assert sum('preset = "smoke"' in note for note in notes) == 1

    assert main(["list", "dataset"]) == 0 and ": current" in capsys.readouterr().out
    file = place / records.RECORD
    file.write_text(json.dumps(json.loads(file.read_text()) | {"code": "other"}))
    assert main(["list", "dataset"]) == 0 and "OLDER THAN THE CODE" in capsys.readouterr().out
