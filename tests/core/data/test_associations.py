import numpy as np
import pandas as pd
import pytest
from simulated import loans, study_of


@pytest.fixture(scope="module")
def associations():
    table, rng = loans(1500), np.random.default_rng(3)
    parts = pd.DataFrame(rng.normal(size=(1500, 4)), columns=list("abcd"))
    table = table.assign(
        near=table.income + 0.5 * rng.normal(size=1500),
        squared=table.debt**2,
        tenure=table.home.map({"owner": "O", "rent": "R", "parents": "P"}),
        postcode=rng.integers(0, 60, 1500).astype(str).astype(object) + "x",
        **parts,
        total=parts.sum(axis=1),
    )
    return table, study_of(table).associations


def test_two_numbers_are_associated_as_spearman_says(associations):
    table, found = associations
    assert found.between("income", "near") == pytest.approx(table.income.corr(table.near, "spearman"), abs=0.01)


def test_groups_hold_numbers_curves_and_categories_and_no_many_levelled_noise(associations):
    _, found = associations
    assert set(found.groups(found.names)) == {("income", "near"), ("debt", "squared"), ("home", "tenure")}
    assert max(found.between("postcode", other) for other in found.names if other != "postcode") < 0.2


def test_a_sum_is_carried_by_its_parts(associations):
    _, found = associations
    carriers, fit = found.carriers("a", found.names)
    assert set(carriers) == {"total", "b", "c", "d"}
    assert fit > 0.9
    assert found.carriers("luck", found.names) == ([], 0)


def test_shared_gaps_are_no_association_but_values_beside_gaps_are():
    rng = np.random.default_rng(4)
    table = loans(600).assign(arm=rng.choice(["drug", "placebo"], 600), twin=lambda t: 2 * t.luck, ticked="yes")
    gaps = rng.random(600) < 0.4
    table.loc[gaps, ["arm", "debt", "luck", "twin", "ticked"]] = np.nan
    found = study_of(table.assign(flag=1 * gaps)).associations
    assert max(found.between("arm", "debt"), found.between("debt", "luck")) < 0.2
    assert found.carriers("debt", found.names) == ([], 0)
    assert min(found.between("luck", "twin"), found.between("ticked", "flag")) > 0.95
