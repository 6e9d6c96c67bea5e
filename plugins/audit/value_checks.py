"""Checks of values that are no measurements. The study has already mended them, so these say what was done."""

from collections.abc import Iterator

from featreport import Finding, Severity, Study, prose

AS_THEY_ARE = "A person cleared the column, so they were taken as they are."


def sentinels(study: Study) -> Iterator[Finding]:
    """Codes for “unknown” among numbers or dates."""
    for mended in (True, False):
        found = [each for each in study.repairs.sentinels if each.mended == mended]
        if not found:
            continue
        columns = [each.column for each in found]
        where = prose.listing((_coded(study, each.column, each.codes, each.rows) for each in found), 4)
        done, advice = AS_THEY_ARE, ""
        if mended:
            dropped = ", and rows without a target were left out" if study.target in columns else ""
            done = f"Those cells were read as gaps{dropped}.{_for_your_model(study, columns)}"
            advice = "If one is a real amount, record that with --cleared on its column."
        message = f"{where}. Such a value, apart from the others, often means “unknown”. {done}"
        yield Finding("sentinel", "medium" if mended else "low", _features(study, columns), message, advice)


def outliers(study: Study) -> Iterator[Finding]:
    """A few values so far out that they hold most of a column's variance. They are never printed."""
    for is_target, mended in ((True, True), (False, True), (True, False), (False, False)):
        found = [
            each for each in study.repairs.outliers if (each.column == study.target, each.mended) == (is_target, mended)
        ]
        if not found:
            continue
        columns = [each.column for each in found]
        where = prose.listing((f"{study.label(each.column)} ({prose.count(each.rows, 'row')})" for each in found), 4)
        where = f"the target {where}" if is_target else where
        message = f"Wild values, far beyond all others, hold most of the variance of {where}."
        advice = "Correct them if they are errors. If they are real, record that with --cleared on the column."
        severity: Severity = "high" if is_target and mended else "medium" if is_target or mended else "low"
        if not mended:
            done, advice = AS_THEY_ARE, "They can decide every score and hide every feature. Try their logarithm."
        elif is_target:
            done = "They would decide every score and hide every feature, so those rows were left out of this report."
        else:
            done = f"They were drawn in to the range of the others.{_for_your_model(study, columns)}"
        yield Finding("outlier", severity, _features(study, columns), f"{message} {done}", advice)


def _coded(study: Study, column: str, codes: tuple[float, ...], rows: int) -> str:
    spelled = prose.listing(filter(None, (study.spell(column, code) for code in codes)), word="or")
    return f"{study.label(column)} is {spelled or 'a code'} in {prose.count(rows, 'row')}"


def _features(study: Study, columns: list[str]) -> list[str]:
    return list(dict.fromkeys(name for column in columns if (name := study.feature_of(column))))


def _for_your_model(study: Study, columns: list[str]) -> str:
    return "" if set(columns).isdisjoint(study.rows.own_columns) else " Your model still gets them as they are."
