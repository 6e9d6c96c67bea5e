import json
import re

import numpy as np
import pandas as pd
import pytest
from simulated import flagged, loans, run, study_of

GIVEN, FAMILY = ["Mary", "Tariq", "John", "Ingrid", "David", "Zoltan"], ["Okafor", "Smith", "Berg", "Tanaka"]
PEOPLE = {
    "contact": [f"reader{i}@example.org" for i in range(12)],
    "seen by": [f"{first} {last}" for first in GIVEN for last in FAMILY],
    "담당": [f"{last}{first}" for last in "김이박최" for first in ("민수", "지영", "서준")],
    "врач": [
        f"{last} {first}" for last in ("Иванова", "Петрова", "Сидорова") for first in ("Анна", "Ольга", "Вера", "Юлия")
    ],
    "chart": [f"MRN-{88100 + 7 * i}" for i in range(15)],
    "case": [f"P-{3100 + 37 * i}" for i in range(25)],
    "ni": [f"QQ {10 + i} 34 {90 - i} C" for i in range(15)],
    "line": [f"+44 20 7946 {1000 + 37 * i}" for i in range(15)],
    "numero": [4155550000 + 137 * i for i in range(15)],
    "ref": [7310001 + 7 * i for i in range(30)],
    "Kundennummer": [48211 + 13 * i for i in range(15)],
    "patient_no": [48211 + 13 * i for i in range(15)],
}
THINGS = {
    "state": ["New York", "New Jersey", "North Dakota", "South Dakota", "West Virginia", "Rhode Island"],
    "job_name": [
        f"{rank} {job}" for rank in ("Senior", "Junior", "Lead") for job in ("Analyst", "Clerk", "Nurse", "Cook")
    ],
    "band": [f"{i}00000-{i}99999" for i in range(1, 13)],
    "fiscal": [f"FY{1995 + i}" for i in range(25)],
    "zip": [f"0{2100 + i}" for i in range(12)],
    "subject": ["maths", "art", "music", "history", "biology", "physics", "latin", "sport", "drama", "law"],
    "population": [1_000_003 + 77_777 * i**2 for i in range(8)] + [81_234, 912_345, 23_456_789],
    "stamp": [1_700_000_000 + 86_399 * i for i in range(20)],
    "store_id": [f"S{i}" for i in range(20)],
}


def table_of(name, values):
    rng, who = np.random.default_rng(0), np.repeat(range(len(values)), 12)
    x = rng.normal(size=len(who))
    return pd.DataFrame({name: [values[i] for i in who], "x": x, "y": x + 2 * rng.normal(size=len(values))[who]})


@pytest.mark.parametrize("name", PEOPLE)
def test_people_are_suspects_whose_rows_stay_together_and_who_are_never_printed(name):
    table = table_of(name, PEOPLE[name])
    report = run(table, "data", "checks", "backward", "decision-tree")
    printed = json.dumps(report.to_dict()["sections"], ensure_ascii=False).replace(",", "")
    assert flagged(report, "identifier") == {name}
    assert not [value for value in PEOPLE[name] if re.search(rf"(?<![\d.]){re.escape(str(value))}", printed)]
    assert study_of(table).repeats.sets == len(PEOPLE[name])


@pytest.mark.parametrize("name", THINGS)
def test_things_are_not_people(name):
    table = table_of(name, THINGS[name])
    assert not study_of(table.assign(y=table.y + np.random.default_rng(1).normal(0, 3, len(table)))).suspects


@pytest.mark.parametrize("rows", [11, 21, 41])
@pytest.mark.parametrize("unit", [1, 100])
def test_no_percentile_bin_or_split_point_is_one_persons_value(rows, unit):
    for seed in range(5):
        pay = unit * np.random.default_rng(seed).choice(np.arange(20_000, 90_000, unit) // unit, rows, replace=False)
        study = study_of(loans(rows).assign(pay=pay))
        texts = [each.label for each in study.bins("pay")] + study.spell_percentiles("pay", [0.25, 0.5, 0.75])
        texts += [study.spell_split("pay", value) for value in pay]
        assert not {f"{value:,}" for value in pay} & {text.removeprefix("≈") for text in texts if text}


def test_a_split_point_parts_the_rows_as_the_threshold_does():
    study = study_of(loans(100))
    values = np.sort(study.rows.values("income"))
    points = [study.spell_split("income", value) for value in values]
    assert points[:4] + points[-5:] == [None] * 9
    parted = [(values <= float(point.replace("−", "-"))).sum() for point in points[4:-5]]
    assert np.abs(parted - np.arange(5, 96)).max() <= 1


def test_bins_cover_the_rows_that_may_be_shown():
    table = loans().assign(debt=lambda t: t.debt.mask(t.index < 20))
    table.loc[:2, "home"] = "castle"
    study = study_of(table)
    *ranges, gaps = study.bins("debt")
    assert (gaps.label, list(gaps.members)) == ("empty", list(range(20)))
    assert sorted(np.concatenate([each.members for each in ranges])) == list(range(20, 400))
    assert all(table.debt[each.members].min() < each.middle < table.debt[each.members].max() for each in ranges)
    assert {each.label: len(each.members) for each in study.bins("home")} == table.home[3:].value_counts().to_dict()


def test_single_precision_is_spelled_as_it_was_written():
    study = study_of(loans(100).assign(rate=[1.799999952, 40.7123456] * 50))
    assert [each.label for each in study.bins("rate")] == ["1.8", "40.7123456"]
