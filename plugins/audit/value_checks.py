"""Questions about values that may be no measurements. They stay as they were given until `missing` says otherwise."""

from collections.abc import Iterator, Sequence

from featreport import Finding, Oddity, Study, prose

# Beside yes and no, a word for a gap in this share of the rows may be an outcome of its own.
NOTABLE_LOSS = 0.05


def sentinels(study: Study) -> Iterator[Finding]:
    """Values that look like codes for “unknown”, and words in the target that were read as gaps."""
    yield from _gaps_in_the_target(study)
    for found in _target_then_features(study, "sentinel"):
        where = prose.listing((f"{_value_in(study, each)} ({prose.count(each.rows, 'row')})" for each in found), 4)
        is_target = found[0].column == study.target
        question = "Do the values below mean “unknown”?"
        if len(found) <= 2:
            question = f"Does {prose.listing((_value_in(study, each) for each in found), word='or')} mean “unknown”?"
        yield Finding(
            "sentinel",
            "high" if is_target else "medium",
            _features(study, found),
            f"This looks like a code for a missing value, and was taken as it is: {where}.",
            f"If it is real, say so with --cleared on {'the target' if is_target else 'its column'}.",
            question=question,
            settings={"missing": {each.column: each.missing for each in found}},
        )


def outliers(study: Study) -> Iterator[Finding]:
    """A few values so far out that they hold most of a column's variance. They are never printed."""
    for found in _target_then_features(study, "outlier"):
        where = prose.listing((f"{study.label(each.column)} ({prose.count(each.rows, 'row')})" for each in found), 4)
        names = prose.listing((study.label(each.column) for each in found), 4)
        is_target = found[0].column == study.target
        message = f"Values far beyond all others hold most of the variance of {where}. They were taken as they are"
        yield Finding(
            "outlier",
            "high" if is_target else "medium",
            _features(study, found),
            f"{message}, so they can decide every score." if is_target else f"{message}.",
            f"If they are real, say so with --cleared on {'the target' if is_target else 'the column'}.",
            question=f"Are the most extreme values of {names} errors?",
            settings={"missing": {each.column: each.missing for each in found}},
        )


def _gaps_in_the_target(study: Study) -> Iterator[Finding]:
    notes = [each.note for each in study.readings if each.column == study.target and each.made_gaps]
    if notes:
        is_notable = study.positive is not None and study.rows_read - len(study.rows) >= NOTABLE_LOSS * study.rows_read
        yield Finding(
            "sentinel",
            "medium" if is_notable else "low",
            [],
            f"Some rows are left out because the target {study.target} has no value in them. {' '.join(notes)}",
            "If that is an outcome of its own, write it otherwise in the table.",
        )


def _target_then_features(study: Study, kind: str) -> list[list[Oddity]]:
    """The oddities that nobody has answered for, as one question about the target and one about all features."""
    found = [each for each in study.oddities if each.kind == kind and each.column not in study.cleared]
    in_target = [each for each in found if each.column == study.target]
    in_features = [each for each in found if each.column != study.target]
    return [part for part in (in_target, in_features) if part]


def _value_in(study: Study, oddity: Oddity) -> str:
    values = (f"“{each}”" if isinstance(each, str) else str(each).replace("-", "−") for each in oddity.missing)
    return f"{prose.listing(values, word='or')} in {study.label(oddity.column)}"


def _features(study: Study, found: Sequence[Oddity]) -> list[str]:
    return list(dict.fromkeys(name for each in found if (name := study.feature_of(each.column))))
