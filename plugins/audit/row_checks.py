"""Checks that compare rows."""

from collections.abc import Iterator

from featreport import Finding, NotApplicable, Study, prose
from featreport.data.drift import LARGE_SHIFT, population_stability


def repeated_rows(study: Study) -> Iterator[Finding]:
    """Rows that belong together."""
    if study.group is not None:
        raise NotApplicable(f"{study.group} already says which rows belong together.")
    if (repeats := study.repeats) is None:
        return
    sets = f"{prose.count(repeats.rows, 'row')}, in {prose.count(repeats.sets, 'set')},"
    if repeats.copies:
        message, names = f"{sets} are equal in every feature.", []
        advice = "Our folds keep them together. Remove them if they were entered twice."
    else:
        message = f"{sets} share their {prose.listing(repeats.columns, 4)}, as one customer's rows would."
        names = list(dict.fromkeys(name for column in repeats.columns if (name := study.feature_of(column))))
        advice = (
            "Our folds keep each set whole, but selection counts its rows as independent. Name the key with --group, "
            "or if the rows are independent, say so with --cleared on one of these columns."
        )
    yield Finding(
        "repeated-rows", "medium" if repeats.rows >= 0.05 * len(study.rows) else "low", names, message, advice
    )


def overlap(study: Study) -> Iterator[Finding]:
    """Test rows that the model may have seen."""
    if study.test is None:
        raise NotApplicable("No test rows were given.")
    if (found := study.overlap) is None:
        return
    parts = [f"{found.copies:,} {'is' if found.copies == 1 else 'are'} also in the training data"] * bool(found.copies)
    if found.related:
        verb = "shares its" if found.related == 1 else "share their"
        parts.append(f"{found.related:,} {verb} {prose.listing(found.by, 3)} with a training row")
    message = f"Of {prose.count(len(study.test), 'test row')}, {prose.listing(parts)}."
    if found.copies + found.related < 0.02 * len(study.test):
        yield Finding("overlap", "low", [], f"{message} So few can hardly move a score.", "Check how they got there.")
        return
    advice = "Split the data again so that no row or customer is on both sides."
    if found.related and study.group is None:
        advice += " If the same ones are meant to return, name the --time column, or use --cleared on the key."
    if study.model or not found.can_be_removed:
        yield Finding("overlap", "high", [], f"{message} The held-out score and importances are flattered.", advice)
    else:
        yield Finding(
            "overlap", "medium", [], f"{message} The reference models were fitted without those rows.", advice
        )


def drift(study: Study) -> Iterator[Finding]:
    """Features whose held-out rows are unlike the training rows."""
    if unseen := study.unseen_levels:
        columns = prose.listing((f"{column} ({prose.count(rows, 'row')})" for column, rows in unseen.items()), 4)
        yield Finding(
            "drift",
            "low",
            list(dict.fromkeys(study.feature_of(column) or column for column in unseen)),
            f"Held-out rows have levels that the model never saw, in {columns}.",
            "Check that the model treats a new level sensibly, and that these are not misspellings.",
        )
    if study.test is None and study.rows.times is None:
        if unseen:
            return
        raise NotApplicable("It needs test rows or a time column.")
    holdout = study.models.holdout
    columns_of = [(name, column) for name in study.features for column in study.columns_of(name)]
    shifts: dict[str, float] = {}
    for name, column in columns_of:
        index, p_value = population_stability(holdout.folds[0].train, holdout.rows, column)
        if index >= LARGE_SHIFT and p_value < 0.001 / len(columns_of):
            shifts[name] = max(index, shifts.get(name, 0))
    if shifts:
        names = sorted(shifts, key=lambda name: -shifts[name])
        yield Finding(
            "drift",
            "medium",
            names,
            f"The held-out rows differ from the training rows in "
            f"{prose.listing((f'{name} ({shifts[name]:.2f})' for name in names), 5)}. The figure is the population "
            f"stability index, which is large from {LARGE_SHIFT}.",
            "Find out what changed. The importances describe the held-out rows.",
        )
