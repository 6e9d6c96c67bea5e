"""Columns of numbers or dates that are read as categories because of some odd cells, such as 136A.

Codes with a letter and amounts with a slip look alike, so the owner is asked. No such cell is printed.
"""

from collections.abc import Iterator, Mapping

from featreport import Finding, Study, prose

# Past this many levels a category has lost the order of its values, and its levels have too few rows to make up for it.
MANY_LEVELS = 50


def odd_cells(study: Study) -> Iterator[Finding]:
    """A question where such cells are few. Where they are many, leaving them out is no answer, so only a warning."""
    few, many = {}, {}
    for reading in study.readings:
        column, odd = reading.column, reading.odd_cells
        if column is None or odd is None or not _is_open(study, column):
            continue
        if odd.are_few:
            few[column] = odd
        elif column in study.naming_rows or len(study.rows.levels(column)) > MANY_LEVELS:
            many[column] = odd
    if few:
        names = prose.listing(map(study.label, few), 4)
        kinds = prose.listing(sorted({f"{odd.kind}s" for odd in few.values()}), word="or")
        yield Finding(
            "non-numeric",
            "medium",
            _features(study, few),
            _what_was_found(study, few),
            "If it holds codes, say so with --cleared on its column.",
            question=f"{'Does' if len(few) == 1 else 'Do'} {names} hold {kinds}, with errors in a few cells?",
            settings={"missing": {column: ["non-numeric"] for column in few}},
        )
    if many:
        yield Finding(
            "non-numeric",
            "medium",
            _features(study, many),
            _what_was_found(study, many),
            "If it holds amounts or dates, write them all in one way, with the unit and the decimal mark of the rest. "
            "If it holds codes, say so with --cleared on its column.",
        )


def _is_open(study: Study, column: str) -> bool:
    """Whether the column could be a feature, and nobody has answered for it."""
    is_candidate = study.feature_of(column) is not None or column in study.naming_rows
    return is_candidate and study.kind(column) == "category" and column not in {*study.cleared, *study.missing}


def _what_was_found(study: Study, found: Mapping[str, object]) -> str:
    causes = prose.listing((f"{study.label(column)} has {odd}" for column, odd in found.items()), 4)
    message = f"{causes}, so {'it is' if len(found) == 1 else 'they are'} read as categories."
    if left_out := [study.label(column) for column in found if study.feature_of(column) is None]:
        message += f" Nearly every row then has a level of its own, which leaves out {prose.listing(left_out, 4)}."
    return message


def _features(study: Study, found: Mapping[str, object]) -> list[str]:
    return list(dict.fromkeys(study.feature_of(column) or column for column in found))
