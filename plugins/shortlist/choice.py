"""What a search is asked, and what it answers, whichever model it refits."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field

from featreport import Rows

Features = tuple[str, ...]

# A substitute wins back this share of what is lost without the kept feature, and leaves at most this share of the lead.
WON_BACK = 0.5
LEFT_LOST = 0.05
MOST_SWAPS = 20
EVERY_SIZE = 20


@dataclass(frozen=True, eq=False)
class Question:
    """Which features to keep, going by `rows` alone. It can be sent to a worker.

    `columns` holds the candidates in order of name, so that the table's order decides nothing. The search visits each
    of `sizes`, largest first. Only the search whose list is advised has `associates`: the features that might
    replace each one, closest first.
    """

    rows: Rows
    columns: Mapping[str, tuple[str, ...]]
    keep: Features
    tolerance: float
    sizes: tuple[int, ...]
    seed: int
    associates: Mapping[str, Features] | None = None


@dataclass(frozen=True)
class Choice:
    """The features to keep, and those that were left at each size on the way. `shares` ranks an advised list."""

    kept: Features
    path: tuple[Features, ...]
    shares: Mapping[str, float] = field(default_factory=dict)
    substitutes: Mapping[str, Features] = field(default_factory=dict)


def sizes_between(most: int, least: int) -> tuple[int, ...]:
    """Falling sizes: a fifth fewer each time, and then every one."""
    sizes = [most]
    while (size := sizes[-1]) > least:
        sizes.append(max(min(max(size - size // 5, EVERY_SIZE), size - 1), least))
    return tuple(sizes)


def find_substitutes(question: Question, kept: Features, cost: Callable[[Sequence[str]], float]) -> dict[str, Features]:
    """For kept features, the dropped ones that do as well in their place. `cost` is a list's loss, in leads."""
    options = {name: [each for each in (question.associates or {})[name] if each not in kept] for name in kept}
    swaps = sorted(
        ((name, other) for name in kept for other in options[name]), key=lambda pair: options[pair[0]].index(pair[1])
    )
    base = cost(kept) if swaps else 0.0
    rests = {name: [each for each in kept if each != name] for name, _ in swaps[:MOST_SWAPS]}
    allowed = {name: min((1 - WON_BACK) * (cost(rest) - base), LEFT_LOST) for name, rest in rests.items()}
    found: dict[str, Features] = {}
    for name, other in swaps[:MOST_SWAPS]:
        if cost([*rests[name], other]) - base <= allowed[name]:
            found[name] = (*found.get(name, ()), other)
    return found
