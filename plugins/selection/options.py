"""The options that all four sections take, and the family that they come to for a target."""

from dataclasses import dataclass
from typing import Annotated, Literal

import numpy as np
from pydantic import Field

from featreport import Array, InputError, NotApplicable, Target, Tweedie

from .engine.frame import FamilyName
from .engine.model import CriterionName

FamilyOption = Literal["auto", "gaussian", "binomial", "multinomial", "poisson", "quasipoisson", "gamma", "tweedie"]
Missing = Literal["fill", "drop"]
Levels = Annotated[int, Field(ge=2)]


@dataclass(frozen=True)
class SearchOptions:
    criterion: CriterionName
    family: FamilyOption
    keep: tuple[str, ...]
    missing: Missing
    levels: int
    curves: bool


def family_for(target: Target, y: Array, asked: FamilyOption) -> tuple[FamilyName, float | None]:
    """The family of the searches, and its power if it is the target's own Tweedie family."""
    if target.classes:
        implied: FamilyName = "binomial" if len(target.classes) == 2 else "multinomial"
        if asked not in ("auto", "multinomial", implied):
            raise InputError(
                f"family={asked} does not suit {target.name!r}, which is read as {len(target.classes)} classes. "
                "Leave selection.family unset, or give --task regression if the target is an amount."
            )
        return implied, None
    family: FamilyName = target.family if asked == "auto" else asked  # type: ignore[assignment]
    if family in ("binomial", "multinomial"):
        raise InputError(
            f"family={family} needs classes, and {target.name!r} is read as a number. "
            "Leave selection.family unset, or give --task classification."
        )
    if family != "gaussian" and (wrong := np.count_nonzero(y <= 0 if family == "gamma" else y < 0)):
        need, found = ("above 0", "0 or less") if family == "gamma" else ("of 0 or more", "negative")
        raise InputError(
            f"family={family} needs a target {need}, and {target.name!r} is {found} in {wrong:,} of {len(y):,} rows. "
            "Leave those rows out, or choose another family."
        )
    power = target.power if isinstance(target, Tweedie) and family == target.family == "tweedie" else None
    if power and not 1 < power < 2:
        raise NotApplicable(
            f"The searches fit Tweedie powers from 1 to 2, and that of {target.name} is {power:g}. "
            f"Give --set selection.family={'gamma' if power > 2 else 'gaussian'} for the nearest family."
        )
    return family, power
