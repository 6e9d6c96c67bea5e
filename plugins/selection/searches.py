"""From a Study to searches and final models, each worked out once for all the sections of a run."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from featreport import FEWEST_SHOWN, InputError, NotApplicable, Study, prose

from .engine.arrays import Floats, Ints
from .engine.design import Design
from .engine.final import FinalModel
from .engine.problem import FamilyName, ModelFrame, Problem
from .engine.search import Direction, Plan, Rule, Search, SearchPath
from .engine.weighting import pose
from .options import FamilyOption, SearchOptions

# Each Newton step costs the square of this for every row, and a search takes thousands of steps.
MOST_COEFFICIENTS = 1500


@dataclass(frozen=True)
class Searches:
    """The rows and model that the options ask for.

    `classes` names the codes of `data.y`, the reference first, and `used` picks its rows from the study's.
    """

    study: Study
    options: SearchOptions
    data: ModelFrame
    problem: Problem
    classes: tuple[str, ...]
    used: Ints | slice

    @classmethod
    def of(cls, study: Study, options: SearchOptions) -> Self:
        family = _family(study, options.family)
        key = ("selection", family, options.missing, options.levels)
        return cls(study, options, *study.shared(key, lambda: _prepare(study, family, options)))

    @property
    def features(self) -> tuple[str, ...]:
        return self.data.design.features

    @cached_property
    def groups(self) -> Ints | None:
        """Codes from 0 up for rows that belong together: the user's groups, or else rows that repeat."""
        units = self.study.rows.units
        if self.study.group is None:
            units = self.study.repeats.units if self.study.repeats else None
        return None if units is None else np.unique(units[self.used], return_inverse=True)[1]

    def plan(self, direction: Direction, rule: Rule = "alternating") -> Plan:
        keep = tuple(place for place, name in enumerate(self.features) if name in self.options.keep)
        return Plan(direction, self.options.criterion, rule if direction == "stepwise" else "alternating", keep)

    def path(self, plan: Plan) -> SearchPath:
        return self.study.shared((*self._key, plan), lambda: Search(self.problem, plan).path())

    def final(self, chosen: tuple[int, ...]) -> FinalModel:
        criterion = self.options.criterion
        return self.study.shared(
            (*self._key, criterion, chosen), lambda: FinalModel.of(self.data, self.problem, chosen, criterion)
        )

    @property
    def _key(self) -> tuple[object, ...]:
        return "selection", self.data.family, self.options.missing, self.options.levels


def _family(study: Study, asked: FamilyOption) -> FamilyName:
    if study.task == "classification":
        implied: FamilyName = "binomial" if len(study.classes) == 2 else "multinomial"
        if asked not in ("auto", "multinomial", implied):
            raise InputError(
                f"family={asked} does not suit {study.target!r}, which is read as {len(study.classes)} classes. "
                "Leave selection.family unset, or give --task regression if the target is an amount."
            )
        return implied
    if asked in ("binomial", "multinomial"):
        raise InputError(
            f"family={asked} needs classes, and {study.target!r} is read as a number. "
            "Leave selection.family unset, or give --task classification."
        )
    if asked == "poisson" and not are_counts(study.rows.y):
        raise InputError(
            f"family=poisson needs counts, and {study.target!r} has negative or fractional values. "
            "Leave selection.family unset to use least squares."
        )
    return "poisson" if asked == "poisson" else "gaussian"


def are_counts(y: Floats) -> bool:
    return bool(((y >= 0) & (y == np.rint(y))).all())


def _prepare(
    study: Study, family: FamilyName, options: SearchOptions
) -> tuple[ModelFrame, Problem, tuple[str, ...], Ints | slice]:
    rows, columns = study.rows, {feature: study.columns_of(feature) for feature in study.features}
    used: Ints | slice = slice(None)
    if options.missing == "drop":
        used = np.flatnonzero(rows.table[[name for names in columns.values() for name in names]].notna().all(axis=1))
        rows = rows.take(used)
        if len(rows) < FEWEST_SHOWN or np.ptp(rows.y) == 0:
            raise NotApplicable(
                f"missing=drop leaves {prose.count(len(rows), 'row')} without a gap: too few, or too much alike, "
                "for a model. Use missing=fill, or leave out the features with the most gaps."
            )
    y, classes = rows.y.astype(float), []
    if study.task == "classification":
        counts = np.bincount(rows.y)
        order = np.arange(2) if family == "binomial" else np.argsort(-counts, kind="stable")
        y, classes = np.argsort(order)[rows.y].astype(float), [study.classes[code] for code in order if counts[code]]
    design = Design.of(rows.table, columns, options.levels)
    size = design.width * max(len(classes) - 1, 1)
    if family != "gaussian" and min(size, len(rows)) > MOST_COEFFICIENTS:
        raise NotApplicable(
            f"The {family} model of all features has {size:,} coefficients, and an exact search is practical up to "
            f"{MOST_COEFFICIENTS:,}. Name fewer features with --features, or lower selection.levels."
        )
    data = ModelFrame.of(design, family, y, rows.weights)
    return data, pose(data), tuple(classes), used
