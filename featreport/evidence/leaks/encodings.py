"""A target encoding that was fitted on these very rows, so that each row's own target is in it."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from scipy.special import chdtr, logit

from ...data.digits import last_digit
from ...data.rows import Array, Rows
from .single import PARTS, loss_removed

MOST_CLASSES = 10
MOST_CATEGORIES = 20
MOST_ROWS = 20_000
FEWEST_LEVELS = 3
UNLIKELY = 1e-7
FITTED = "looks like a target encoding that was fitted on these rows"


def find_encodings(rows: Rows, sample: Rows, numbers: Sequence[str], categories: Sequence[str]) -> dict[str, str]:
    """Only the whole table shows an encoding's exact arithmetic, so the sample just picks the columns to try."""
    found = {}
    repeating = {column for column in numbers if _repeats_unevenly(sample.values(column))}
    for y in _targets(rows):
        mean, spread = y.mean(), y.std()
        for column in numbers:
            values = rows.values(column)
            centre = values.mean()
            known = slice(None) if centre == centre else ~np.isnan(values)
            values, target = values[known], y[known]
            if len(values) < len(y) / 2 or np.all(target[:MOST_ROWS] == target[0]):
                continue
            # An encoding has about the target's mean and less than its spread. Columns centred on 0 have that too.
            on_scale = abs((centre if centre == centre else values.mean()) - mean) < 0.15 * spread
            on_scale = on_scale and 0 < values[:: len(values) // 5000 + 1].std() < spread
            weights = None if rows.weights is None else rows.weights[known]
            sign = _matches_its_levels(values, target, on_scale) if column in repeating else None
            if not sign and column in repeating and not rows.classes:
                sign = _is_the_median(values, target)
            if not sign and on_scale:
                sign = _has_the_mean(values, target, mean, weights) or _falls_as_the_target_rises(values, target)
                sign = sign or _falls_within_levels(rows, known, values, target, categories)
            if sign:
                found[column] = f"{FITTED}: {sign}"
    return found


def _targets(rows: Rows) -> list[Array]:
    if not rows.classes:
        if rows.exposure is not None:
            return [rows.y, rows.counted().y]
        return [rows.y, np.log(rows.y)] if rows.y.min() > 0 else [rows.y]
    return [(rows.y == code) * 1.0 for code in np.argsort(-np.bincount(rows.y), kind="stable")[:MOST_CLASSES]]


def _repeats_unevenly(values: Array) -> bool:
    """Whether values repeat though they are written too finely to do so by chance."""
    ordered = np.sort(values)
    steps = ordered[1:] - ordered[:-1]
    apart = steps[steps > 0]
    if len(apart) < FEWEST_LEVELS - 1 or np.count_nonzero(steps == 0) < 0.02 * len(values):
        return False
    return bool(np.median(apart) > 2.5 * last_digit(ordered[~np.isnan(ordered)]) or apart.max() < 0.5)


def _matches_its_levels(values: Array, y: Array, on_scale: bool) -> str | None:
    """The mean target of the rows that share a value follows it far more closely than sampling would allow."""
    codes, distinct = pd.factorize(values)
    counts = np.bincount(codes)
    means = np.bincount(codes, y) / counts
    if len(y) - len(counts) < 10 or not (within := np.square(y - means[codes]).sum() / (len(y) - len(counts))):
        return None
    sign = "the rows that share a value have just the mean target that it stands for"
    if on_scale and (
        _is_too_close(means - distinct, counts / within, 0, 0.1) or _is_smoothed(distinct, means, counts, y.mean())
    ):
        return sign
    steps = np.diff(np.sort(distinct))
    if not on_scale and np.ptp(steps) < 0.5 * steps.max():
        return None  # In a designed experiment, even doses give means that lie closer to a line than chance allows.
    scales = [(means, counts / within, 1e-4)]
    if y.min() == 0 and y.max() == 1:  # Weights of evidence are log odds.
        shares = (means * counts + 0.5) / (counts + 1)
        scales.append((logit(shares), counts * shares * (1 - shares) * (means % 1 > 0), 0.02))
    for response, weights, ratio in scales:
        roots = np.sqrt(weights)
        design = np.column_stack([roots, roots * (distinct - distinct.mean()) / distinct.std()])
        slope = (fit := np.linalg.lstsq(design, roots * response)[0])[1]
        residuals = response - fit[0] - slope * (distinct - distinct.mean()) / distinct.std()
        explains = slope**2 * np.square(design[:, 1]).sum() > 4 * np.square(residuals) @ weights
        if explains and _is_too_close(residuals, weights, 2, 0.4 if on_scale else ratio):
            return sign
    return None


def _is_the_median(values: Array, y: Array) -> str | None:
    """A list price is the median price too, but then many rows pay just that."""
    levels = pd.Series(y).groupby(values)
    medians = levels.median()[levels.size() >= 3]
    digit = last_digit(values)
    if len(medians) < 5 or digit > 0.01 * y.std() or np.sum(np.abs(values - y) < digit) > 2 * levels.ngroups:
        return None
    matches = np.mean(np.abs(medians.to_numpy() - medians.index.to_numpy()) <= digit) >= 0.8
    return "it is the median target of the rows that share its value" if matches else None


def _is_too_close(residuals: Array, weights: Array, fitted: int, ratio: float) -> bool:
    squares, freedom = np.square(residuals) @ weights, np.count_nonzero(weights) - fitted
    return bool(freedom >= FEWEST_LEVELS and squares < ratio * freedom and chdtr(freedom, squares) < UNLIKELY)


def _is_smoothed(distinct: Array, means: Array, counts: Array, prior: float) -> bool:
    """Whether each value is a mean with m rows of the prior added. Levels that share a value give a multiple of m."""
    moved = np.abs(distinct - prior) > 1e-9 * np.ptp(distinct)
    added = counts[moved] * (means - distinct)[moved] / (distinct - prior)[moved]
    if len(added) < 5 or np.quantile(added, 0.1) <= 0:
        return False
    multiples = added / np.quantile(added, 0.1, method="higher")
    return bool(np.mean(np.abs(multiples - multiples.round()) < 0.01) >= 0.8)


def _has_the_mean(values: Array, y: Array, prior: float, weights: Array | None) -> str | None:
    """Means of levels add up to the target's own total, with or without each row's own value left out."""
    error = y.std() / np.sqrt(len(y))
    if abs(prior) < 4 * error or abs(prior - float(f"{prior:.1g}")) < 1e-3 * error:
        return None  # Columns may all have been scaled to a mean of 0, 1 or 100.
    digit = last_digit(values, finest=True)
    own = np.abs(values - prior) > digit  # A level of one row is given the overall mean.
    if digit >= 0.01 * error or own.sum() <= len(y) / 2:
        return None
    misses = [np.average((values - y)[own], weights=each) for each in (None, None if weights is None else weights[own])]
    return "its mean is exactly the target's" if np.abs(misses).min() < min(digit / 2, 1e-4 * error) else None


def _falls_as_the_target_rises(values: Array, y: Array) -> str | None:
    """Leaving a row out lowers its level's mean by as much as its own target is high."""
    values, y = values[:MOST_ROWS], y[:MOST_ROWS]
    order = np.argsort(values)
    if (values - values.mean()) @ y / len(y) < -0.5 * values.std() * y.std():
        return None
    moves = np.diff(y[order])[np.diff(values[order]) > 0]
    falls, rises = (moves < 0).sum(), (moves > 0).sum()
    if y.min() < 0 or y.max() > 1 or np.any(y % 1):
        mirrors = falls - rises > max(6 * np.sqrt(falls + rises), 0.2 * (falls + rises))
    else:
        part, shares = np.arange(len(y)) % PARTS, np.full(len(y), 1 / len(y))
        mirrors = (
            5 <= len(moves) < len(y) / 4
            and np.ptp(y)
            and loss_removed(values, True, y.astype(int), 2, shares, part) > 0.6
        )
    return "its finest differences mirror each row's own target" if mirrors else None


def _falls_within_levels(
    rows: Rows, known: slice | Array, values: Array, y: Array, categories: Sequence[str]
) -> str | None:
    """The levels of a category have the target's means, and within each the column mirrors the target."""
    values, y = values[:MOST_ROWS], y[:MOST_ROWS]
    for column in categories[:MOST_CATEGORIES]:
        codes = pd.factorize(rows.values(column)[known][:MOST_ROWS], use_na_sentinel=False)[0]
        counts = np.bincount(codes)
        encoded, means = ((np.bincount(codes, each) / counts)[codes] for each in (values, y))
        own, target = (values - encoded) * (counts[codes] - 1), y - means
        if len(y) - len(counts) >= 30 and min(own.std(), means.std(), encoded.std()) > 1e-6 * y.std() < target.std():
            mirrors = np.corrcoef(own, target)[0, 1] < -0.8
            if mirrors and np.corrcoef(encoded, means)[0, 1] > 0.8 and own.std() < 2 * target.std():
                return f"within each level of {column}, it falls as the row's own target rises"
    return None
