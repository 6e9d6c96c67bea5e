"""Where a stored section departs from the same section computed again."""

import math
from collections.abc import Iterator
from dataclasses import asdict, dataclass
from typing import Any

from ..record.results import Finding, Measure, Score
from ..record.section import Section

RELATIVE_TOLERANCE = 1e-6
ABSOLUTE_TOLERANCE = 1e-12


@dataclass(frozen=True)
class Difference:
    """A value that differs, and the keys that lead to it."""

    place: tuple[str, ...]
    stored: Any
    fresh: Any

    @property
    def is_number(self) -> bool:
        """Whether both values are numbers."""
        return _is_number(self.stored) and _is_number(self.fresh)

    def __str__(self) -> str:
        place = "/".join(self.place)
        if self.place[-1:] == ("png",):
            return f"{place} is another picture"
        if isinstance(self.stored, str) and isinstance(self.fresh, str):
            return f"{place} has {first_difference(self.stored.split(), self.fresh.split())}"
        return f"{place} has {_brief(self.stored)} in place of {_brief(self.fresh)}"


def differences(stored: Any, fresh: Any, place: tuple[str, ...] = ()) -> Iterator[Difference]:
    """Every value that differs between two nests of dicts and lists. Numbers may differ within the tolerance."""
    if isinstance(stored, dict) and isinstance(fresh, dict):
        for key in stored | fresh:
            yield from differences(stored.get(key), fresh.get(key), (*place, str(key)))
    elif isinstance(stored, list | tuple) and isinstance(fresh, list | tuple) and len(stored) == len(fresh):
        for index, pair in enumerate(zip(stored, fresh, strict=True)):
            yield from differences(*pair, (*place, str(index)))
    elif not (stored == fresh or (_is_number(stored) and _is_number(fresh) and is_close(stored, fresh))):
        yield Difference(place, stored, fresh)


def is_close(first: float, second: float) -> bool:
    """Whether two numbers agree within the tolerance."""
    return math.isclose(first, second, rel_tol=RELATIVE_TOLERANCE, abs_tol=ABSOLUTE_TOLERANCE)


def results_of(section: Section) -> dict[str, Any]:
    """What a section concludes, without its wording, and without the order of scores, which near ties can change."""
    findings = [
        (" ".join((each.code, *sorted(each.features))), _stakes(each))
        for each in sorted(section.findings, key=lambda each: (each.code, sorted(each.features), each.severity))
    ]
    return {
        "status": section.status,
        "selection": section.selection and asdict(section.selection),
        "rankings": _by_name(
            [(each.name, {s.feature: _estimate(s) for s in each.scores}) for each in section.rankings]
        ),
        "measures": _by_name([(" ".join((each.name, *each.features)), _estimate(each)) for each in section.measures]),
        "verdicts": _by_name([(each.feature, each.verdict) for each in section.verdicts]),
        "findings": _by_name(findings),
    }


def wording_of(section: Section) -> dict[str, Any]:
    """Everything else in a section."""
    plain = asdict(section)
    del plain["package"]  # A module that was given to analyze may since have become a package.
    del plain["measures"]
    for ranking in plain["rankings"]:
        del ranking["scores"]
    return plain


def _stakes(finding: Finding) -> dict[str, Any]:
    otherwise = finding.otherwise and asdict(finding.otherwise)
    return {"severity": finding.severity, "settings": finding.settings, "otherwise": otherwise}


def _estimate(number: Score | Measure) -> dict[str, float | None]:
    return {"value": number.value, "low": number.low, "high": number.high}


def _by_name(pairs: list[tuple[str, Any]]) -> Any:
    return dict(pairs) if len(dict(pairs)) == len(pairs) else pairs


def _is_number(value: Any) -> bool:
    return isinstance(value, int | float) and not isinstance(value, bool)


def _brief(value: Any) -> str:
    if isinstance(value, list | tuple | dict):
        return f"{len(value):,} {'entry' if len(value) == 1 else 'entries'}"
    return "nothing" if value is None else str(value)[:80]


def first_difference(stored: list[str], fresh: list[str]) -> str:
    """Where two runs of words first part, with a few words around it."""
    place = next((i for i, (a, b) in enumerate(zip(stored, fresh, strict=False)) if a != b), None)
    place = min(len(stored), len(fresh)) if place is None else place
    found, expected = (" ".join(words[max(place - 3, 0) : place + 4])[:120] for words in (stored, fresh))
    return f'"{found}" in place of "{expected}"'
