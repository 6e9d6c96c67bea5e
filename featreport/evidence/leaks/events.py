"""A value or a level that only events have, such as a recovery fee, even if most events lack it."""

from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd
from scipy.special import pdtr
from scipy.stats import betabinom, mannwhitneyu

from ...data.rows import Array, Rows
from ...models.references.reference import fit_reference
from ...prose import count, percent

FEWEST_MARKED = 10
FEWEST_AMOUNTS = 10
PURITY = 0.99
# Rows that are likely to be events anyway must not explain the marks: not even if each had these odds of being one.
LIKELY = 4
UNLIKELY = 1e-4
SUREST = 0.001
FEWEST_LEVELS = 5
BY_CHANCE = 0.01


def find_event_marks(rows: Rows, sample: Rows, columns: Sequence[str], seed: int) -> dict[str, str]:
    """Columns that mark some events and next to no other rows. What the sample suggests is confirmed on all rows."""
    found: dict[str, str] = {}
    for (inside, which), (everywhere, _) in zip(_events(sample), _events(rows), strict=True):
        if inside.mean() > 0.65:
            continue
        suggested = {column: marks for column in columns if (marks := _marks(sample, column, inside)) is not None}
        rest = sorted(column for column in columns if column not in suggested)
        for column in suggested:
            if (marks := _marks(rows, column, everywhere)) is None:
                continue
            others = int((marks & ~everywhere).sum())
            doubt = _doubt_of_the_surest(sample, rest, inside, suggested[column], seed)
            if doubt is not None and pdtr(others, doubt * marks.sum() / LIKELY) > UNLIKELY:
                continue
            share = percent(rows.shares @ (marks & everywhere) / (rows.shares @ everywhere))
            fellows = f"only {count(others, 'other row')}" if others else "no other row"
            found[column] = (
                f"is empty in {share} of {which}, and in {fellows}"
                if np.isnan(rows.values(column)[marks]).all()
                else f"marks {share} of {which} with values found in {fellows}"
            )
    return found


def _doubt_of_the_surest(rows: Rows, columns: Sequence[str], inside: Array, marks: Array, seed: int) -> float | None:
    """The marked rows' chance of being no event, by other columns, if that shows them to be the surest of the events.

    The dearest part of town holds only dear houses, as their size foretells. A leak marks doubtful events as well.
    """
    unmarked = inside & ~marks
    if rows.classes != 2 or not columns or unmarked.sum() < FEWEST_MARKED:
        return None
    model = fit_reference("linear", 1, rows.take(np.flatnonzero(~marks)), columns, seed)
    doubts = 1 - model.predict(rows)[:, rows.y[inside][0]]
    doubt = float(doubts[marks].mean())
    is_clear = mannwhitneyu(doubts[marks], doubts[unmarked], alternative="less").pvalue < SUREST
    return doubt if is_clear and doubt < doubts[unmarked].mean() / 2 else None


def _events(rows: Rows) -> Iterator[tuple[Array, str]]:
    if not rows.classes:
        yield rows.y != 0, f"the rows where {rows.target.name} is not 0"
    for code, label in enumerate(rows.target.classes):
        yield rows.y == code, f"the rows with {rows.target.name} = {label}"


def _marks(rows: Rows, column: str, inside: Array) -> Array | None:
    values, rate = rows.values(column), inside.mean()
    head = values[np.flatnonzero(~inside[:200])[:20]]
    category = bool(rows.levels(column))
    if rows.classes != 2 and (category or len(np.unique(head)) > 2):
        return None
    odds = LIKELY * rate / (1 - rate)
    needed = max(FEWEST_MARKED, np.log(UNLIKELY) / np.log(odds / (1 + odds)) if rate else np.inf)
    for marks in _candidates(values, category, inside, needed, rows.classes == 2):
        hits = marks & inside
        independent = hits.sum() if rows.units is None else len(np.unique(rows.units[hits]))
        if independent >= needed and hits.sum() >= PURITY * marks.sum():
            return marks
    return None


def _candidates(values: Array, category: bool, inside: Array, needed: float, binary: bool) -> Iterator[Array]:
    """Among more classes, or amounts, honest levels often lie within one, so only an amount's presence counts there."""
    ordered = np.sort(values)
    span = int(min(needed, len(values)))
    if not (ordered[span - 1 :] == ordered[: len(values) - span + 1]).any() and not np.isnan(ordered[-span]):
        return
    distinct, codes, counts = np.unique(values, return_inverse=True, return_counts=True)
    others = np.bincount(codes[~inside], minlength=len(distinct))
    if binary or len(distinct) > FEWEST_AMOUNTS:
        yield codes != others.argmax()
    if not binary:
        return
    yield np.isnan(values)
    pure = (others <= (1 - PURITY) * counts) & (counts >= needed)
    if category:
        pure &= ~_within_the_spread(counts, others, pure)
    else:
        # The top of an honest scale may hold only events, but then so do most of the values beside it.
        nearby = pd.DataFrame({"others": others * ~pure, "rows": counts * ~pure}).rolling(5, 1, center=True).sum()
        pure &= (nearby["others"] > nearby["rows"] / 2).to_numpy()
        pure &= (len(counts) <= 2 * FEWEST_AMOUNTS) | (counts == counts.max())
    yield pure[codes]


def _within_the_spread(counts: Array, others: Array, pure: Array) -> Array:
    """The levels that may well be so pure by chance, where the mixed levels differ as widely as regions do."""
    mixed = ~pure & (counts >= FEWEST_MARKED)
    if not pure.any() or mixed.sum() < FEWEST_LEVELS:
        return np.zeros(len(counts), bool)
    rates = others[mixed] / counts[mixed]
    mean, spread = rates.mean(), rates.var() - np.mean(rates * (1 - rates) / counts[mixed])
    if not 0 < spread < mean * (1 - mean):
        return np.zeros(len(counts), bool)
    size = mean * (1 - mean) / spread - 1
    return np.asarray(betabinom.cdf(others * pure, counts, mean * size, (1 - mean) * size) * len(counts) > BY_CHANCE)
