"""The aligner, and the report on it."""

from .tools import excerpt, listed, markdown, number, read, source


def aligner() -> str:
    scores = read("tables/quick/scores").pivot_table("value", ["table", "score"], "method", "median")
    rows = {
        ("cell_lines", "type kept"): "Cell lines in unequal batches: type kept",
        ("cell_lines", "mixing"): "Cell lines: mixing",
        ("cell_lines", "neighbours kept"): "Cell lines: neighbours kept",
        ("cytof", "mixing"): "Mass cytometry: mixing",
        ("cytof", "neighbours kept"): "Mass cytometry: neighbours kept",
        ("kang, all types", "response error"): "Blood cells: error of a type's mean response",
        ("kang, one type withheld", "response error"): "The same, for a type that the target lacks",
        ("kang, one type withheld", "type kept"): "That missing type: type kept",
        ("tablets, all", "error to the twin"): "Spectra: error against the same sample on another instrument",
    }
    methods = {"aligner": "Aligner", "unchanged": "No correction", "mean shift": "Mean shift"}
    methods |= {"transport": "Optimal transport", "Harmony": "Harmony"}
    return f"{excerpt(scores, 'Median', rows, methods)}\n\n{source('tables/quick')}"


def table_studies() -> str:
    found = read("table_studies/quick/scores").groupby(["case", "answer"]).value.median()
    slope, spread, nulls = -found["cortex"], found["metabolites"], found["blood cells"]
    rows = [
        (
            "Yearly thinning of the cortex in µm, after aligning 23 sites; "
            f"it is {number(slope['within sites'], 1)} within sites",
            listed(slope[["aligner, with covariates", "aligner"]], 1, " with covariates, and ") + " without",
            f"ComBat with covariates, {number(slope['ComBat, with covariates'], 1)}",
        ),
        (
            "Metabolites: the spread of one sample that was measured in every batch",
            number(spread["aligner"]),
            f"Centring each batch, {number(spread['centring each batch'])}",
        ),
        (
            "No true effect: 95% intervals that exclude zero",
            f"{nulls['by donors']:.0%} with `replicate`",
            f"{nulls['by rows']:.0%} without",
        ),
    ]
    return f"{markdown(['Question', 'Aligner', 'Comparison'], rows)}\n\n{source('table_studies/quick')}"


def calibration() -> str:
    runs = read("calibration/quick/runs").query("half == 'test'")
    good, ruined = (runs.flagged[runs.verdict == verdict] for verdict in ("good", "ruined"))
    methods = ", ".join(f"`{method}`" for method in runs.method.unique())
    return f"""
We trained {methods} in {runs.case.nunique()} simulated and real cases whose truth is known. On seeds
not used to set its thresholds, the report passed {(~good).sum()} of {len(good)} runs that matched the
truth, and flagged {ruined.sum()} of {len(ruined)} that clearly did not.

{source("calibration/quick")}
"""
