"""Tables whose truth is known, and short ways to analyse them."""

from pathlib import Path

import numpy as np
import pandas as pd

import featreport
from featreport.building import build_study
from featreport.settings import Settings

EXAMPLES = Path(__file__).parent.parent / "examples"


def loans(rows=400, seed=0, classes=None):
    """y follows `income` most, then `debt` and `home`. `luck` and `branch` are noise."""
    rng = np.random.default_rng(seed)
    table = pd.DataFrame({name: rng.normal(size=rows) for name in ("luck", "debt", "income")})
    table["home"] = rng.choice(["owner", "rent", "parents"], rows)
    table["branch"] = rng.integers(1, 9, rows)
    y = 2 * table.income - 0.8 * table.debt + 1.2 * (table.home == "rent") + rng.normal(size=rows)
    return table.assign(y=pd.qcut(y, len(classes), labels=classes).tolist() if classes else y)


def numbers(rows=400, seed=0, classes=None):
    return loans(rows, seed, classes).drop(columns="home")


def visits(people=120, each=6, seed=0):
    """Several rows a person. `height` and `savings` are the person's constants, and mean nothing."""
    rng = np.random.default_rng(seed)
    who = np.repeat(np.arange(people), each)
    dose = rng.normal(size=len(who))
    constants = {name: rng.normal(size=people)[who] for name in ("height", "savings")}
    y = dose + rng.normal(size=people)[who] + 0.3 * rng.normal(size=len(who))
    return pd.DataFrame({"who": who, "dose": dose, **constants, "y": y}).sample(frac=1, random_state=0)


def fitted(model, table):
    return model.fit(table.drop(columns="y"), table.y)


def study_of(table, **settings):
    return build_study(table, Settings.of({"target": "y", "jobs": 1, **settings}))[0]


def run(table, *only, **settings):
    return featreport.analyze(table, **{"target": "y", "only": only, "strict": True, "jobs": 1, **settings})


def scores(report, section, name=None):
    (ranking,) = (each for each in report[section].rankings if name in (None, each.name))
    return {score.feature: score.value for score in ranking.scores}


def found(report, code):
    return [each for section in report.record.sections for each in section.findings if each.code == code]


def flagged(report, code):
    return {name for finding in found(report, code) for name in finding.features}


def blocks(section, kind):
    return [block for block in section.blocks if block.type == kind]
