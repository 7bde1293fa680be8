"""The designs that statisticians try first: offsets, donors, covariates, and values that invite a guess."""

import anndata
import numpy as np
import pandas as pd
import pytest
import torch
from test_table_values import batches, fit

import csdi_nb as cs


def donors(rng, fold=1.0, paired=False):
    "Counts of 150 genes in ten samples. Those of the second group have their first 15 genes times `fold`."
    base, parts = rng.normal(0.5, 1, 150), []
    for k in range(10):
        donor, logs = k % 5 if paired else k, base + rng.normal(0, 0.15, 150)
        logs[:15] += np.log(fold) * (k >= 5)
        x = rng.poisson(np.exp(logs) * rng.lognormal(0, 0.3, (40, 1)))
        notes = {"donor": f"d{donor}", "group": "ab"[k >= 5], "age": 30 + 17 * donor % 41}
        parts.append(pd.DataFrame(x).add_prefix("g").assign(**notes))
    return pd.concat(parts, ignore_index=True)


def among_donors(frame, **options):
    data = cs.data.table(frame, "group", passthrough=["donor", "age"], **options)
    return cs.effects(cs.fit(data, preset="smoke", progress=False), data, "a", "b", replicate="donor")


@pytest.mark.parametrize(("paired", "covariates"), [(False, []), (False, ["age"]), (True, ["age"])])
def test_null_genes_are_found_at_the_stated_rate_though_others_rise_eightfold(paired, covariates):
    found = among_donors(donors(np.random.default_rng(0), 8, paired), covariates=covariates)
    assert found.effect[:15].mean() == pytest.approx(np.log(8), abs=0.2) and (found.fdr[:15] < 0.05).all()
    assert (found.p_value[15:] < 0.05).mean() < 0.12


def test_unbalanced_sites_are_a_covariate_and_a_corrected_table_is_refused(tmp_path):
    rng, second = np.random.default_rng(0), np.arange(80) >= 40
    x = rng.normal(size=(80, 150)) + second[:, None] * rng.normal(size=150)
    notes = {"site": np.where(second, "B", "A"), "group": np.repeat([*"abab"], [34, 6, 6, 34])}
    scans = pd.DataFrame(x).add_prefix("g").assign(**notes, donor=[f"d{k}" for k in range(80)], age=40)
    assert (among_donors(scans, covariates=["site"]).p_value < 0.05).mean() < 0.1

    corrected = fit(scans, "site", passthrough="age", covariates=["group"]).translate(scans, target="A")
    corrected.assign(**{"original site": scans.site}).to_csv(tmp_path / "t.csv", index=False)
    for source in (corrected, tmp_path / "t.csv"):
        with pytest.raises(ValueError, match="with 'site' among its covariates"):
            among_donors(source)


@pytest.mark.parametrize("replicate", [None, "donor"])
def test_a_type_that_responds_strongly_has_its_effect_measured(replicate):
    rng, donor = np.random.default_rng(0), np.arange(600) // 60
    kind = rng.integers(3, size=600)
    x = rng.normal(size=(3, 20))[kind] + rng.normal(size=(600, 20))
    x[(kind == 1) & (donor >= 5), :8] += 4
    frame = batches(a=x[:300], b=x[300:]).assign(kind=kind.astype(str), donor=donor.astype(str))
    data = cs.data.table(frame, "batch", passthrough=["kind", "donor"])
    found = cs.effects(cs.fit(data, progress=False), data, "a", "b", labels="kind", replicate=replicate)
    assert found[found.label == "1"].effect[:8].mean() == pytest.approx(4, abs=0.2)


@pytest.mark.parametrize(("sites", "rows", "offset"), [(2, 200, 1), (2, 40, 3), (4, 80, 1)])
def test_an_offset_along_correlated_features_is_removed_and_the_report_faults_one_that_is_left(
    sites, rows, offset
):
    rng, site = np.random.default_rng(1), np.arange(sites * rows) // rows
    x = 0.8 * rng.normal(size=(len(site), 1)) + 0.6 * rng.normal(size=(len(site), 30))
    frame = pd.DataFrame(x + offset * site[:, None]).assign(batch=site.astype(str))
    model = cs.fit(data := cs.data.table(frame, "batch"), progress=False)
    y = model.translate(frame, target="0").drop(columns="batch").mean(axis=1)
    assert y.groupby(site).mean().std() < 0.1 * offset

    found = cs.report(cs.evaluate(model, data, target="0"))
    assert "gap_beyond_simple" not in found.findings
    assert cs.__version__ in str(found) and "stiffness=1" in str(found)
    model.networks.means[:] = model.networks.centres
    model.networks.reach[:] = torch.inf
    assert "gap_beyond_simple" in cs.report(cs.evaluate(model, data, target="0")).findings


def test_seeds_differ_and_duplicates_do_not_crowd_the_sample():
    rng = np.random.default_rng(0)
    x = np.r_[rng.normal(size=(300, 4)), np.zeros((300, 4))]
    data = cs.data.table(batches(a=x, b=rng.permutation(x) + 2), "batch")
    models = [cs.fit(data, seed=seed, batch_size=200, progress=False) for seed in (0, 1)]
    assert models[0].checkpoint_id != models[1].checkpoint_id
    for model in models:
        moved = model.translate(data.observations("a"), "a", "b")
        assert (moved.to_numpy() - x).mean() == pytest.approx(2, abs=0.15)


@pytest.mark.parametrize("lone", [{"diagnosis": "rare"}, {"dose": 900.0}])
def test_no_covariate_gives_a_patient_away(lone):
    rng = np.random.default_rng(0)
    frame = batches(a=rng.normal(size=(100, 12)), b=rng.normal(size=(100, 12)))
    frame = frame.assign(diagnosis=rng.choice(["x", "y"], 200), dose=rng.uniform(1, 9, 200))
    frame.loc[7, [*lone]] = [*lone.values()]
    other = frame.copy()
    other.iloc[7, :12] = -other.iloc[7, :12]
    spaces = [fit(x, covariates=["diagnosis", "dose"], scale="common").space for x in (frame, other)]
    first, second = (np.array(space.covariates["effects"]) * space.spread for space in spaces)
    np.testing.assert_allclose(first, second, atol=1e-5)
    assert "rare" not in str(spaces[0].schema())


@pytest.mark.parametrize(("level", "spread", "later"), [(80, 3, 115), (0.7, 0.03, 1.05), (20, 3, -15)])
def test_no_bound_is_guessed(level, spread, later):
    rng = np.random.default_rng(0)
    controls = batches(
        a=rng.normal(level, spread, (150, 8)), b=rng.normal(level + 2 * spread, spread, (150, 8))
    )
    patients = batches(a=rng.normal(later, spread, (20, 8)))
    move = fit(controls).translate(patients, target="b").filter(like="f") - patients.filter(like="f")
    assert move.mean(axis=None) == pytest.approx(2 * spread, rel=0.2)


def test_whole_intensities_are_not_taken_for_counts():
    rng = np.random.default_rng(0)
    levels = rng.lognormal(7, 1.2, 600)
    a, b = (gain * levels * rng.lognormal(0, 0.2, (30, 600)) for gain in (1, 2))
    with pytest.warns(match="taken as intensities"):
        y = fit(frame := batches(a=a.round(), b=b.round())).translate(frame[:30], target="b")
    assert y.filter(like="f").sum(axis=1).mean() == pytest.approx(b.sum(1).mean(), rel=0.1)


@pytest.mark.parametrize("width", [1, 6, 30])
def test_a_columns_role_does_not_depend_on_how_many_there_are(width):
    rng = np.random.default_rng(0)
    frame = batches(a=rng.normal(size=(60, width)), b=rng.normal(size=(60, width)))
    notes = {"age": rng.integers(20, 80, 120), "stage": rng.integers(4, size=120), "seen": "01.03.2024"}
    with pytest.warns(match="metadata: age, stage"):
        assert len(cs.data.table(frame.assign(**notes), "batch").space.features) == width


@pytest.mark.parametrize("place", ["layers/corrected", "obsm/X_content", "obs/support"])
def test_annotate_replaces_only_what_it_wrote(place):
    x = np.random.default_rng(0).normal(size=(40, 3))
    cells = anndata.AnnData(x, pd.DataFrame({"batch": ["a", "b"] * 20}).rename(index=str))
    model, ours = fit(cells), cells.copy()
    for target in "ab":
        cs.annotate(model, ours, target)
    assert np.array_equal(ours.layers["corrected"][1::2], x[1::2])

    slot, name = place.split("/")
    getattr(cells, slot)[name] = x[:, 0] if slot == "obs" else x
    with pytest.raises(ValueError, match=f"replace your {place}"):
        cs.annotate(model, cells, "a")
    assert "X_style" not in cells.obsm
