"""Features that a person must check: leaks of the target, and numbers that only number the rows."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Literal, Self

import numpy as np
import pandas as pd
from scipy.stats import rankdata
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

from ..data.dataset import Dataset
from ..data.rows import Array, Rows
from ..data.sampling import deal
from ..prose import count, percent

Code = Literal["leak", "identifier", "plugin"]

LEAK_ROWS = 5000
FEWEST_ROWS = 30
# The share of a constant guess's held-out loss that one column must remove. Honest columns come closest where there
# are several well-separated classes, or a number measured twice.
LEAK_CUTS = {"binary": 0.75, "multiclass": 0.85, "regression": 0.95}


@dataclass(frozen=True)
class Suspect:
    """`evidence` follows the feature's name in a sentence. `cleared` is a person's reason to keep it."""

    feature: str
    code: Code
    evidence: str
    cleared: str | None

    @classmethod
    def of(cls, feature: str, column: str, code: Code, evidence: str, cleared: Mapping[str, str]) -> Self:
        """Clearing one column of a set leaves its other columns suspect."""
        evidence = evidence if column == feature else f"holds {column}, which {evidence}"
        return cls(feature, code, evidence, cleared.get(column, cleared.get(feature)))


def find_suspects(data: Dataset) -> tuple[Suspect, ...]:
    """Features that look like leaks or identifiers, or that the dictionary dates after the outcome."""
    leaks = find_leaks(data.sample(LEAK_ROWS), list(data._owner), data.classes, data.seed)
    late = {
        name: "is known only after the outcome, the dictionary says"
        for name, each in data.dictionary.items()
        if each.known == "after"
    }
    signs: dict[Code, dict[str, str]] = {"leak": leaks | late, "identifier": data._identifiers}
    return tuple(
        Suspect.of(feature, column, code, evidence, data.cleared)
        for code, found in signs.items()
        for column, evidence in found.items()
        if (feature := column if column in data.features else data.feature_of(column))
    )


def find_leaks(rows: Rows, columns: Sequence[str], classes: tuple[str, ...], seed: int) -> dict[str, str]:
    """The evidence against each column that gives the target away alone."""
    if len(rows) < FEWEST_ROWS:
        return {}
    part = deal(rows, 5, np.random.default_rng(seed))
    # Ranks, so that a leak in another scale, such as the target's logarithm, is found too.
    y = rows.y if classes else rankdata(rows.y) / len(rows)
    cut = LEAK_CUTS["regression" if not classes else "binary" if len(classes) == 2 else "multiclass"]
    found = {}
    for column in columns:
        values, evidence = rows.values(column), None
        if classes:
            evidence = _by_being_empty(rows, values, part, classes)
        if not evidence and _follows(values, y, bool(classes)):
            removed = _loss_removed(values, bool(rows.levels(column)), y, len(classes), rows.shares, part)
            if removed >= cut:
                evidence = (
                    f"nearly gives the target away: alone, it removes {percent(removed)} of a constant guess's error"
                )
        if not evidence and len(classes) == 2:
            evidence = _by_marking_events(rows, values, bool(rows.levels(column)), classes)
        if evidence:
            found[column] = evidence
    return found


def _follows(values: Array, y: Array, labelled: bool) -> bool:
    """A quick screen: whether rows with neighbouring values have much closer targets than rows at random."""
    shuffled = np.random.default_rng(0).permutation(len(y))
    steps, chance = np.diff(y[shuffled[np.argsort(values[shuffled], kind="stable")]]), np.diff(y[shuffled])
    if labelled:
        return bool(np.count_nonzero(steps) < 0.6 * np.count_nonzero(chance))
    return bool(steps @ steps < 0.3 * chance @ chance)


def _loss_removed(values: Array, category: bool, y: Array, classes: int, shares: Array, part: Array) -> float:
    targets = np.eye(classes)[y] if classes else y[:, None]
    prior, predicted = shares @ targets, np.empty(targets.shape)
    for held in (part == each for each in range(part.max() + 1)):
        cells = pd.factorize(values, use_na_sentinel=False)[0] if category else _leaves(values, y, classes, ~held)
        weights = shares * len(y) * ~held
        sums = np.array([np.bincount(cells, weights * each) for each in targets.T]).T
        predicted[held] = ((sums + prior / 2) / (np.bincount(cells, weights) + 0.5)[:, None])[cells[held]]
    if classes:
        return float(1 + np.log(predicted[np.arange(len(y)), y]) @ shares / (-np.log(prior[y]) @ shares))
    return float(1 - np.square(predicted[:, 0] - y) @ shares / (np.square(y - prior) @ shares))


def _leaves(values: Array, y: Array, classes: int, train: Array) -> Array:
    ranks = rankdata(values, nan_policy="omit")[:, None]
    tree = DecisionTreeClassifier(criterion="entropy") if classes else DecisionTreeRegressor()
    tree.set_params(max_leaf_nodes=max(4, 2 * classes) if classes else 64, min_samples_leaf=3, random_state=0)
    return np.asarray(tree.fit(ranks[train], y[train]).apply(ranks))


def _by_being_empty(rows: Rows, values: Array, part: Array, classes: tuple[str, ...]) -> str | None:
    gaps = np.isnan(values)
    for code in np.flatnonzero(np.bincount(rows.y) >= 10)[::-1] if gaps.any() else ():
        inside = rows.y == code
        if _loss_removed(gaps * 1.0, True, inside * 1, 2, rows.shares, part) >= LEAK_CUTS["binary"]:
            here, elsewhere = (np.average(gaps[side], weights=rows.shares[side]) for side in (inside, ~inside))
            return f"is empty in {percent(here)} of the “{classes[code]}” rows and {percent(elsewhere)} of the others"
    return None


def _by_marking_events(rows: Rows, values: Array, category: bool, classes: tuple[str, ...]) -> str | None:
    """A column that has one value for everybody, except for most rows of the rarer class and next to no others."""
    rarer = int(np.argmin(np.bincount(rows.y, rows.shares)))
    inside, codes = rows.y == rarer, pd.factorize(values, use_na_sentinel=False)[0]
    others = np.bincount(codes[~inside], minlength=codes.max() + 1)
    marked = (others == 0) & (np.bincount(codes) >= 10) if category else np.zeros(len(others), dtype=bool)
    for unusual in (codes != others.argmax(), marked[codes], np.isnan(values)):
        hits = unusual & inside
        found, pure = rows.shares @ hits / (rows.shares @ inside), rows.shares @ hits >= 0.99 * (rows.shares @ unusual)
        if pure and found >= 0.5 and len(np.unique(rows.unit_codes()[hits])) >= FEWEST_ROWS:
            return (
                f"marks {percent(found)} of the “{classes[rarer]}” rows with values that "
                f"{count(int((unusual & ~inside).sum()), 'other row')} share"
            )
    return None
