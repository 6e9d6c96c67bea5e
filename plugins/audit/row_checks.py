"""Checks that compare rows."""

from collections.abc import Iterator

import numpy as np

from featreport import LARGE_SHIFT, Finding, NotApplicable, Severity, Study, population_stability, prose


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
            "Our folds keep each set whole. Name the key with --group, "
            "or if the rows are independent, say so with --cleared on one of these columns."
        )
    yield Finding(
        "repeated-rows", "medium" if repeats.rows >= 0.05 * len(study.rows) else "low", names, message, advice
    )


def ordered_rows(study: Study) -> Iterator[Finding]:
    """Rows that follow each other in time."""
    if study.time is not None:
        raise NotApplicable(f"{study.time} already puts the rows in order of time.")
    if len(study.rows) < 30:
        raise NotApplicable("It needs 30 rows.")
    if (found := study.ordering) is None:
        return
    column, order = found.column, "in the table's order" if found.column is None else f"by {found.column}"
    message = (
        f"The rows follow each other in time, {order}: {study.target} has a correlation of {found.correlation:.2f} "
        "with the value before it, so rows held out at random would flatter any feature that changes slowly."
    )
    advice = (
        "Selection still counts the rows as independent, so go by the verdicts. Name the time column with --time, or "
        f"if the rows are independent, say so with --cleared on {column or study.target}."
    )
    severity: Severity = "medium"
    if study.test is None:
        is_latest = len(study.models.holdout.folds) == 1 and not study.doubt
        done = "Every model that is fitted here is tested on the latest rows." if is_latest else ""
    elif column is None:
        severity, done, advice = "low", "Models are scored on the test rows.", "Check that those are all later."
    elif np.mean(study.test.values(column) < np.quantile(found.times, 0.95)) > 0.2:
        severity, done = "high", "The test rows are not later than the others, so their score is flattered."
        advice = f"Split the data again, so that the test rows are the latest by {column}."
    else:
        severity, done, advice = "low", "The test rows are later, as they should be.", ""
    yield Finding("ordered-rows", severity, [], f"{message} {done}".strip(), advice)


def synthetic_rows(study: Study) -> Iterator[Finding]:
    """Rows that oversampling made up."""
    if (found := study.repairs.synthetic) is None:
        return
    parts = [prose.count(rows, noun) for rows, noun in ((found.in_data, "row"), (found.in_test, "test row")) if rows]
    message = (
        f"{'' if found.removed else 'An estimated '}{prose.listing(parts)} lie on a straight line between two others, "
        "as oversampling by SMOTE makes them. On such rows, even noise looks useful."
    )
    done = "They were left out of this report." if found.removed else "They cannot all be told from the real rows."
    advice = "Give the table as it was before oversampling. A pipeline can oversample its own training rows."
    yield Finding("synthetic-rows", "high" if study.doubt else "medium", [], f"{message} {done}", advice)


def overlap(study: Study) -> Iterator[Finding]:
    """Test rows that the model may have seen."""
    if study.test is None:
        raise NotApplicable("No test rows were given.")
    if (found := study.overlap) is None:
        return
    parts = []
    if found.copies:
        parts.append(f"{found.copies:,} {'is' if found.copies == 1 else 'are'} also in the training data")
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
    if study.test is None and study.time is None and study.ordering is None:
        if unseen:
            return
        raise NotApplicable("It needs test rows or a time column.")
    holdout = study.models.holdout
    clock = study.ordering.column if study.ordering else None
    columns_of = [(name, column) for name in study.features for column in study.columns_of(name) if column != clock]
    shifts: dict[str, float] = {}
    for name, column in columns_of:
        index, p_value = population_stability(holdout.folds[0].train, holdout.rows, column)
        if index >= LARGE_SHIFT and p_value < 0.001 / len(columns_of):
            shifts[name] = max(index, shifts.get(name, 0))
    if shifts:
        names = sorted(shifts, key=lambda name: (-shifts[name], name))
        shifted = prose.listing((f"{study.label(name)} ({shifts[name]:.2f})" for name in names), 5)
        yield Finding(
            "drift",
            "medium",
            names,
            f"The held-out rows differ from the training rows in {shifted}. The figure is the population "
            f"stability index, which is large from {LARGE_SHIFT}.",
            "Find out what changed. The importances describe the held-out rows.",
        )
