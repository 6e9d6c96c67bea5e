"""A format: a row for each feature, with its verdict and its score in every ranking, as CSV."""

import csv
import io
from collections.abc import Iterator

from featreport import Document, Format, hookimpl


def write(document: Document) -> bytes:
    """The bytes of the file."""
    sections = document.record.sections
    rankings = [f"{section.name}.{ranking.name}" for section in sections for ranking in section.rankings]
    text = io.StringIO()
    table = csv.DictWriter(text, ["feature", "verdict", *rankings])
    table.writeheader()
    for profile in document.profiles:
        scores = {f"{rank.section.name}.{rank.ranking.name}": rank.score.value for rank in profile.ranks}
        verdict = profile.verdict.verdict if profile.verdict else ""
        table.writerow({"feature": _inert(profile.feature.name), "verdict": verdict, **scores})
    return text.getvalue().encode("utf-8-sig")


def _inert(name: str) -> str:
    """A spreadsheet would take a name such as =1+1 for a formula."""
    return f"'{name}" if name.lstrip().startswith(("=", "+", "-", "@")) else name


@hookimpl
def featreport_formats() -> Iterator[Format]:
    yield Format(".csv", write)
