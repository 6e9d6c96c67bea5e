"""Checks of values that are no measurements. The study has already mended them, so these say what was done."""

from collections.abc import Iterator

from featreport import Finding, Severity, Study, prose

AS_THEY_ARE = "A person cleared the column, so they were taken as they are."


def sentinels(study: Study) -> Iterator[Finding]:
    """Codes for “unknown” among numbers or dates."""
    found = study.repairs.sentinels
    texts = {}
    for each in found:
        codes = [study.spell(each.column, code) for code in each.codes]
        spelled = prose.listing(filter(None, codes), word="or") or "a code"
        texts[each.column] = f"{each.column} is {spelled} in {prose.count(each.rows, 'row')}"
    for mended in (True, False):
        if columns := [each.column for each in found if each.mended == mended]:
            message = f"{prose.listing(map(texts.__getitem__, columns), 4)}. Such a value, apart from the others, often means “unknown”."
            if not mended:
                yield Finding("sentinel", "low", _features(study, columns), f"{message} {AS_THEY_ARE}")
                continue
            done = "read as gaps" if study.target not in columns else "read as gaps, which leaves out rows without a target"
            advice = "If one is a real amount, record that with --cleared on its column."
            yield Finding("sentinel", "medium", _features(study, columns), f"{message} These cells were {done}.{_for_your_model(study, columns)}", advice)


def outliers(study: Study) -> Iterator[Finding]:
    """A few values so far out that they hold most of a column's variance. They are never printed."""
    for is_target, mended in ((True, True), (False, True), (True, False), (False, False)):
        found = [each for each in study.repairs.outliers if (each.column == study.target, each.mended) == (is_target, mended)]
        if not found:
            continue
        columns = [each.column for each in found]
        where = prose.listing((f"{each.column} ({prose.count(each.rows, 'row')})" for each in found), 4)
        message = f"Wild values, far beyond all others, hold most of the variance of {'the target ' if is_target else ''}{where}."
        advice = "Correct them if they are errors. If they are real, record that with --cleared on the column."
        severity: Severity = "high" if is_target and mended else "medium" if is_target or mended else "low"
        if not mended:
            done, advice = AS_THEY_ARE, "They can decide every score and hide every feature. Try their logarithm."
        elif is_target:
            done = "They would decide every score and hide every feature, so those rows were left out of this report."
        else:
            done = f"They were drawn in to the range of the others.{_for_your_model(study, columns)}"
        yield Finding("outlier", severity, _features(study, columns), f"{message} {done}", advice)


def _features(study: Study, columns: list[str]) -> list[str]:
    return list(dict.fromkeys(name for column in columns if (name := study.feature_of(column))))


def _for_your_model(study: Study, columns: list[str]) -> str:
    return "" if set(columns).isdisjoint(study.rows.own_columns) else " Your model still gets them as they are."
