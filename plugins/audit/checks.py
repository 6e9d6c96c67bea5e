"""Every check of the data, and what it found or that it found nothing."""

from collections.abc import Callable, Iterator

from featreport import (
    Cell,
    Column,
    Finding,
    Measure,
    Method,
    NotApplicable,
    Section,
    Study,
    Table,
    Text,
    hookimpl,
    prose,
)

from . import column_checks, mixed_columns, protected, row_checks, suspect_checks, value_checks

CheckFunction = Callable[[Study], Iterator[Finding]]

CHECKS: dict[str, tuple[CheckFunction, str]] = {
    "leak": (suspect_checks.leaks, "Features that give the target away"),
    "identifier": (suspect_checks.identifiers, "A column that only names or numbers the rows"),
    "collinear": (column_checks.collinear, "Features that nearly restate each other"),
    "informative-gaps": (column_checks.informative_gaps, "A feature whose gaps go with the target"),
    "sentinel": (value_checks.sentinels, "A number such as −999 that may stand for a gap"),
    "outlier": (value_checks.outliers, "A few wild values that would drown all others"),
    "non-numeric": (mixed_columns.odd_cells, "Numbers or dates with cells that read as neither"),
    "repeated-rows": (row_checks.repeated_rows, "Copies of a row, or several rows of one customer"),
    "ordered-rows": (row_checks.ordered_rows, "Rows that follow each other in time"),
    "synthetic-rows": (row_checks.synthetic_rows, "Rows that oversampling made up"),
    "overlap": (row_checks.overlap, "Test rows that are also in the training data"),
    "drift": (row_checks.drift, "Held-out rows unlike the training rows"),
    "protected": (protected.reliance, "A protected column that the model takes"),
    "proxy": (protected.proxies, "Features that predict a protected column"),
}


def checks(study: Study) -> Section:
    """Each check of the data, and what it found or that it found nothing."""
    findings: list[Finding] = []
    rows: list[list[Cell]] = []
    for code, (check, looks_for) in CHECKS.items():
        try:
            found = list(check(study))
        except NotApplicable as reason:
            rows.append([code, looks_for, "not checked", str(reason)])
            continue
        findings += found
        names = dict.fromkeys(study.label(name) for finding in found for name in finding.features)
        if found:
            rows.append([code, looks_for, "found", prose.listing(names, 4) or "See above."])
        else:
            rows.append([code, looks_for, "clean", ""])
    results = [row[2] for row in rows]
    summary = (
        f"Of {len(rows)} checks, {results.count('found')} found something and {results.count('clean')} were clean."
    )
    if skipped := results.count("not checked"):
        summary += f" {skipped} could not be made."
    return Section(
        summary=summary,
        findings=findings,
        measures=[Measure(name, results.count(name)) for name in ("found", "clean")],
        blocks=[
            Table(
                "The checks",
                [Column("Check"), Column("Looks for"), Column("Result", "tag"), Column("Detail", "name")],
                rows,
            ),
            *column_checks.collinear_table(study, findings),
            *protected.table(study),
            Text(_limits(study), label="What it does not show.", style="note"),
        ],
    )


def _limits(study: Study) -> str:
    notes = [
        "A clean check means that this test found nothing, and no more. In particular, only a person who knows when "
        "each column is filled in can rule out a leak."
    ]
    if len(study.rows) > study.associations.rows:
        notes.append(
            "Leaks and associations were sought in a seeded sample of about 5,000 rows that keeps rare classes."
        )
    if (most := column_checks.most_searches(study)) < len(study.features):
        notes.append(f"Whether a feature follows from several others was asked of the {most} likeliest.")
    return " ".join(notes)


@hookimpl
def featreport_methods() -> Iterator[Method]:
    yield Method("checks", "Checks of the data", checks, kind="audit", position=200)
