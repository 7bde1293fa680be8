"""CxVAE's Table 1."""

import pandas as pd

from csdi_nb.engine.studies.summaries import margin

from .tools import Table, listed, markdown, read, source

SCORES = {"regression_error": "Regression error", "translation_error": "Translation error", "mig": "MIG"}
METHODS = {"gvae": "GVAE", "ada_gvae": "AdaGVAE", "coco_funit": "COCO-FUNIT", "cxvae": "CxVAE"}


def _runs(dataset: str) -> Table:
    "The tuned baselines, and the dataset's other cases."
    tuned, usual = read(f"tuned_baselines/{dataset}-quick/runs"), read(f"{dataset}/quick/runs")
    tuned = tuned[tuned.case.str.contains("×")].assign(case=lambda runs: runs.case.str.partition(" ×")[0])
    return pd.concat([tuned, usual[~usual.case.isin(tuned.case)]])


def _table(dataset: str, cases: dict[str, str], papers: list[str], digits: int) -> str:
    runs, rows = _runs(dataset).groupby("case"), []
    for (case, title), theirs in zip(cases.items(), papers, strict=True):
        values = (runs.get_group(case)[score].dropna() for score in SCORES)
        cells = (listed([x.mean(), margin(x)], digits, " ± ") if len(x) else "" for x in values)
        rows.append([title, *cells, theirs])
    table = markdown([dataset.title(), *SCORES.values(), "The same three in the paper"], rows)
    return f"{table}\n\n{source(f'{dataset}/quick', f'tuned_baselines/{dataset}-quick')}"


def schools() -> str:
    simple = {
        "shrinkage": "Shrinkage in each school",
        "floor: Bayes in the school": "The best possible",
        "floor: no context": "The best possible from one row alone",
    }
    papers = ["0.41, 0.49, 0.04", "0.41, 0.49, 0.05", "0.40, 0.49, 0.04", "0.35, 0.37, 0.44", "", "", ""]
    return _table("schools", METHODS | simple, papers, 3)


def teapots() -> str:
    papers = ["0.08, 0.23, 0.09", "0.09, 0.15, 0.39", "0.05, 0.13, 0.13", "0.05, 0.08, 0.72"]
    return _table("teapots", METHODS, papers, 4)
