"""From a Study to searches and final models, each worked out once for all the sections of a run."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from featreport import FEWEST_SHOWN, NotApplicable, Rows, Study, prose

from .engine.arrays import Ints
from .engine.design import Design
from .engine.design_effects import calibrate
from .engine.final import FinalModel
from .engine.frame import ModelFrame
from .engine.problem import Problem
from .engine.search import Direction, Plan, Rule, Search, SearchPath
from .options import SearchOptions, family_for

# Each Newton step costs the square of this for every row, and a search takes thousands of steps.
MOST_COEFFICIENTS = 1500
# Repeated rows count as groups once a row has this many fellows on average. Fewer move no criterion by much.
FEWEST_FELLOWS = 0.1


@dataclass(frozen=True)
class Searches:
    """The rows and model that the options ask for. `classes` names the codes of `frame.y`, the reference first.

    Rows with equal `units` belong together. They are the frame's groups too, unless they only look alike.
    """

    study: Study
    options: SearchOptions
    frame: ModelFrame
    problem: Problem
    classes: tuple[str, ...]
    units: Ints | None

    @classmethod
    def of(cls, study: Study, options: SearchOptions) -> Self:
        return cls(study, options, *study.shared(_key(options), lambda: _prepare(study, options)))

    @property
    def features(self) -> tuple[str, ...]:
        return self.frame.design.features

    @property
    def keep(self) -> tuple[int, ...]:
        return tuple(place for place, name in enumerate(self.features) if name in self.options.keep)

    def plan(self, direction: Direction, rule: Rule = "alternating") -> Plan:
        return Plan(direction, self.options.criterion, rule if direction == "stepwise" else "alternating", self.keep)

    def path(self, plan: Plan) -> SearchPath:
        return self.study.shared((_key(self.options), plan), lambda: self._search(plan).path())

    def final(self, chosen: tuple[int, ...]) -> FinalModel:
        criterion, is_forced = self.options.criterion, bool(chosen) and chosen == self.keep
        return self.study.shared(
            (_key(self.options), criterion, chosen, is_forced),
            lambda: FinalModel.of(self.frame, self.problem, chosen, criterion, is_forced, self.study.map),
        )

    def _search(self, plan: Plan) -> Search:
        if plan.direction == "backward":
            return Search(self.problem, plan)
        forward = self.plan("forward")
        key = _key(self.options), "first drop", forward
        return self.study.shared(key, lambda: Search(self.problem, forward).run_to_first_drop()).branch(plan)


def _key(options: SearchOptions) -> tuple[object, ...]:
    return "selection", options.family, options.missing, options.levels, options.curves


def _rows(study: Study) -> Rows:
    """All rows, in the user's groups or else in those of rows that repeat."""
    if study.rows.units is None and study.repeats:
        sizes = np.bincount(study.repeats.units)
        if sizes @ (sizes - 1) >= FEWEST_FELLOWS * len(study.rows):
            return study.rows.with_units(study.repeats.units)
    return study.rows


def _prepare(study: Study, options: SearchOptions) -> tuple[ModelFrame, Problem, tuple[str, ...], Ints | None]:
    rows, columns = _rows(study), {feature: study.columns_of(feature) for feature in study.features}
    family, power = family_for(rows.target, rows.y, options.family)
    if options.missing == "drop":
        complete = rows.table[[name for names in columns.values() for name in names]].notna().all(axis=1)
        rows = rows.take(np.flatnonzero(complete))
        if len(rows) < FEWEST_SHOWN or np.ptp(rows.y) == 0:
            raise NotApplicable(
                f"missing=drop leaves {prose.count(len(rows), 'row')} without a gap: too few, or too much alike, "
                "for a model. Use missing=fill, or leave out the features with the most gaps."
            )
    y, classes = rows.y.astype(float), []
    if study.classes:
        counts = np.bincount(rows.y)
        order = np.arange(2) if family == "binomial" else np.argsort(-counts, kind="stable")
        y, classes = np.argsort(order)[rows.y].astype(float), [study.classes[code] for code in order if counts[code]]
    design = Design.of(rows.table, columns, options.levels, options.curves)
    size = design.width * max(len(classes) - 1, 1)
    if family != "gaussian" and min(size, len(rows)) > MOST_COEFFICIENTS:
        raise NotApplicable(
            f"The {family} model of all features has {size:,} coefficients, and an exact search is practical up to "
            f"{MOST_COEFFICIENTS:,}. Name fewer features with --features, or lower selection.levels."
        )
    units = None if rows.units is None else rows.unit_codes()
    units = None if units is None or units.max() + 1 == len(units) else units
    # Shared values, as of towns, are too weak a sign to depart from the plain criterion unasked.
    only_look_alike = study.repeats and not (study.repeats.copies or study.repeats.key)
    frame = ModelFrame.of(design, family, y, rows.weights, None if only_look_alike else units, rows.exposure, power)
    return *calibrate(frame, keep_poisson=options.family == "poisson"), tuple(classes), units
