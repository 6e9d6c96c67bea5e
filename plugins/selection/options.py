"""The options that all four sections take."""

from dataclasses import dataclass
from typing import Annotated, Literal

from pydantic import Field

from .engine.model import CriterionName

FamilyOption = Literal["auto", "gaussian", "binomial", "multinomial", "poisson"]
Missing = Literal["fill", "drop"]
Levels = Annotated[int, Field(ge=2)]


@dataclass(frozen=True)
class SearchOptions:
    criterion: CriterionName
    family: FamilyOption
    keep: tuple[str, ...]
    missing: Missing
    levels: int
