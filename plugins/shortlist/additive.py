"""The additive model: a linear term for each column, and the curves and pair interactions that its residuals call for.

A candidate term joins if its score test passes Benjamini and Hochberg's rule. The statistic is the sum of the squared
products of the term's inputs with the residuals, and its distribution is Satterthwaite's scaled chi-square.
"""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from scipy.special import chdtrc

from featreport import Array, Rows, deal

from .basis import Basis, basis_of
from .ridge import Ridge, Term, TermKind

# The false discovery rate of a screen. It can be generous, as the penalties hold most false terms near 0.
SCREEN_RATE = 0.1
# The rest only bound the time. With more columns than this, or than there are rows, linear terms are screened too.
MOST_COLUMNS = 250
# Curves and pairs are sought among so many columns, or as many as there are rows.
MOST_SCREENED = 600
# How many inputs one screen may add.
NEW_INPUTS = {"linear": 300, "curve": 160, "pair": 90}
# The strongest columns are tried in pairs of any shape, and others as plain products, within so many multiplications.
STRONGEST = 12
PRODUCTS = 400_000_000
BEST_PAIRS = 8
PASSES = 3


@dataclass(frozen=True, eq=False)
class Additive:
    """The bases of some rows' columns, and the feature that each column belongs to."""

    bases: Mapping[str, Basis]
    owners: Mapping[str, str]

    @classmethod
    def of(cls, rows: Rows, features: Mapping[str, Sequence[str]], seed: int) -> Self:
        """Learn the bases of these features' columns."""
        owners = {column: name for name, columns in features.items() for column in columns}
        parts = deal(rows, 5, np.random.default_rng(seed))
        return cls({column: basis_of(rows, column, parts) for column in sorted(owners)}, owners)

    def fit(self, constant: Ridge) -> Ridge:
        """The model of all the features."""
        return replace(self.grow(constant, set(self.owners.values()), PASSES)).fit(4)

    def correlated(self, features: Sequence[str], among: Collection[str], least: float) -> list[str]:
        """The features with a linear input that correlates at least so strongly with one of another feature."""
        inputs = {name: basis.linear for name, basis in self.bases.items() if self.owners[name] in among}
        owners = np.repeat([self.owners[name] for name in inputs], list(map(len, inputs.values())))
        if len(owners) < 2:
            return []
        close = (np.abs(np.corrcoef(np.vstack(list(inputs.values())))) >= least) & (owners != owners[:, None])
        return [name for name in features if close[owners == name].any()]

    def grow(self, model: Ridge, features: Collection[str], passes: int) -> Ridge:
        """The model with the terms of these features that it lacks."""
        columns = [name for name, basis in self.bases.items() if self.owners[name] in features and len(basis.linear)]
        if len(columns) <= min(MOST_COLUMNS, len(model.likelihood.rows)):
            model = model.plus(self._missing(model, "linear", columns), rounds=4)
        else:
            for _ in range(passes):
                model = model.plus(_screen(model, self._missing(model, "linear", columns)), rounds=4)
        # Curves come first, or the product of two twins would take the place of the curve of one.
        model = model.plus(_screen(model, self._missing(model, "curve", _ranked(model, columns))), rounds=3)
        for _ in range(passes):
            ranked = _ranked(model, columns)
            strongest = ranked[:STRONGEST]
            plain = {name: self.bases[name].factor[: len(self.bases[name].linear)] for name in ranked}
            pairs = self._pairs(model, plain) + self._pairs(
                model, {name: self.bases[name].factor for name in strongest}
            )
            found = _screen(model, self._missing(model, "curve", strongest))
            # Where both screens find a pair, the later and more flexible term stays.
            found += {term.columns: term for term in pairs}.values()
            if not found:
                break
            model = model.plus(found, rounds=2)
        return model

    def _missing(self, model: Ridge, kind: TermKind, columns: Sequence[str]) -> list[Term]:
        known = {term.columns for term in model.terms if term.kind == kind}
        inputs = {name: getattr(self.bases[name], kind) for name in columns if (name,) not in known}
        return [Term(kind, (name,), frozenset([self.owners[name]]), each) for name, each in inputs.items() if len(each)]

    def _pairs(self, model: Ridge, factors: Mapping[str, Array]) -> list[Term]:
        """The products of two columns' `factors` that pass the screen. Only the likeliest few are built."""
        widths = np.cumsum([len(each) for each in factors.values()])
        columns = list(factors)[: np.count_nonzero(widths**2 * model.residuals.size <= PRODUCTS)]
        if len(columns) < 2:
            return []
        first, second = np.triu_indices(len(columns), 1)
        z_scores = _z_scores_of_products(model, [factors[name] for name in columns])[first, second]
        known, terms = {term.columns for term in model.terms}, []
        for at in np.argsort(-z_scores, kind="stable")[:BEST_PAIRS]:
            one, other = sorted([columns[first[at]], columns[second[at]]])
            if (one, other) not in known:
                products = (factors[one][:, None] * factors[other]).reshape(-1, len(model.curvature))
                products -= products.mean(axis=1, keepdims=True)
                terms.append(Term("pair", (one, other), frozenset([self.owners[one], self.owners[other]]), products))
        return _screen(model, terms, tests=len(first))


def _ranked(model: Ridge, columns: Sequence[str]) -> list[str]:
    """The columns whose terms have the largest prior variances."""
    sizes = dict.fromkeys(columns, 0.0)
    for term, size in zip(model.terms, model.variances, strict=True):
        for name in term.columns:
            sizes[name] += size
    return sorted(columns, key=lambda name: -sizes[name])[: min(MOST_SCREENED, len(model.likelihood.rows))]


def _residual_variances(model: Ridge) -> Array:
    """Each row's: half as seen, which allows for outliers, and half as expected, which allows for rare events."""
    expected = model.dispersion * model.curvature * model.likelihood.freedom
    return np.asarray((np.square(model.residuals).sum(axis=0) + expected) / 2)


def _z_scores_of_products(model: Ridge, factors: Sequence[Array]) -> Array:
    """For every two columns, the standardised score statistic of their product, from two products of matrices."""
    row_variances = _residual_variances(model)
    unit = np.sqrt(row_variances.mean())  # Single precision is twice as fast, and needs numbers near 1.
    inputs = np.vstack(factors, dtype=np.float32)
    scores = sum(np.square((inputs * (each / unit).astype(np.float32)) @ inputs.T) for each in model.residuals)
    weighted = np.square(inputs) * (np.sqrt(row_variances) / unit).astype(np.float32)
    variances = (weighted @ weighted.T).astype(float)
    starts = np.cumsum([0, *map(len, factors[:-1])])
    statistic, mean, spread = (
        np.add.reduceat(np.add.reduceat(each, starts), starts, axis=1) for each in (scores, variances, variances**2)
    )
    return np.asarray((statistic - mean) / np.sqrt(spread + 1e-12))


def _screen(model: Ridge, terms: Sequence[Term], tests: int | None = None) -> list[Term]:
    """The terms that pass, the clearest first. They may be the best of more `tests`."""
    if not terms:
        return []
    row_variances = _residual_variances(model)
    inputs = np.vstack([term.inputs for term in terms])
    widths = np.array([len(term.inputs) for term in terms])
    starts = np.cumsum(widths) - widths
    variances = np.einsum("ij,ij,j->i", inputs, inputs, row_variances) / row_variances.sum() + 1e-30
    statistic = np.add.reduceat(np.square(model.residuals @ inputs.T).sum(axis=0), starts) / row_variances.sum()
    statistic /= model.likelihood.design_effects(inputs, starts, model.residuals)
    mean = np.add.reduceat(variances, starts)
    freedom = mean**2 / np.add.reduceat(variances**2, starts) * model.likelihood.freedom
    p_values = chdtrc(freedom, statistic / mean * freedom)
    order = np.lexsort((-statistic / mean, p_values))
    passing = np.flatnonzero(p_values[order] <= SCREEN_RATE * np.arange(1, len(terms) + 1) / (tests or len(terms)))
    order = order[: passing.max(initial=-1) + 1]
    return [terms[at] for at in order[np.cumsum(widths[order]) - widths[order] < NEW_INPUTS[terms[0].kind]]]
