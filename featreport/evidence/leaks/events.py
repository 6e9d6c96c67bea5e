"""A value or a level that only events have, such as a recovery fee, even if most events lack it.

The rows that have such a value are *marked*. They are evidence if nearly all are events, and they are too many for
chance: even if each had four times the usual odds of being an event, so many in a row would have a probability under 1
in 10,000. Three honest causes are then ruled out: the top of a scale, a level among others that differ as widely, and
rows that the other columns show to be events anyway.
"""

from collections.abc import Iterator, Sequence

import numpy as np
from scipy.special import pdtr
from scipy.stats import betabinom, mannwhitneyu

from ...data.rows import Array, Rows
from ...models.references.reference import fit_reference
from ...prose import count, percent

FEWEST_MARKED = 10
# A column with more values than this is an amount, and no set of codes.
FEWEST_AMOUNTS = 10
# One marked row in a hundred may be a slip.
PURITY = 0.99
# The odds ratio that an honest feature may well have, and the level of the tests that allow for it.
HONEST_ODDS = 4
TEST_LEVEL = 1e-4
# A class with more of the rows than this is the normal case, and no event.
COMMONEST_EVENT = 0.65


def find_event_marks(rows: Rows, sample: Rows, columns: Sequence[str], seed: int) -> dict[str, str]:
    """Columns that mark some events and next to no other rows. What the sample suggests is confirmed on all rows."""
    found: dict[str, str] = {}
    in_sample, in_all = (each.target.possible_events(each.y) for each in (sample, rows))
    for (sample_events, which), (events, _) in zip(in_sample, in_all, strict=True):
        if sample_events.mean() > COMMONEST_EVENT:
            continue
        suggested = {name: marks for name in columns if (marks := _marks(sample, name, sample_events)) is not None}
        rest = sorted(set(columns) - set(suggested))
        for column in suggested:
            marks = _marks(rows, column, events)
            if marks is None:
                continue
            exceptions = int((marks & ~events).sum())
            # A Poisson test of whether the exceptions are fewer than the other columns lead one to expect.
            rate = _foretold_exceptions(sample, rest, sample_events, suggested[column], seed)
            if rate is not None and pdtr(exceptions, rate * marks.sum() / HONEST_ODDS) > TEST_LEVEL:
                continue
            share = percent(rows.shares @ (marks & events) / (rows.shares @ events))
            others = f"only {count(exceptions, 'other row')}" if exceptions else "no other row"
            if np.isnan(rows.values(column)[marks]).all():
                found[column] = f"is empty in {share} of {which}, and in {others}"
            else:
                found[column] = f"marks {share} of {which} with values found in {others}"
    return found


def _foretold_exceptions(rows: Rows, columns: Sequence[str], events: Array, marks: Array, seed: int) -> float | None:
    """The marked rows' chance of being no event, by other columns, if that shows them to be the surest of the events.

    The dearest part of town holds only dear houses, as their size foretells. A leak marks doubtful events as well. So
    the marked rows' chance must be under half that of the other events, and lower by a Mann-Whitney test.
    """
    unmarked = events & ~marks
    if rows.classes != 2 or not columns or unmarked.sum() < FEWEST_MARKED:
        return None
    model = fit_reference("linear", 1, rows.take(np.flatnonzero(~marks)), columns, seed)
    chances = 1 - model.predict(rows)[:, rows.y[events][0]]
    rate = float(chances[marks].mean())
    is_clear = mannwhitneyu(chances[marks], chances[unmarked], alternative="less").pvalue < 0.001
    return rate if is_clear and rate < chances[unmarked].mean() / 2 else None


def _marks(rows: Rows, column: str, events: Array) -> Array | None:
    """The rows that a column marks, if they are enough and nearly all are events."""
    values, rate = rows.values(column), events.mean()
    is_category, is_binary = bool(rows.levels(column)), rows.classes == 2
    # Among more classes, honest levels often lie within one. So only an amount counts, which the other rows lack.
    if not rate or (not is_binary and (is_category or len(np.unique(values[:200][~events[:200]][:20])) > 2)):
        return None
    odds = HONEST_ODDS * rate / (1 - rate)
    needed = max(FEWEST_MARKED, np.log(TEST_LEVEL) / np.log(odds / (1 + odds)))
    for marks in _candidates(values, is_category, events, needed, is_binary):
        hits = marks & events
        if hits.sum() >= PURITY * marks.sum() and len(np.unique(rows.unit_codes()[hits])) >= needed:
            return marks
    return None


def _candidates(values: Array, is_category: bool, events: Array, needed: float, is_binary: bool) -> Iterator[Array]:
    """The rows without the usual value of the non-events, then the gaps, then the values that only events have."""
    distinct, codes, counts = np.unique(values, return_inverse=True, return_counts=True)
    if counts.max() < needed:
        return
    others = np.bincount(codes[~events], minlength=len(distinct))
    if is_binary or len(distinct) > FEWEST_AMOUNTS:
        yield codes != others.argmax()
    if not is_binary:
        return
    yield np.isnan(values)
    pure = (others <= (1 - PURITY) * counts) & (counts >= needed)
    if is_category:
        pure &= ~_within_the_spread(counts, others, pure)
    else:
        # The top of an honest scale may hold only events, but then so do most rows at the two values on each side.
        pure &= np.convolve((2 * others - counts) * ~pure, np.ones(5))[2:-2] > 0
        pure &= (len(counts) <= 2 * FEWEST_AMOUNTS) | (counts == counts.max())
    yield pure[codes]


def _within_the_spread(counts: Array, others: Array, pure: Array) -> Array:
    """The levels that may well be so pure by chance, where five or more mixed levels differ as widely as regions do.

    A beta distribution is fitted to the mixed levels' rates by its moments. Each pure level then gets a beta-binomial
    test at 1%, with Bonferroni's correction for the number of levels.
    """
    mixed = ~pure & (counts >= FEWEST_MARKED)
    if pure.any() and mixed.sum() >= 5:
        rates = others[mixed] / counts[mixed]
        mean, variance = rates.mean(), rates.var() - np.mean(rates * (1 - rates) / counts[mixed])
        if 0 < variance < mean * (1 - mean):
            size = mean * (1 - mean) / variance - 1
            return np.asarray(betabinom.cdf(others, counts, mean * size, (1 - mean) * size) * len(counts) > 0.01)
    return np.zeros(len(counts), bool)
