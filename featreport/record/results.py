"""What a method concludes, in the forms that summaries, `diff` and `verify` understand."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any, Literal, get_args

from pydantic import field_validator

from .values import Many, Number, stored

Severity = Literal["high", "medium", "low"]
SEVERITIES: tuple[Severity, ...] = get_args(Severity)
VerdictName = Literal["suspect", "undetermined", "shared", "useful", "no-evidence"]


@stored
class Score:
    """One feature's importance, with its 95% interval where there is one."""

    feature: str
    value: Number
    low: Number | None = None
    high: Number | None = None


@stored
class Ranking:
    """Scores for features, kept highest first. Higher means more important."""

    name: str
    scores: Many[Score]
    measure: str = ""
    model: str = ""
    rows: str = ""

    if TYPE_CHECKING:

        def __init__(
            self,
            name: str,
            scores: Mapping[str, float] | Sequence[Score],
            measure: str = "",
            model: str = "",
            rows: str = "",
        ) -> None: ...

    @field_validator("scores", mode="before")
    @classmethod
    def _from_mapping(cls, scores: Any) -> Any:
        return [Score(*pair) for pair in scores.items()] if hasattr(scores, "items") else scores

    @field_validator("scores")
    @classmethod
    def _highest_first(cls, scores: Sequence[Score]) -> Sequence[Score]:
        if len({score.feature for score in scores}) < len(scores):
            raise ValueError("a feature is scored twice")
        return tuple(sorted(scores, key=lambda score: -score.value))


@stored
class Measure:
    """A headline number as data, with its 95% interval where there is one. A score is in `metric`: higher is better."""

    name: str
    value: Number
    low: Number | None = None
    high: Number | None = None
    features: Many[str] = ()


@stored
class Step:
    """One move of a search, with the criterion after it."""

    action: Literal["add", "drop"]
    feature: str
    value: Number


@stored
class Selection:
    """The features that a method chose, and the final value of the criterion that it chose them by."""

    criterion: str
    value: Number
    selected: Many[str]
    steps: Many[Step] = ()


@stored
class Finding:
    """Something a validator must know: `message` gives the evidence, and `advice` what to do next."""

    code: str
    severity: Severity
    features: Many[str]
    message: str
    advice: str = ""


@stored
class Verdict:
    """What the report concludes about one feature, and why."""

    feature: str
    verdict: VerdictName
    reason: str
