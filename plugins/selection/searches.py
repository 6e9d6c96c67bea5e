"""From a Study to searches and final models, each worked out once for all the sections of a run."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Self

import numpy as np

from featreport import FEWEST_SHOWN, NotApplicable, Rows, Study, prose

from .engine.arrays import Ints
from .engine.design import Design
from .engine.design_effects import calibrate
from .engine.families import Gaussian
from .engine.final import FinalModel
from .engine.frame import ModelFrame
from .engine.problem import Problem
from .engine.search import Direction, Plan, Rule, Search
from .options import SearchOptions, family_for

# Each Newton step costs the square of this for every row, and a search takes thousands of steps.
MOST_COEFFICIENTS = 1500
# Repeated rows count as groups once a row has this many repeats on average. A design effect is at most 1 plus that.
FEWEST_REPEATS = 0.1


@dataclass(frozen=True)
class Searches:
    """The rows and the model that the options ask for, with the searches on them, which all sections share.

    Rows with equal `units` belong together, and subsamples keep them together. They are the criterion's groups too,
    unless they merely share some values, with no key or exact copies to prove a link.
    """

    study: Study
    options: SearchOptions
    rows: Rows
    frame: ModelFrame
    problem: Problem
    units: Ints | None

    @classmethod
    def of(cls, study: Study, options: SearchOptions) -> Self:
        return cls(study, options, *study.shared(_key(options), lambda: _prepare(study, options)))

    @property
    def features(self) -> tuple[str, ...]:
        return self.frame.design.features

    @property
    def classes(self) -> list[str]:
        """The names of the model's classes, the reference first. A number has none."""
        return [self.study.classes[code] for code in self.frame.classes]

    @property
    def keep(self) -> tuple[int, ...]:
        """The numbers of the features that are forced into every model."""
        return tuple(place for place, name in enumerate(self.features) if name in self.options.keep)

    def names(self, features: Iterable[int]) -> list[str]:
        return [self.features[feature] for feature in features]

    def plan(self, direction: Direction, rule: Rule = "alternating") -> Plan:
        """Return the plan of a search. Only stepwise selection has a rule, so the others' plans ignore it."""
        return Plan(direction, self.options.criterion, rule if direction == "stepwise" else "alternating", self.keep)

    def finished(self, plan: Plan) -> Search:
        """Return the finished search of a plan, which is run only once for all sections."""
        key = _key(self.options), plan
        return self.study.shared(key, lambda: self._start(plan).run(tell=self.study.tell_progress))

    def final(self, chosen: tuple[int, ...]) -> FinalModel:
        """Return the description of the model with these features, which is worked out only once for all sections."""
        criterion, is_forced = self.options.criterion, bool(chosen) and chosen == self.keep
        return self.study.shared(
            (_key(self.options), criterion, chosen, is_forced),
            lambda: FinalModel(self.frame, self.problem.model(chosen, criterion), is_forced, self.study.map),
        )

    def _start(self, plan: Plan) -> Search:
        """Return a search that is ready to run a plan.

        Forward and stepwise selection, under either rule, take the same steps until a drop first helps. Those steps are
        run once, and each plan goes on from a copy.
        """
        if plan.direction == "backward":
            return Search(self.problem, plan)
        stepwise = self.plan("stepwise")
        key = _key(self.options), "until a drop", stepwise
        tell = self.study.tell_progress
        start = self.study.shared(key, lambda: Search(self.problem, stepwise).run(until_drop=True, tell=tell))
        return start.branch(plan)


def _key(options: SearchOptions) -> tuple[object, ...]:
    """Return the key under which the study caches work. It holds the options that change the rows or the design."""
    return "selection", options.family, options.missing, options.levels, options.curves


def _rows(study: Study) -> Rows:
    """Return all rows. If the user named no groups and enough rows repeat, each set of repeats becomes a unit."""
    if study.rows.units is None and study.repeats:
        sizes = np.bincount(study.repeats.units)
        # This sums, over the rows, the number of other rows in the same set.
        if sizes @ (sizes - 1) >= FEWEST_REPEATS * len(study.rows):
            return study.rows.with_units(study.repeats.units)
    return study.rows


def _prepare(study: Study, options: SearchOptions) -> tuple[Rows, ModelFrame, Problem, Ints | None]:
    """Return the rows to search, their calibrated frame and problem, and their units, if any has several rows.

    Raise NotApplicable if dropping the rows with gaps leaves too few, or if the model is too large for Newton's method.
    """
    rows, columns = _rows(study), {feature: study.columns_of(feature) for feature in study.features}
    family = family_for(rows.target, rows.y, options.family)
    if options.missing == "drop":
        complete = rows.table[[name for names in columns.values() for name in names]].notna().all(axis=1)
        rows = rows.take(np.flatnonzero(complete))
        if len(rows) < FEWEST_SHOWN or np.ptp(rows.y) == 0:
            raise NotApplicable(
                f"missing=drop leaves {prose.count(len(rows), 'row')} without a gap: too few, or too much alike, "
                "for a model. Use missing=fill, or leave out the features with the most gaps."
            )
    units = None
    if rows.units is not None and len(np.unique(rows.units)) < len(rows):
        units = rows.unit_codes()
    # Shared values, as of towns, are too weak a sign to depart from the plain criterion unasked.
    only_look_alike = study.repeats and not (study.repeats.copies or study.repeats.key)
    design = Design.of(rows.table, columns, options.levels, options.curves)
    groups = None if only_look_alike else units
    frame = ModelFrame.of(design, family, rows.y.astype(float), rows.weights, groups, rows.exposure)
    size = design.width * max(len(frame.classes) - 1, 1)
    if not isinstance(family, Gaussian) and min(size, len(rows)) > MOST_COEFFICIENTS:
        raise NotApplicable(
            f"The {family.name} model of all features has {size:,} coefficients, and an exact search is practical up "
            f"to {MOST_COEFFICIENTS:,}. Name fewer features with --features, or lower selection.levels."
        )
    return rows, *calibrate(frame, keep_poisson=options.family == "poisson"), units
