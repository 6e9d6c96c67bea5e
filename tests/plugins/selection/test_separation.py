"""Separation, against one linear programme over every row."""

import numpy as np
import pandas as pd
import pytest
from featreport.plugins.selection.engine.design import Design
from featreport.plugins.selection.engine.frame import ModelFrame
from featreport.plugins.selection.engine.problem import Problem
from featreport.plugins.selection.engine.separation import find_separation
from featreport.plugins.selection.options import FAMILIES
from scipy.optimize import linprog


def ruled_out(x, y, classes):
    """For each row, how many outcomes some direction rules out. With no classes, `y` holds counts."""
    if classes:
        codes = np.eye(classes)[:, 1:]
        cells = [(row, other) for row in range(len(y)) for other in range(classes) if other != y[row]]
        rows, fixed = [row for row, _ in cells], np.empty((0, x.shape[1] * (classes - 1)))
        slopes = np.array([np.kron(x[row], codes[y[row]] - codes[other]) for row, other in cells])
    else:
        rows, slopes, fixed = np.flatnonzero(y == 0), -x[y == 0], x[y > 0]
    count, size = slopes.shape
    best = linprog(
        np.repeat([0, -1], [size, count]),
        np.hstack([-slopes, np.eye(count)]),
        np.zeros(count),
        np.hstack([fixed, np.zeros((len(fixed), count))]),
        np.zeros(len(fixed)),
        [(None, None)] * size + [(0, 1)] * count,
    )
    return np.bincount(rows, best.x[size:] > 0.5, len(y))


@pytest.mark.parametrize(("family", "classes"), [("binomial", 2), ("multinomial", 3), ("poisson", 0)])
def test_the_separated_rows_are_those_of_a_linear_programme(family, classes):
    separated = 0
    for seed in range(40):
        rng = np.random.default_rng(seed)
        table = pd.DataFrame({"wild": np.rint(10 * rng.standard_t(1.5, 80)).clip(-400, 400) / 10})
        table["amount"] = rng.integers(1, 9, 80) * (rng.random(80) < 0.1) * 1.0
        # A level of extreme rows has only tiny probabilities, whether or not it is separated.
        table["level"] = pd.Categorical(np.where(table.wild.abs().rank(method="first") > 77, "far", "near"))
        if classes:
            y = np.digitize(3 * table.wild + rng.logistic(size=80) + seed % 2 * 9 * table.amount, [0, 3][: classes - 1])
        else:
            y = rng.poisson(np.exp(1 - 3 * table.wild.abs() - seed % 2 * table.amount))
            table["wild"] = table.wild.abs()
        design = Design.of(table, {name: [name] for name in table}, 100, False)
        found = find_separation(Problem.of(ModelFrame.of(design, FAMILIES[family](), y.astype(float))).fit(range(3)))
        expected = ruled_out(design.matrix(slice(0, 80)).T, y, classes)
        counts = (found.rows, found.settled) if found else (0, 0)
        assert counts == ((expected > 0).sum(), (expected == max(classes - 1, 1)).sum()), seed
        separated += bool(found)
    assert separated >= 10
