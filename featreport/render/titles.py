"""What a reader calls each feature: the dictionary's label and unit, or else its name."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence

from ..record.record import Feature
from ..record.results import Finding


def titles_of(features: Sequence[Feature]) -> dict[str, str]:
    """What a reader calls each feature, by its name. Features that would be called alike keep their names as well."""
    uses = Counter(text for feature in features for text in {feature.name, feature.title})
    return {
        each.name: each.title if each.title == each.name or uses[each.title] == 1 else f"{each.title} [{each.name}]"
        for each in features
    }


def is_named_in(name: str, finding: Finding, titles: Mapping[str, str]) -> bool:
    """Whether a finding's words name a feature. They may not name all that it is about, if they end "and 6 more"."""
    either = f"{re.escape(name)}|{re.escape(titles.get(name, name))}"
    return bool(re.search(rf"(?<![\w.])({either})(?!\.?\w)", finding.statement))
