"""The aligner, and the report on it."""

from .tools import excerpt, listed, markdown, number, read, source


def aligner() -> str:
    scores = read("tables/quick/scores").pivot_table("value", ["table", "score"], "method", "median")
    rows = {
        ("cell_lines", "type kept"): "Cell lines in unequal batches: type kept",
        ("cell_lines", "mixing"): "Their mixing",
        ("cell_lines", "neighbours kept"): "Their neighbours kept",
        ("cytof", "mixing"): "Mass cytometry: mixing",
        ("cytof", "neighbours kept"): "Its neighbours kept",
        ("kang, all types", "response error"): "Blood cells: error of a type's mean response",
        ("kang, one type withheld", "response error"): "The same, for a type that the target lacks",
        ("kang, one type withheld", "type kept"): "That type kept",
        ("tablets, all", "error to the twin"): "Tablets on two spectrometers: error",
    }
    methods = {"aligner": "Aligner", "unchanged": "No correction", "mean shift": "Mean shift"}
    methods |= {"transport": "Optimal transport", "Harmony": "Harmony"}
    return f"{excerpt(scores, 'Median', rows, methods)}\n\n{source('tables/quick')}"


def table_studies() -> str:
    found = read("table_studies/quick/scores").groupby(["case", "answer"]).value.median()
    slope, spread, nulls = -found["cortex"], found["metabolites"], found["blood cells"]
    rows = [
        (
            f"Cortex at 23 sites: thinning in µm a year, which is {number(slope['within sites'], 1)} within sites",
            listed(slope[["aligner, with covariates", "aligner"]], 1, " with covariates, and ") + " without",
            f"ComBat with covariates, {number(slope['ComBat, with covariates'], 1)}",
        ),
        (
            "Metabolites, half of them missing: spread of a control sample",
            number(spread["aligner"]),
            f"Centring each batch, {number(spread['centring each batch'])}",
        ),
        (
            "No true effect: 95% intervals that exclude zero",
            f"{nulls['by donors']:.0%} with `replicate`",
            f"{nulls['by rows']:.0%} without",
        ),
    ]
    return f"{markdown(['Question', 'Aligner', 'Beside it'], rows)}\n\n{source('table_studies/quick')}"


def calibration() -> str:
    runs = read("calibration/quick/runs").query("half == 'test'")
    good, ruined = (runs.flagged[runs.verdict == verdict] for verdict in ("good", "ruined"))
    methods = ", ".join(f"`{method}`" for method in runs.method.unique())
    return f"""
We trained {methods} in {runs.case.nunique()} simulated and real cases whose truth is known. On seeds that no
limit was set on, the report passed {(~good).sum()} of {len(good)} good runs, and flagged {ruined.sum()} of
{len(ruined)} ruined ones.

{source("calibration/quick")}
"""
