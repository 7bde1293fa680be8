"""Covariates, late batches, replicates, and doing no harm."""

import numpy as np
import pandas as pd
import pytest
import torch
from test_table_values import batches, fit, genes

import csdi_nb as cs
from csdi_nb.apps.tables.studies.analyses import simulated_sites, unequal_batches
from csdi_nb.apps.tables.studies.cells import simulated_cells
from csdi_nb.apps.tables.studies.populations import populations
from csdi_nb.cli import main


def test_a_curved_effect_survives_sites_that_differ_in_it_from_the_command_line(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (scans := simulated_sites(40, 2, 12)).to_csv("scans.csv", sep=";", decimal=",", index=False)
    flags = "--domain site --covariates age,sex --replicate donor --out out --seeds 0"
    assert main(["table", "scans.csv", "--target", "site A", *flags.split()]) == 0
    y = pd.read_csv("out/translated_to_site_A.csv").filter(like="thickness").mean(axis=1)
    assert np.polyfit(scans.age, y, 2)[0] == pytest.approx(-8e-5, rel=0.25)
    assert np.polyfit(scans.age, y, 1)[0] == pytest.approx(
        np.polyfit(scans.age, -8e-5 * (scans.age - 15) ** 2, 1)[0], rel=0.1
    )
    assert set(pd.read_csv("out/effects.csv").about) == {"replicates: donor"}


@pytest.mark.parametrize(
    ("mistake", "message"),
    [
        (
            lambda x: fit(x.assign(tesla=3.0 - 1.5 * (x.site == "site A")), "site", covariates="tesla"),
            "determines.*'tesla'",
        ),
        (lambda x: fit(x, "site", covariates="site"), "determines.*'site'"),
        (lambda x: fit(x, "site", covariates="aeg"), "Did you mean 'age'"),
        (lambda x: cs.fit(cs.data.table(x, "site", covariates="age"), "csdi"), "has covariates"),
        (
            lambda x: fit(x, "site", covariates="age").encode(x.drop(columns="age")),
            "lacks the covariate 'age'",
        ),
        (lambda x: fit(x, "site", covariates="sex").encode(x.assign(sex="x")), "Unknown level of 'sex'"),
        (lambda x: fit(x, "site").adapt(x), "already knows"),
        (lambda x: fit(x, "site").adapt(x[:2].assign(site="new")), "fewer than 3 rows"),
        (lambda x: fit(x, "site").adapt(x.assign(site="Site A")), "Spell a domain one way"),
    ],
)
def test_mistakes_are_named(mistake, message):
    with pytest.raises(ValueError, match=message):
        mistake(simulated_sites(10, 1, 4))


@pytest.mark.parametrize("kind", ["populations", "wide", "counts"])
def test_an_adapted_model_is_near_a_joint_one_and_moves_no_earlier_code(tmp_path, kind):
    frame = populations(
        [[1, 1, 1], [3, 1, 1], [0, 1, 2]], 200, 100 if kind == "wide" else 20, response=0.05
    ).rows
    if kind == "counts":
        a, b = genes(np.random.default_rng(0), 400, 80, effect=0.7)
        frame = batches(b0=a[:200], b1=a[200:], b2=b)
    early, late = frame[frame.batch != "b2"], frame[frame.batch == "b2"]
    (reference := fit(early)).adapt(frame).save(tmp_path)
    adapted = cs.load(tmp_path)
    assert reference.domains == ("b0", "b1") and adapted.domains == ("b0", "b1", "b2")
    assert torch.equal(adapted.encode(early).content, reference.encode(early).content)
    ours, joint = (
        m.translate(late, target="b0", expected=True).mean(numeric_only=True) for m in (adapted, fit(frame))
    )
    assert (ours - joint).std() < 0.3 * (late.mean(numeric_only=True) - joint).std()
    assert adapted.support(late, target="b0").median() > 0.1
    assert adapted.adapt(late.assign(batch="b3")).domains[-1] == "b3"


def test_a_late_batch_that_holds_two_merged_populations_is_refused():
    rng = np.random.default_rng(0)
    a, b, c, d = rng.normal(size=(4, 100, 8)) + 12 * np.array([0, 1, 0, 1])[:, None, None] * np.eye(1, 8)
    reference = fit(batches(a=a, b=b))
    with pytest.raises(ValueError, match="as 'a' does from 'b'"):
        reference.adapt(batches(both=np.r_[c, d]))
    assert reference.adapt(batches(noisy=3 * c)).domains[-1] == "noisy"


@pytest.mark.parametrize("effect", [0, 0.33])
def test_many_unequal_batches_are_not_harmed(effect):
    read = unequal_batches("overlapping", 12, effect, seed=7)
    assert read["aligner"] > max(read["no correction"], read["shift and gain"]) - 0.01


def test_the_report_checks_every_pair_that_is_written_and_is_not_upset_by_few_held_out_rows():
    rng = np.random.default_rng(0)
    frame = batches(**{f"site {k:02}": rng.normal(size=(40, 6)) + rng.normal(size=6) for k in range(15)})
    data = cs.data.table(frame, "batch", held_out=0.1)
    scores = cs.evaluate(cs.fit(data, progress=False), data, target="site 14")
    checked = scores[scores.metric == "arrangement_kept"].domain
    assert set(checked) == {f"site {k:02} to site 14" for k in range(14)}
    assert not cs.report(scores).findings


@pytest.mark.parametrize("seed", [0, 2, 5])
def test_types_with_responses_of_their_own_are_all_matched_when_one_is_missing(seed):
    cells = simulated_cells(900, 200, seed).query("condition == 'ctrl' or cell_type != 'C'")
    model = cs.fit(cs.data.table(cells, "condition", counts=True), progress=False)
    flagged = (model.support(cells, target="stim") < 0.1).groupby(cells.cell_type).mean()
    assert flagged[["A", "B"]].max() < 0.05 and flagged["C"] > 0.9
