"""The model that is refitted: a line for each feature, and the curves and pairs that its residuals call for."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from scipy.special import chdtrc

from featreport import Array, Rows, deal

from .basis import Basis, basis_of
from .choice import Question
from .ridge import Component, Kind, Ridge

# With more columns than this, or than there are rows, lines are screened as curves are.
MOST_COLUMNS = 250
# Curves and pairs are sought among so many columns, or as many as there are rows.
MOST_SCREENED = 600
# How many inputs one screen may add.
NEW_INPUTS = {"line": 300, "curve": 160, "pair": 90}
# The false discovery rate of a screen. It can be generous, as the penalties silence most false terms.
SCREEN_RATE = 0.1
# The leading columns are tried in pairs of any shape, and others as products of lines, within so many multiplications.
LEADERS = 12
PRODUCTS = 400_000_000
BEST_PAIRS = 8
PASSES = 3


@dataclass(frozen=True, eq=False)
class Additive:
    """The bases of some rows' columns, and the feature that each column belongs to."""

    bases: Mapping[str, Basis]
    owners: Mapping[str, str]

    @classmethod
    def of(cls, question: Question, held: Rows) -> Self:
        """Learn the bases from the question's rows."""
        owners = {column: name for name, columns in question.columns.items() for column in columns}
        parts = deal(question.rows, 5, np.random.default_rng(question.seed))
        return cls({column: basis_of(question.rows, held, column, parts) for column in sorted(owners)}, owners)

    def fit(self, constant: Ridge, features: Collection[str]) -> Ridge:
        """The model of these features, from scratch."""
        return replace(self.grow(constant, set(features), PASSES)).fit(4)

    def correlated(self, features: Sequence[str], among: Collection[str], least: float) -> list[str]:
        """The features with a column whose line correlates at least so strongly with that of another feature."""
        lines = {
            name: basis.line[:, : basis.learnt] for name, basis in self.bases.items() if self.owners[name] in among
        }
        owners = np.repeat([self.owners[name] for name in lines], list(map(len, lines.values())))
        if len(owners) < 2:
            return []
        close = (np.abs(np.corrcoef(np.vstack(list(lines.values())))) >= least) & (owners != owners[:, None])
        return [name for name in features if close[owners == name].any()]

    def grow(self, model: Ridge, features: Collection[str], passes: int) -> Ridge:
        """The model with the terms of these features that it lacks."""
        columns = [name for name, basis in self.bases.items() if self.owners[name] in features and len(basis.line)]
        lines = self._missing(model, "line", columns)
        if len(columns) <= min(MOST_COLUMNS, len(model.likelihood.rows)):
            model = model.plus(lines, 4)
        else:
            for _ in range(passes):
                model = model.plus(_screen(model, self._missing(model, "line", columns)), 4)
        # Curves come first, or the product of two twins would stand in for the curve of one.
        model = model.plus(_screen(model, self._missing(model, "curve", _ranked(model, columns))), 3)
        for _ in range(passes):
            ranked = _ranked(model, columns)
            leaders = ranked[:LEADERS]
            pairs = self._pairs(model, ranked, straight=True) + self._pairs(model, leaders, straight=False)
            # Where both screens find a pair, the later and more flexible term stays.
            found = _screen(model, self._missing(model, "curve", leaders))
            found += {term.columns: term for term in pairs}.values()
            if not found:
                break
            model = model.plus(found, 2)
        return model

    def _missing(self, model: Ridge, kind: Kind, columns: Sequence[str]) -> list[Component]:
        known = {term.columns for term in model.terms if term.kind == kind}
        inputs = {name: getattr(self.bases[name], kind) for name in columns if (name,) not in known}
        return [
            Component(kind, (name,), frozenset([self.owners[name]]), each) for name, each in inputs.items() if len(each)
        ]

    def _pairs(self, model: Ridge, columns: Sequence[str], *, straight: bool) -> list[Component]:
        """Every pair is tested in two products of matrices, and the best few are built and screened."""
        residuals, noise = _residuals(model)
        factors = [self.bases[name].factor[: len(self.bases[name].line) if straight else None] for name in columns]
        edges = np.cumsum([0, *map(len, factors)])
        count = int(np.count_nonzero(edges[1:] ** 2 * residuals.size <= PRODUCTS))
        if count < 2:
            return []
        inputs, starts = np.vstack([each[:, : len(noise)] for each in factors[:count]], dtype=np.float32), edges[:count]
        unit = np.sqrt(noise.mean())
        scores = sum(np.square((inputs * (each / unit).astype(np.float32)) @ inputs.T) for each in residuals)
        rooted = np.square(inputs) * (np.sqrt(noise) / unit).astype(np.float32)
        variances = (rooted @ rooted.T).astype(float)
        first, second = np.triu_indices(count, 1)
        score, mean, spread = (
            np.add.reduceat(np.add.reduceat(each, starts), starts, axis=1)[first, second]
            for each in (scores, variances, variances**2)
        )
        known, terms = {term.columns for term in model.terms}, []
        for at in np.argsort(-(score - mean) / np.sqrt(spread + 1e-12), kind="stable")[:BEST_PAIRS]:
            if (pair := tuple(sorted([columns[first[at]], columns[second[at]]]))) not in known:
                one, other = (factors[place] for place in (first[at], second[at]))
                products = (one[:, None] * other).reshape(-1, one.shape[1])
                products -= products[:, : len(noise)].mean(axis=1, keepdims=True)
                terms.append(Component("pair", pair, frozenset(self.owners[name] for name in pair), products))
        return _screen(model, terms, len(first))


def _ranked(model: Ridge, columns: Sequence[str]) -> list[str]:
    """The columns that the model leans on most."""
    sizes = dict.fromkeys(columns, 0.0)
    for term, size in zip(model.terms, model.variances, strict=True):
        for name in term.columns:
            sizes[name] += size
    return sorted(columns, key=lambda name: -sizes[name])[: min(MOST_SCREENED, len(model.likelihood.rows))]


def _residuals(model: Ridge) -> tuple[Array, Array]:
    """With each row's variance: half as seen, which allows for outliers, and half as expected, for rare events."""
    residuals, curvature = model.slopes
    expected = model.dispersion * curvature * model.likelihood.freedom
    return residuals, (np.square(residuals).sum(axis=0) + expected) / 2


def _screen(model: Ridge, terms: Sequence[Component], tests: int | None = None) -> list[Component]:
    """The terms whose score test passes Benjamini and Hochberg's rule, as the best of so many tests."""
    if not terms:
        return []
    residuals, noise = _residuals(model)
    inputs = np.vstack([term.inputs[:, : len(noise)] for term in terms])
    widths = np.array([len(term.inputs) for term in terms])
    starts, variances = np.cumsum(widths) - widths, np.einsum("ij,ij,j->i", inputs, inputs, noise) / noise.sum() + 1e-30
    score = np.add.reduceat(np.square(residuals @ inputs.T).sum(axis=0), starts) / noise.sum()
    score /= model.likelihood.design_effects(inputs, starts, residuals)
    # Satterthwaite's chi-square, which has the mean and variance of a weighted sum of squares.
    mean = np.add.reduceat(variances, starts)
    freedom = mean**2 / np.add.reduceat(variances**2, starts) * model.likelihood.freedom
    p_values = chdtrc(freedom, score / mean * freedom)
    order = np.lexsort((-score / mean, p_values))
    passing = np.flatnonzero(p_values[order] <= SCREEN_RATE * np.arange(1, len(terms) + 1) / (tests or len(terms)))
    order = order[: passing.max(initial=-1) + 1]
    return [terms[at] for at in order[np.cumsum(widths[order]) - widths[order] < NEW_INPUTS[terms[0].kind]]]
