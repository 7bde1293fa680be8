"""CSDI on MNIST and on known factors."""

import pandas as pd

from csdi_nb.csdi.studies.synthetic import summary

from .tools import Table, excerpt, listed, markdown, number, read, source

METHODS = {"csdi_no_orth": "Without the penalty", "bi_gan": "B.I. GAN", "csdi": "CSDI"}


def _mnist_runs() -> Table:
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
    runs: Table = pd.concat([read("comparison/quick/runs"), read("generic/quick/runs")[shared]])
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
    return f"""
{markdown(["Mean ± standard deviation", *METHODS.values()], rows)}

{source("comparison/quick", "generic/quick")}
"""


def rivals() -> str:
    runs = read("rivals/quick/runs").query("dependence == 0.8").set_index("method")
    methods = {name: f"`{name}`" for name in ("csdi", "stargan_v2", "i_stylegan_tr", "translator")}
    scores = {"translated_digit": "Source's digit kept", "translated_colour": "Reference's colour taken"}
    return f"{excerpt(runs, 'Translation', methods, scores)}\n\n{source('rivals/quick')}"


def _recovered(table: str, levels: list[str]) -> Table:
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


def _carried(table: str, metric: str) -> Table:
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
    header = ["A value for each seed", "Known factors: style R²", "MNIST: colour kept", "Effective colours"]
    return f"{markdown(header, rows)}\n\n{source('carrying/quick')}"
