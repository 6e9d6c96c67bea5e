"""What the shortlist advises, read from the section that has that role."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Self

from featreport import Section, ShortlistResult


@dataclass(frozen=True)
class Advice:
    """The features to keep, with their `shares` of importance. A plugin's own shortlist may come without a `result`."""

    kept: tuple[str, ...]
    shares: Mapping[str, float]
    result: ShortlistResult | None

    @classmethod
    def of(cls, sections: Mapping[str, Section]) -> Self | None:
        """None where there is no shortlist."""
        section = shortlist_section(sections)
        if section is None or section.selection is None:
            return None
        shares = {score.feature: score.value for ranking in section.rankings[:1] for score in ranking.scores}
        return cls(tuple(section.selection.selected), shares, section.shortlist)

    def covering(self, feature: str) -> Sequence[str]:
        """The kept features that reproduce a dropped one."""
        return self.result.covered_by.get(feature, ()) if self.result else ()


def shortlist_section(sections: Mapping[str, Section]) -> Section | None:
    """The section that was to choose the shortlist, if one ran."""
    return next((each for each in sections.values() if each.role == "shortlist"), None)
