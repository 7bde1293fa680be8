"""The papers' claims beside our numbers: the lists of reproduction.toml, and the README's table."""

from csdi_nb.csdi.datasets.mnist import information
from csdi_nb.reproduction.items import items

from .csdi import METHODS, _mnist_runs, _recovered
from .cxvae import _runs
from .tools import listed, markdown, number, read


def _numbers() -> dict[str, str]:
    "What the fields in reproduction.toml stand for."
    means = _mnist_runs().groupby("method").mean(numeric_only=True).loc[[*METHODS]]
    digits = {"lpips_diversity": 3, "frechet_resnet18": 1}
    found = {score: listed(means[score], digits.get(score, 2), " / ") for score in means}

    for setting, runs in read("sensitivity/quick/runs").groupby("setting"):
        tried = runs.groupby("value_tried").mean(numeric_only=True)
        found[setting] = (
            f"LPIPS {listed(tried.lpips_diversity)}; distance {listed(tried.frechet_resnet18, 0)}"
        )
        found[f"{setting}_colour"] = listed(tried.colour_kept)

    cost = read("stylegan_cost/quick/steps").set_index("variant").seconds
    errors = read("schools/quick/runs").groupby("case").regression_error.mean()
    return found | {
        "bits": number(information(0.8)),
        "stylegan_time": number(cost["csdi"] / cost["stylegan2_ada"]),
        "gaps": listed(read("conditional_shift/quick/gaps").groupby("shift")["gvae - cxvae"].mean()),
        "context_alone": number(errors["context alone"]),
        "adversary_alone": number(errors["adversary alone"]),
    }


def _claims(paper: str) -> str:
    numbers, rows = _numbers(), []
    for item in items([paper]):
        names = dict.fromkeys(run.split()[0] for run in item.runs)
        links = ", ".join(f"[`{name}`](../nbs/experiments/{name}.ipynb)" for name in names)
        rows.append([item.title, links, item.theirs, item.ours.format_map(numbers), item.verdict])
    return markdown(["In the paper", "Notebook", "The paper's result", "Ours", "Verdict"], rows)


def csdi_claims() -> str:
    return _claims("csdi")


def cxvae_claims() -> str:
    return _claims("cxvae")


def headline() -> str:
    kept = _mnist_runs().groupby("method").colour_kept.mean()
    found = _recovered("methods", ["mixing", "method"]).groupby("method").sum()
    errors = _runs("schools").groupby("case").translation_error.mean()
    rows = [
        (
            "CSDI keeps a style as content changes",
            f"On MNIST, {kept['csdi']:.0%} of the time, "
            f"against {kept['csdi_no_orth']:.0%} without the penalty",
            "Reproduces",
        ),
        (
            "Its images are better, and more diverse",
            "Level with those made without the penalty",
            "Not in our smaller runs",
        ),
        (
            "It finds factors that depend on each other",
            f"In {found.recovered['csdi']} simulated runs of {found.seeds['csdi']}, "
            f"against {found.recovered['csdi_no_orth']} without the penalty",
            "Reproduces, with [one change](docs/reproduction.md#known-factors)",
        ),
        ("It leads on AFHQ and CelebA-HQ", "Not run", "Needs a GPU"),
        (
            "CxVAE beats other group VAEs under conditional shift",
            f"A translation error of {errors['cxvae']:.2f} on simulated test scores, "
            f"against {errors[['gvae', 'ada_gvae', 'coco_funit']].min():.2f} for the best baseline",
            f"Reproduces. A formula with no network gets {errors['shrinkage']:.2f}",
        ),
    ]
    return markdown(["The papers' claim", "Ours", "Verdict"], rows)
