"""Time, memory and the estimators' errors."""

from .tools import excerpt, markdown, number, read, source


def training_step() -> str:
    variants = {
        "no penalty": "None",
        "forward": "`forward`, on 16 samples every fourth step",
        "paper, at forward's schedule": "`paper`, on 16 samples every fourth step",
        "forward, whole batch, every step": "`forward`, on the whole batch in every step",
        "paper": "`paper`, on the whole batch in every step",
    }
    steps = read("benchmark/paper/steps").set_index("variant")
    table = excerpt(steps, "Penalty", variants, {"seconds": "Seconds a step", "peak_gb": "Peak GB"})
    return f"{table}\n\n{source('benchmark/paper')}"


def gradient_error() -> str:
    models = {"`palette`": "estimators/quick-seed0/estimators", "DCGAN": "convergence/quick/gradients"}
    rows = []
    for model, name in models.items():
        found = read(name).fillna({"probes": 0}).set_index(["estimator", "probes"])
        for estimator, probes in (("exact", 0), ("paper", 8), ("forward", 2)):
            row = found.loc[estimator, probes]
            cells = number(row.value, 4), number(row.gradient_error, 1), number(row.milliseconds, 0)
            rows.append([model, f"`{estimator}`", *cells])
    table = markdown(["Generator", "Estimator", "Penalty's value", "Gradient's error", "Milliseconds"], rows)
    return f"{table}\n\n{source('estimators/quick-seed0', 'convergence/quick')}"
