"""CSDI on MNIST and on known factors."""

import pandas as pd

from csdi_nb.csdi.studies.synthetic import summary

from .tools import excerpt, listed, markdown, number, read, source

METHODS = {"csdi_no_orth": "Without the penalty", "bi_gan": "B.I. GAN", "csdi": "CSDI"}
STYLE = "r2_neighbours_style_from_style_within"


def _mnist_runs() -> pd.DataFrame:
    "`generic` trains two of `comparison`'s methods with the same settings, so their runs are pooled."
    shared = [
        "method",
        "seed",
        "hardware",
        "colour_kept",
        "digit_kept",
        "effective_colours",
        "effective_digits",
    ]
    runs = pd.concat([read("comparison/quick/runs"), read("generic/quick/runs")[shared]])
    return runs.drop_duplicates(["method", "seed", "hardware"])  # which would be the same run


def mnist() -> str:
    runs = _mnist_runs().groupby("method")
    scores = {
        "colour_kept": ("Colour kept", 2),
        "digit_kept": ("Digit kept", 2),
        "effective_colours": ("Effective colours, of 10", 1),
        "effective_digits": ("Effective digits, of 10", 1),
        "r2_colour_from_style": ("Colour R² from the style code", 2),
        "r2_colour_from_content": ("Colour R² from the content code", 2),
        "lpips_diversity": ("LPIPS diversity", 3),
        "frechet_resnet18": ("Distance from real digits", 1),
    }
    rows = (
        [title, *(listed(runs.get_group(m)[score].agg(["mean", "std"]), digits, " ± ") for m in METHODS)]
        for score, (title, digits) in scores.items()
    )
    kept = {method: listed(some.colour_kept) for method, some in runs}
    return f"""
{markdown(["Mean ± standard deviation", *METHODS.values()], rows)}

Run by run, colour is kept {kept["csdi"]} of the time with the penalty, and {kept["csdi_no_orth"]} without.

{source("comparison/quick", "generic/quick")}
"""


def rivals() -> str:
    runs = read("rivals/quick/runs").query("dependence == 0.8").set_index("method")
    methods = {name: f"`{name}`" for name in ("csdi", "stargan_v2", "i_stylegan_tr", "translator")}
    scores = {"translated_digit": "Source's digit kept", "translated_colour": "Reference's colour taken"}
    return f"{excerpt(runs, 'Translation', methods, scores)}\n\n{source('rivals/quick')}"


def _recovered(table: str, levels: list[str]) -> pd.DataFrame:
    return summary(read(f"recovery/quick/{table}").set_index([*levels, "seed"]))


def known_factors() -> str:
    methods = _recovered("methods", ["mixing", "method"])
    couplings = _recovered("couplings", ["style dimensions", "coupling"])
    cases = {f"{METHODS[method]}, {mixing} mixing": row for (mixing, method), row in methods.iterrows()}
    cases["CSDI with the paper's coupling, additive mixing"] = couplings.loc[2, "shared"]
    rows = (
        [
            case,
            f"{row.recovered:.0f} of {row.seeds:.0f}",
            *(number(row[f"{b} R², within"]) for b in ("content", "style")),
        ]
        for case, row in cases.items()
    )
    table = markdown(["Method", "Runs that recover the factors", "Content R²", "Style R²"], rows)
    return f"{table}\n\n{source('recovery/quick')}"


def identifiability() -> str:
    titles = {"dependence": "Dependence", "degrees": "Degrees short of a right angle", "domains": "Domains"}
    rows = []
    for varied, title in titles.items():
        medians = read(f"identifiability/quick/{varied}").pivot_table(STYLE, varied, "method", "median")
        values = ", ".join(f"{value:g}" for value in medians.index)
        rows.append([f"{title}: {values}", *(listed(medians[method]) for method in METHODS)])
    return f"{markdown(['Median style R²', *METHODS.values()], rows)}\n\n{source('identifiability/quick')}"


def _carried(table: str, metric: str) -> "pd.Series[float]":
    scores = read(f"carrying/quick/{table}")
    return scores[scores.metric == metric].groupby(["method", "seed"]).value.mean()


def carrying() -> str:
    models = {
        "csdi_no_orth, as it is": "Without the penalty",
        "csdi_no_orth, nearest": "The same, with the style that changes the output least",
        "csdi_no_orth, carried": "The same, **carried**",
        "csdi, as it is": "With the penalty",
    }
    scores = _carried("factors", "style_r2"), _carried("digits", "colour_kept")
    colours = _carried("digits", "effective_colours")
    rows = (
        [title, *(listed(score[model]) for score in scores), number(colours[model].mean(), 1)]
        for model, title in models.items()
    )
    header = ["Each seed", "Known factors: style R²", "MNIST: colour kept", "Effective colours"]
    return f"{markdown(header, rows)}\n\n{source('carrying/quick')}"


def cats() -> str:
    scores, truth = (
        read("cats/quick/scores"),
        read("cats/quick/truth").set_index(["answer", "method"]).right_cat,
    )
    values = scores.set_index(["metric", "domain", "method"]).value.sort_index()
    rows = {
        "Distance of samples from real pictures": (values["frechet_resnet18", "all"], 1),
        "Style kept under a new content: photographs": (values["style_kept", "photo"], 2),
        "The same for sketches": (values["style_kept", "sketch"], 2),
        "A translation is nearest to its own cat's sketch": (truth["translation"], 2),
    }
    body = (
        [title, number(row["csdi"], k), number(row["csdi_no_orth"], k)] for title, (row, k) in rows.items()
    )
    return f"""
{markdown(["", "CSDI", "Without the penalty"], body)}

Merely recolouring the photograph finds the right cat {number(truth["recoloured input", "csdi"])} of the time.

{source("cats/quick")}
"""
