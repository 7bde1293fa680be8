"""CSDI on photographs, and the translator."""

import pandas as pd

from .tools import Table, excerpt, listed, markdown, number, read, read_parts, source

WAYS = {"unchanged": "Unchanged", "the reference": "The reference itself", "mean shift": "Mean shift"}
TASKS = {
    "animal_faces": "Dog to wild animal",
    "celeba": "CelebA, to male",
    "horse2zebra": "Horse to zebra",
    "eth80": "ETH-80's toys",
}
SCORES = {
    "target": "Read as the target",
    "source": "Source found",
    "smile": "Smile kept",
    "reference": "Reference's colours",
    "distance": "Distance (lower is better)",
    "view": "The source's view",
    "toy": "The reference's toy",
    "both": "Both",
}
VARIANTS = {
    "csdi": "Both conditions",
    "no_matching": "Without matching",
    "csdi_no_orth": "Without the penalty",
    "independent": "With independent codes",
}


def _ablation() -> Table:
    return read_parts("penalty_on_photographs/quick", "scores", ["task", "method", "seed"])


def _minutes(runs: Table) -> str:
    return listed(runs.seconds.agg(["min", "max"]) / 60, 0, " to ")


def photographs() -> str:
    folders = [f"real_photographs/{name}" for name in ("quick", "quick-with-penalty", "long")]
    quick, penalised, long = (read(f"{folder}/scores") for folder in folders)
    ablated = _ablation().query("method == 'csdi_no_orth'")  # which has the default settings
    others = quick[(quick.method == "csdi") & ~quick.task.isin(ablated.task)]  # so that a seed counts once
    trained = {
        "**CSDI**": pd.concat([others, ablated]),
        "With the penalty": penalised.query("method == 'csdi'"),
        "The preset `long`": long.query("method == 'csdi'"),
    }
    untrained = {title: quick[quick.method == way] for way, title in WAYS.items()}
    runs = pd.concat(some.assign(row=title) for title, some in (untrained | trained).items())
    tables = []
    for task, corner in TASKS.items():
        means = runs[runs.task == task].groupby("row", sort=False).mean(numeric_only=True)
        columns = {key: title for key, title in SCORES.items() if means[key].notna().all()}
        tables.append(excerpt(means, corner, {row: row for row in means.index}, columns))
    times = (
        f"With bf16, `quick` took {_minutes(quick)} minutes, and `long` {_minutes(long)}. "
        "A CPU without bf16 is slower."
    )
    return "\n\n".join([*tables, times, source(*folders, *ablated.folder.unique())])


def conditions() -> str:
    runs = _ablation().dropna(subset="both")
    both = runs.groupby(["method", "task"]).both.agg(listed)
    rows = [[title, both[key, "eth80"], both[key, "eth80_dependent"]] for key, title in VARIANTS.items()]
    header = ["ETH-80: view and toy right, by seed", "Toys seen from all sides", "Each mostly from one side"]
    return f"{markdown(header, rows)}\n\n{source(*runs.folder.unique())}"


def conditions_on_animals() -> str:
    runs, scores = _ablation().query("task == 'animal_faces'"), ["target", "source", "reference", "distance"]
    cells = runs.groupby("method")[scores].agg(listed)
    rows = [[title, *cells.loc[key]] for key, title in VARIANTS.items() if key in cells.index]
    header = ["Dog to wild animal, for each seed", *(SCORES[score] for score in scores)]
    return f"{markdown(header, rows)}\n\n{source(*runs.folder.unique())}"


def translator() -> str:
    medians = read("translator/quick/scores").groupby(["task", "trial", "answer"]).median(numeric_only=True)
    trials = {
        ("mnist", "digit to background, with a reference"): "MNIST, with a reference",
        ("sketches", "photo to sketch, with a reference"): "Cats into sketches, with a reference",
        ("sketches", "sketch to photo"): "Sketches into cats, with no reference",
        ("cameras", "first to second"): "Cats into a softer, warmer camera",
        ("lamps", "left to right"): "Real faces, from light on the left to the right",
        ("scanners", "aperio to hamamatsu"): "Real tissue, from one scanner to another: colour difference ΔE",
    }
    rows = []
    for trial, title in trials.items():
        errors, digits = (
            (medians.delta_e.loc[trial], 1) if "scanners" in trial else (medians.error.loc[trial], 4)
        )
        simple = errors[errors.index.str.contains("colour transfer|histogram matching|pixel gain")]
        rows.append([title, number(errors["translator"], digits), number(simple.min(), digits)])
    seconds = read("translator/quick/photograph").groupby("pixels").seconds.max()
    return f"""
{markdown(["Median error", "Translator", "Best baseline"], rows)}

Translating a photograph of 12 million pixels took {seconds[12_000_000]:.0f} seconds, and a slide of
40,000 × 40,000 pixels {seconds[40_000**2] / 60:.0f} minutes.

{source("translator/quick")}
"""
