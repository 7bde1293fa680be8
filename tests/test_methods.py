"""Every method of the registry, on each kind of data that it declares."""

import matplotlib.pyplot as plt
import numpy as np
import pytest
from test_training import assert_same_run, fit

import csdi_nb as cs
from csdi_nb.engine.train.registry import registry

CASES = [(name, kind, {}) for name, spec in registry().items() for kind in spec.kinds]
CASES += [(name, "images", {"backbone": "stylegan2"}) for name in ("csdi", "bi_gan")]
CASES += [("csdi", "images", {"backbone": name}) for name in ("generic", "palette")]


def taught(method, data, folder):
    if method != "i_stylegan_tr":
        return {}
    fit(data, method="i_stylegan", preset="smoke", run=folder / "teacher", steps=1)
    return {"teacher": str(folder / "teacher")}


def output(model, data):
    if "Translates" in model.capabilities:
        return np.asarray(model.translate(data.observations("a", slice(2)), "a", "b"))
    return np.asarray(model.sample(2, "b"))


@pytest.mark.parametrize(("method", "kind", "settings"), CASES, ids=str)
def test_train_save_load_resume_and_evaluate(pictures, plants, tmp_path, method, kind, settings):
    data = cs.data.table(plants, "site") if kind == "table" else pictures
    settings = settings | taught(method, data, tmp_path)
    whole = fit(data, method=method, preset="smoke", run=tmp_path / "whole", steps=5, **settings)
    fit(data, method=method, preset="smoke", steps=2, **settings).save(tmp_path / "parts")
    fit(data, run=tmp_path / "parts", steps=5)
    assert_same_run(tmp_path / "whole", tmp_path / "parts")

    model = cs.load(tmp_path / "parts", device="cpu")
    np.testing.assert_array_equal(output(model, data), output(whole, data))
    scores = cs.evaluate(model, data, n=2 if "Splits" in model.capabilities and model.searches else 10)
    assert len(scores) and np.isfinite(scores.value).all() and str(cs.report(scores))
    for capability, plot in {
        "Samples": lambda: cs.plots.grid(model, 2, 2),
        "Translates": lambda: cs.plots.translations(model, data, 2, 2),
    }.items():
        if capability in model.capabilities:
            assert all(ax.has_data() for ax in plot().axes)
        else:
            with pytest.raises(ValueError, match=f"needs the capability {capability}"):
                plot()
    plt.close("all")


@pytest.mark.slow
def test_the_penalty_recovers_a_style_that_depends_on_content():
    """All else is equal, the learning rate too."""
    data, found = cs.data.synthetic(seed=0), {}
    for name, settings in {"with": {}, "without": {"orth_weight": 0}}.items():
        scores = (
            cs.evaluate(fit(data, steps=1500, **settings), data, n=300).set_index(["metric", "domain"]).value
        )
        found[name] = scores["r2_neighbours_style_from_style", "within"]
    assert found["with"] > 0.9 and found["with"] > found["without"] + 0.1, found
