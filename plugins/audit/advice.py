"""What the shortlist advises, read from its section's data."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Self

from featreport import Lines, Measure, Ranking, Section, Study, prose


@dataclass(frozen=True)
class Advice:
    """The features to keep, strongest first, and the measures behind them by name and first feature."""

    kept: tuple[str, ...]
    ranking: Ranking | None
    chart: Lines | None
    _measures: Mapping[tuple[str, ...], list[Measure]]

    @classmethod
    def of(cls, sections: Mapping[str, Section]) -> Self | None:
        """None where there is no shortlist."""
        section = next((each for each in sections.values() if each.role == "shortlist"), None)
        if section is None or section.selection is None:
            return None
        measures: dict[tuple[str, ...], list[Measure]] = {}
        for each in section.measures:
            measures.setdefault((each.name, *each.features[:1]), []).append(each)
        chart = next((block for block in section.blocks if isinstance(block, Lines)), None)
        return cls(tuple(section.selection.selected), next(iter(section.rankings), None), chart, measures)

    def measure(self, name: str) -> Measure:
        """One of the headline numbers."""
        return self._measures[name,][0]

    def partners(self, feature: str) -> list[str]:
        """What could replace a kept feature, or what covers a dropped one."""
        name = "substitute" if feature in self.kept else "covered_by"
        return [each.features[1] for each in self._measures.get((name, feature), [])]

    def reason(self, study: Study, feature: str) -> str:
        """What there is to say of keeping or dropping a feature."""
        partners = prose.listing(map(study.label, self.partners(feature)), 2, "or" if feature in self.kept else "and")
        if feature not in self.kept:
            return f"Covered by {partners}." if partners else "Adds little to the list."
        shares = [each.value for each in self._measures.get(("kept_in_folds", feature), []) if each.value < 1]
        notes = [f"Kept in {share:.0%} of folds." for share in shares]
        return " ".join([*notes, f"Could be swapped for {partners}."] if partners else notes)
