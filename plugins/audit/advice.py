"""What the shortlist advises, read from its section's data."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Self

from featreport import Measure, Section, Table


@dataclass(frozen=True)
class Advice:
    """The features to keep with their `shares` of importance, and what each source is worth."""

    kept: tuple[str, ...]
    shares: Mapping[str, float]
    sources: Table | None
    _measures: Sequence[Measure]

    @classmethod
    def of(cls, sections: Mapping[str, Section]) -> Self | None:
        """None where there is no shortlist."""
        section = next((each for each in sections.values() if each.role == "shortlist"), None)
        if section is None or section.selection is None:
            return None
        shares = {score.feature: score.value for ranking in section.rankings[:1] for score in ranking.scores}
        tables = (block for block in section.blocks if isinstance(block, Table) and block.columns)
        sources = next((table for table in tables if table.columns[0].title == "Source"), None)
        return cls(tuple(section.selection.selected), shares, sources, section.measures)

    @property
    def is_refitted(self) -> bool:
        """Whether the model was fitted again on the list. Otherwise the rest were only shuffled."""
        return self.measure("shuffled_score") is None

    @property
    def scores(self) -> tuple[Measure, Measure] | None:
        """The score with the list, and with all features."""
        few, every = self.measure("score") or self.measure("shuffled_score"), self.measure("full_score")
        return (few, every) if few and every else None

    def measure(self, name: str) -> Measure | None:
        """One of the headline numbers."""
        return next((each for each in self._measures if each.name == name), None)

    def covering(self, feature: str) -> list[str]:
        """The kept features that reproduce a dropped one."""
        return [
            each.features[1] for each in self._measures if each.name == "covered_by" and each.features[0] == feature
        ]
