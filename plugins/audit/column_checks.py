"""Checks that look at columns."""

from collections.abc import Collection, Iterable, Iterator

import numpy as np
from scipy.sparse.csgraph import connected_components
from scipy.stats import norm, rankdata

from featreport import Array, Cell, Column, Estimate, Finding, Rows, Study, Table, prose

NEARLY_THE_SAME = 0.9
NEARLY_DERIVED = 0.97
GAP_ROWS = 50_000
FEWEST_GAPS = 10
# Each search for the features that one follows from reads the whole sample. Together they may read so many cells.
SEARCHED_CELLS = 15_000_000
FEWEST_SEARCHES = 20


def collinear(study: Study) -> Iterator[Finding]:
    """Sets of features of which one nearly restates another, or follows from a few others."""
    sets = _collinear_sets(study, study.features)
    if not sets:
        return
    named = [prose.listing(map(study.label, names), 5) for names in sets[:3]]
    if len(sets) > 3:
        named.append(f"and {prose.count(len(sets) - 3, 'more set')}, which the table of these sets lists")
    yield Finding(
        "collinear",
        "low",
        [name for names in sets for name in names],
        f"In {'this set' if len(sets) == 1 else 'each of these sets'}, one feature nearly follows from the rest: "
        f"{'; '.join(named)}.",
        "Judge each set as a whole. Its members' separate coefficients and importances are unstable.",
    )


def collinear_table(study: Study, findings: Iterable[Finding]) -> list[Table]:
    """Every set with all its members, if the findings have any."""
    members = {name for finding in findings if finding.code == "collinear" for name in finding.features}
    if not members:
        return []
    sets = _collinear_sets(study, members)
    rows: list[list[Cell]] = [[number, ", ".join(names)] for number, names in enumerate(sets, 1)]
    columns = [Column("Set", "count"), Column("Features", "name")]
    return [Table("Sets of features that nearly restate each other", columns, rows, top=25, searchable=len(rows) > 25)]


def _collinear_sets(study: Study, candidates: Collection[str]) -> list[list[str]]:
    """The connected sets of linked features. Only of `candidates` is it asked whether they follow from a few others."""
    features, associations = study.features, study.associations
    strength = associations.strength[: len(features), : len(features)] - np.eye(len(features))
    linked = strength >= NEARLY_THE_SAME
    closest = strength.max(axis=1)
    likely = sorted(np.flatnonzero((closest >= 0.3) & (closest < 0.99)), key=lambda i: (-closest[i], features[i]))
    for i in likely[: most_searches(study)]:
        if features[i] in candidates:
            predictors, fit = associations.carriers(features[i], features)
            if fit >= NEARLY_DERIVED:
                linked[i, [features.index(name) for name in predictors]] = True
    labels = connected_components(linked, directed=False)[1]
    return [[features[i] for i in np.flatnonzero(labels == label)] for label in np.flatnonzero(np.bincount(labels) > 1)]


def most_searches(study: Study) -> int:
    """For how many features `collinear` seeks a few others that they follow from."""
    return max(SEARCHED_CELLS // (max(study.associations.rows, 1000) * len(study.features)), FEWEST_SEARCHES)


def informative_gaps(study: Study) -> Iterator[Finding]:
    """Columns whose empty rows have another target than their filled ones."""
    gappy = [each.name for each in study.subject.features if each.missing >= FEWEST_GAPS]
    if not gappy:
        return
    rows, found = study.sample(GAP_ROWS), []
    series = {code: rankdata(rows.target.observed(rows.y, code)) for code in rows.target.distinct_outputs}
    columns = [(name, column) for name in gappy for column in study.columns_of(name)]
    needed = norm.isf(0.001 / (len(columns) * len(series)))
    for name, column in columns:
        gaps = np.isnan(rows.values(column))
        if FEWEST_GAPS <= gaps.sum() <= len(rows) - FEWEST_GAPS:
            z, code = max((_gap_evidence(rows, gaps, ranks), code) for code, ranks in series.items())
            if z > needed:
                found.append((z, name, _gap_sentence(study, column, code)))
    if found:
        found.sort(reverse=True)
        names = list(dict.fromkeys(name for _, name, _ in found))
        also = (
            f" The gaps in {prose.listing(map(study.label, names[1:]), 4)} go with the target too." if names[1:] else ""
        )
        advice = "Find out why the values are missing, and whether they will be missing in the same way in use."
        yield Finding("informative-gaps", "low", names, found[0][2] + also, advice)


def _gap_evidence(rows: Rows, gaps: Array, target: Array) -> float:
    """The z score of the covariance, or 0 where the difference is too small to matter."""
    shares = rows.shares
    gap, centred = gaps - gaps @ shares, target - target @ shares
    covariance, variances = gap * centred @ shares, (gap**2 @ shares, centred**2 @ shares)
    if abs(covariance) <= 0.1 * variances[0] * np.sqrt(variances[1]):
        return 0.0
    # With few events among the gaps, the robust error alone is too small.
    robust = Estimate.of(covariance, (gap * centred - covariance) * shares, rows.unit_codes()).error
    return float(abs(covariance) / max(robust, np.sqrt(variances[0] * variances[1] * (shares @ shares))))


def _gap_sentence(study: Study, column: str, code: int) -> str:
    rows = study.rows
    gaps, target = np.isnan(rows.values(column)), rows.target.observed(rows.y, code)
    empty, filled = (float(np.average(target[side], weights=rows.shares[side])) for side in (gaps, ~gaps))
    where = f"Where {study.label(column)} is empty ({prose.count(int(gaps.sum()), 'row')}),"
    if study.classes:
        event = f"{study.target} = {study.classes[code]}"
        return f"{where} {prose.percent(empty)} have {event}, against {prose.percent(filled)} elsewhere."
    per = f" per unit of {study.exposure}" if study.exposure else ""
    return f"{where} {study.target}{per} averages {prose.number(empty)}, against {prose.number(filled)} elsewhere."
