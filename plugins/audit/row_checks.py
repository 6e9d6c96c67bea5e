"""Checks that compare rows."""

import shlex
from collections.abc import Iterator

import numpy as np

from featreport import LARGE_SHIFT, YOUR_REASON, Finding, NotApplicable, Severity, Study, population_stability, prose

# Under this share of the rows, keeping sets together can hardly move a score, so nothing is asked.
FEW_REPEATS = 0.05


def repeated_rows(study: Study) -> Iterator[Finding]:
    """Rows that belong together."""
    if study.group is not None:
        raise NotApplicable(f"{study.group} already says which rows belong together.")
    _skip_if_cleared(study, "repeated-rows", "The rows are taken to be independent")
    if (repeats := study.repeats) is None:
        return
    sets = f"{prose.count(repeats.rows, 'row')}, in {prose.count(repeats.sets, 'set')},"
    if repeats.copies:
        message, names = f"{sets} are equal in every feature.", []
        question = "Are the rows that are equal separate cases, and no copies?"
        advice = "Remove the rows that were entered twice."
    else:
        columns = prose.listing(repeats.columns, 4)
        message = f"{sets} share their {columns}, as the rows of one person or one place would."
        names = list(dict.fromkeys(name for column in repeats.columns if (name := study.feature_of(column))))
        question = f"Are rows with the same {columns} unrelated?"
        advice = "If they do belong together, name their key with --group."
    message += " Each set is kept on one side of every split."
    if repeats.rows < FEW_REPEATS * len(study.rows):
        yield Finding("repeated-rows", "low", names, message, advice)
        return
    settings = {"cleared": {"repeated-rows": YOUR_REASON}}
    yield Finding("repeated-rows", "medium", names, message, advice, question=question, settings=settings)


def ordered_rows(study: Study) -> Iterator[Finding]:
    """Rows that follow each other in time."""
    if study.time is not None:
        raise NotApplicable(f"{study.time} already puts the rows in order of time.")
    _skip_if_cleared(study, "ordered-rows", "The order of the rows is taken to mean nothing")
    if len(study.rows) < 30:
        raise NotApplicable("It needs 30 rows.")
    if (found := study.ordering) is None:
        return
    column, order = found.column, "in the table's order" if found.column is None else f"by {found.column}"
    message = (
        f"The rows seem to follow each other in time, {order}: {study.target} has a correlation of "
        f"{found.correlation:.2f} with the value before it. Rows held out at random would then flatter any feature "
        "that changes slowly."
    )
    severity: Severity = "medium"
    if study.test is None:
        how = f"add {shlex.join(['--time', column])}" if column else "name a column of times with --time"
        advice = f"If it is a time series, {how}, and go by the verdicts rather than by AIC."
        if len(study.models.holdout.folds) == 1 and not study.doubt:
            message += " So every model that is fitted here is tested on the latest rows."
    elif column is None:
        yield Finding("ordered-rows", "low", [], message, "Check that the test rows are all later.")
        return
    elif np.mean(study.test.values(column) < np.quantile(found.times, 0.95)) > 0.2:
        severity = "high"
        message += " The test rows are not later than the others, so their score is flattered."
        advice = f"If it is a time series, split the data again, so that the test rows are the latest by {column}."
    else:
        yield Finding("ordered-rows", "low", [], f"{message} The test rows are later, as they should be.")
        return
    yield Finding(
        "ordered-rows",
        severity,
        [],
        message,
        advice,
        question="Is the order of the rows irrelevant, so that the model need not hold for later ones?",
        settings={"cleared": {"ordered-rows": YOUR_REASON}},
    )


def synthetic_rows(study: Study) -> Iterator[Finding]:
    """Rows that oversampling made up."""
    _skip_if_cleared(study, "synthetic-rows", "All rows are taken to be real")
    if (found := study.synthetic) is None:
        return
    parts = [prose.count(rows, noun) for rows, noun in ((found.in_data, "row"), (found.in_test, "test row")) if rows]
    message = (
        f"About {prose.listing(parts)} lie on a straight line between two others, as oversampling by SMOTE makes them."
    )
    advice = "If some were made up, give the table as it was before. A pipeline can oversample its own training rows."
    if study.test is not None and not found.in_test:
        yield Finding("synthetic-rows", "medium", [], f"{message} None of them is among the test rows.", advice)
        return
    yield Finding(
        "synthetic-rows",
        "high",
        [],
        f"{message} On such rows even noise looks useful, so no feature is judged.",
        advice,
        question="Is every row a real observation?",
        settings={"cleared": {"synthetic-rows": YOUR_REASON}},
    )


def _skip_if_cleared(study: Study, code: str, reading: str) -> None:
    if code in study.cleared:
        raise NotApplicable(f"{reading}, as a person said: “{study.cleared[code]}”.")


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
