"""How large a stored report may be. The limits lie far above any real report, and far below what stalls a machine."""

import base64
from dataclasses import replace
from typing import Any

from ..errors import InputError
from ..record.blocks import Bars, Block, Boxes, Facts, Findings, HeatMap, Image, Lines, Node, Panels, Swarm, Table, Tree
from ..record.record import Record
from ..record.section import FRONT_PAGE, Section

MEGABYTE = 1_000_000
FILE_BYTES = 100 * MEGABYTE
RECORD_BYTES = 50 * MEGABYTE
NESTING = 60
VALUES = 3_000_000
TEXT_LENGTH = 1_000_000
BLOCKS = 5_000
SHOWN_ITEMS = 200_000
PIXELS = 200_000_000
PAGES = 5_000


def require_within(amount: int, limit: int, what: str) -> None:
    """Refuse an amount above its limit."""
    if amount > limit:
        raise too_large(limit, what)


def too_large(limit: int, what: str) -> InputError:
    """The refusal, which states the limit."""
    spelled = (
        f"{limit // MEGABYTE} MB" + what.removeprefix("bytes") if what.startswith("bytes") else f"{limit:,} {what}"
    )
    return InputError(f"It is too large: the limit is {spelled}.")


def check_json(plain: Any) -> None:
    """Refuse JSON that is too deep, or has too many values or too long a text."""
    level, depth, total = [plain], 0, 0
    while level:
        depth, total = depth + 1, total + len(level)
        require_within(depth, NESTING, "levels of nesting")
        require_within(total, VALUES, "values")
        longest = max((len(value) for value in level if isinstance(value, str)), default=0)
        require_within(longest, TEXT_LENGTH, "characters in one text")
        level = [child for value in level for child in _children(value)]


def check_blocks(record: Record) -> None:
    """Refuse a record that has more to draw than any reader could want."""
    blocks = [_whole(block, section) for section in record.sections for block in section.blocks]
    blocks += [chart for block in blocks if isinstance(block, Panels) for chart in block.charts]
    require_within(len(record.sections) + len(blocks), BLOCKS, "sections and blocks")
    shown = sum(map(_shown, blocks)) + sum(len(section.findings) for section in record.sections)
    require_within(shown, SHOWN_ITEMS, "cells, bars and points shown")
    require_within(sum(_pixels(block) for block in blocks if isinstance(block, Image)), PIXELS, "pixels of pictures")


def _whole(block: Block, section: Section) -> Block:
    """A browser shows every row of a table that is searchable or on the front page."""
    if isinstance(block, Table) and (block.searchable or section.position == FRONT_PAGE):
        return replace(block, top=None)
    return block


def _children(value: Any) -> list[Any]:
    if isinstance(value, dict):
        return [child for key, child in value.items() if not (key == "png" and isinstance(child, str))]
    return value if isinstance(value, list) else []


def _shown(block: Block) -> int:
    match block:
        case Table() | HeatMap():
            return (len(block.rows[: block.top]) + 1) * max(len(block.columns), 1)
        case Bars():
            return len(block.ranking.scores[: block.top])
        case Boxes():
            return sum(len(sample.values) for sample in block.samples)
        case Swarm():
            return sum(len(strip.x) + 1 for strip in block.strips)
        case Lines():
            return len(block.ticks) + sum(len(series.x) + 1 for series in block.series)
        case Tree():
            return _nodes(block.root)
        case Facts():
            return len(block.facts)
        case Findings():
            return len(block.findings)
        case _:
            return 1


def _nodes(node: Node) -> int:
    return 1 + sum(map(_nodes, node.children))


def _pixels(image: Image) -> int:
    header = base64.b64decode(image.png[:32])
    return int.from_bytes(header[16:20]) * int.from_bytes(header[20:24])
