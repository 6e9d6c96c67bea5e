"""Puts the dictionary's labels and units where a block has a feature's name."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import TypeVar, cast

from ..record.blocks import Bars, Block, Boxes, HeatMap, Lines, Panels, Swarm
from ..record.record import Feature
from ..record.results import Ranking

AnyBlock = TypeVar("AnyBlock", bound=Block)


def titles_of(features: Sequence[Feature]) -> dict[str, str]:
    """What a reader calls each feature, by its name. Features that would be called alike keep their names as well."""
    uses = Counter(text for feature in features for text in {feature.name, feature.title})
    return {
        each.name: each.title if each.title == each.name or uses[each.title] == 1 else f"{each.title} [{each.name}]"
        for each in features
    }


def labelled(block: AnyBlock, titles: Mapping[str, str]) -> AnyBlock:
    """A chart or heat map with titles in place of names."""
    is_plain = all(name == title for name, title in titles.items())
    return block if is_plain else cast(AnyBlock, _labelled(block, titles))


def _labelled(block: Block, titles: Mapping[str, str]) -> Block:
    def title(name: str) -> str:
        return titles.get(name, name)

    def ranking(old: Ranking) -> Ranking:
        return replace(old, scores=[replace(score, feature=title(score.feature)) for score in old.scores])

    match block:
        case Bars(beside=beside):
            return replace(block, ranking=ranking(block.ranking), beside=beside and ranking(beside))
        case Boxes():
            return replace(block, samples=[replace(each, label=title(each.label)) for each in block.samples])
        case Swarm():
            return replace(block, strips=[replace(each, label=title(each.label)) for each in block.strips])
        case Lines():
            return replace(block, caption=title(block.caption), x_label=title(block.x_label))
        case HeatMap():
            return replace(block, rows=list(map(title, block.rows)), columns=list(map(title, block.columns)))
        case Panels():
            return replace(block, charts=[labelled(chart, titles) for chart in block.charts])
        case _:
            return block
