"""Filling in what a stored record of an earlier release left unsaid. The stored JSON itself is never changed."""

from dataclasses import replace
from typing import Any

from ..record.record import Record
from ..record.results import Measure, MeasureRole
from ..record.section import Section


def with_roles(record: Record, plain: dict[str, Any]) -> Record:
    """Before 0.3.0, sections and measures had no `role`, and were known by their names."""
    sections = [
        section if "role" in stored else _with_roles(section)
        for section, stored in zip(record.sections, plain["sections"], strict=True)
    ]
    return replace(record, sections=sections)


def _with_roles(section: Section) -> Section:
    measures = [replace(measure, role=_role_of(measure, section)) for measure in section.measures]
    if section.name == "shortlist" or any(measure.name == "full_score" for measure in measures):
        return replace(section, role="shortlist", measures=measures)
    return replace(section, measures=measures)


def _role_of(measure: Measure, section: Section) -> MeasureRole | None:
    if measure.name in ("score", "full_score"):
        return "score"
    if measure.name.startswith("direction"):
        return "direction"
    if measure.features and (section.kind == "coefficients" or measure.name.startswith("coefficient: ")):
        return "coefficient"
    return None
