"""The final model's coefficients in the user's units, as a table and as measures."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from featreport import FEWEST_SHOWN, Block, Cell, Column, Interval, Measure, Table, Text, prose

from . import wording
from .engine.arrays import Floats
from .engine.design import Category, Part, Quantity
from .engine.final import FinalModel
from .engine.separation import NO_MOVE, Separation
from .searches import Searches

SHOWN_ROWS = 30
# A part with more terms goes last, so that it does not crowd the others off the page.
MANY_TERMS = 8
# Beyond this, exp() overflows.
LARGEST_LOG = 700
INTERCEPT = "(intercept)"
NO_ESTIMATE = {
    "unbounded": "separation leaves it with no finite estimate",
    "aliased": "other terms add up to this one, and their coefficients include its effect",
}


@dataclass(frozen=True)
class Term:
    """A sum of the design's coefficients, with a multiplier for each column. `rise` is a typical change in it.

    It rests on so many `people`, which are rows unless several rows belong to one person.
    """

    name: str
    label: str
    multipliers: dict[int, float]
    people: int
    rise: float | None = None


@dataclass(frozen=True)
class Coefficient:
    """A term in one equation. `numbers` holds its value, and the ends of its interval if it has one.

    It has no value if `lacks` is a word of NO_ESTIMATE.
    """

    term: Term
    of_class: str
    numbers: Floats
    lacks: str


def parts_by_cost(searches: Searches, final: FinalModel) -> list[tuple[Part, int]]:
    """The model's parts with their first columns, those that would cost most to drop first."""
    features = sorted(final.chosen, key=lambda feature: -final.drop_costs.get(feature, np.inf))
    return searches.frame.design.parts_of(*features)


def estimates(searches: Searches, final: FinalModel) -> list[Coefficient | None]:
    """The intercept, and then the features. None is a coefficient that is withheld for resting on too few people."""
    frame, count_people = searches.frame, searches.rows.count_people
    parts = sorted(parts_by_cost(searches, final), key=lambda placed: placed[0].width > MANY_TERMS)
    # The design's intercept lies at the centres of its straight lines, and the user's at their zeros.
    multipliers, people = {0: 1.0}, count_people()
    terms: list[Term] = []
    for part, start in parts:
        if isinstance(part, Category):
            people = min(people, count_people(part.values == 0))
            terms += _level_terms(searches, part, start)
        else:
            terms += _number_terms(searches, part, start)
            if not part.curve:
                multipliers[start] = -part.centre / part.scale
    unsettled = frame.rows - (final.separation.settled if final.separation else 0)
    in_equations = [count_people(frame.y == code) for code in range(1, len(frame.classes))] or [people]
    found: list[Coefficient | None] = []
    for term in (Term(INTERCEPT, "", multipliers, people), *terms):
        for coefficient, in_equation in zip(_estimate(searches, final, term), in_equations, strict=True):
            rests_on = min(term.people, in_equation, np.inf if coefficient.lacks == "unbounded" else unsettled)
            found.append(coefficient if rests_on >= FEWEST_SHOWN else None)
    return found


def measures(searches: Searches, found: list[Coefficient | None]) -> Iterator[Measure]:
    for each in filter(None, found):
        feature = searches.study.feature_of(each.term.name)
        if feature and not each.lacks:
            name = f"coefficient: {each.term.name} {each.term.label}{each.of_class and f' (class {each.of_class})'}"
            yield Measure(name, *each.numbers.tolist(), features=(feature,), role="coefficient")  # type: ignore[misc]


def coefficient_table(searches: Searches, final: FinalModel, found: list[Coefficient | None]) -> Block:
    shown, ratio = list(filter(None, found)), searches.frame.family.ratio
    lacks = {each.lacks for each in shown}
    if final.separation and "unbounded" in lacks and all(lacks):
        said = f"There are none to show: the final {wording.model(searches)} has no finite estimates."
        return Text(f"{said} {_separated(searches, final.separation)}", label="Coefficients.")
    columns = [Column("Feature", "name"), Column("Term")]
    if searches.problem.equations > 1:
        columns.append(Column("Class", "name"))
    columns.append(Column("Coefficient", "number"))
    if ratio:
        columns += [Column("For a rise of", "number"), Column(ratio, "number")]
    rows = [_cells(each)[: len(columns)] for each in shown]
    note = " ".join(_note(searches, final, len(found) - len(shown), lacks))
    return Table(f"Coefficients of the final {wording.model(searches)}", columns, rows, note=note, top=SHOWN_ROWS)


def _level_terms(searches: Searches, part: Category, start: int) -> Iterator[Term]:
    people = [searches.rows.count_people(part.values == code) for code in range(len(part.levels))]
    for code in range(1, len(part.levels)):
        label = f"{part.levels[code]}, against {part.levels[0]}"
        yield Term(part.name, label, {start + code - 1: 1.0}, min(people[code], people[0]))


def _number_terms(searches: Searches, part: Quantity, start: int) -> Iterator[Term]:
    is_known, count_people = ~np.isnan(part.values), searches.rows.count_people
    known = part.values[is_known]
    if np.isfinite(part.scale) and not part.curve:
        unit = "per day" if searches.study.kind(part.name) == "date" else "per unit"
        # A column that is one value for nearly everyone has a slope that describes the few others.
        # Of any five people, one then has that value.
        people = searches.rows.people
        samples = known if people is None else known[np.unique(people[is_known], return_index=True)[1]]
        unusual = min(count_people(is_known & (part.values != value)) for value in samples[:FEWEST_SHOWN])
        rise = 10 ** np.round(np.log10(np.std((known - part.centre) / part.scale) * part.scale))
        if np.array_equal(known, np.rint(known)):
            rise = max(rise, 1)
        yield Term(part.name, unit, {start: 1 / part.scale}, unusual, rise)
    if part.gaps:
        fewer = min(count_people(is_known), count_people(~is_known))
        yield Term(part.name, "a gap, against the median", {start + part.slopes: 1.0}, fewer)


def _estimate(searches: Searches, final: FinalModel, term: Term) -> Iterator[Coefficient]:
    columns, multipliers = list(term.multipliers), np.array(list(term.multipliers.values()))
    numbers = final.combine(columns, multipliers * searches.frame.unit)
    if term.name == INTERCEPT:
        numbers += searches.frame.centre
    lacks = np.where(np.isnan(final.coefficients[columns[0]]), "aliased", "")
    if final.separation:
        # The moves of the intercept and a slope cancel where the unsettled rows lie at zero.
        moves = multipliers[:, None, None] * final.separation.directions[columns]
        is_unbounded = np.linalg.norm(moves.sum(axis=0), axis=1) > NO_MOVE * np.linalg.norm(moves, axis=2).sum(axis=0)
        lacks = np.where(is_unbounded, "unbounded", lacks)
    classes = searches.classes[1:] if len(lacks) > 1 else [""]
    for equation in zip(classes, numbers.T, lacks.tolist(), strict=True):
        yield Coefficient(term, *equation)


def _cells(each: Coefficient) -> list[Cell]:
    """The names, the coefficient, a typical rise, and the ratio for that rise."""
    term = each.term
    names: list[Cell] = [term.name, term.label]
    if each.of_class:
        names.append(each.of_class)
    if each.lacks:
        return [*names, each.lacks, "", ""]
    logs = each.numbers * (term.rise or 1)
    ratio = "" if term.name == INTERCEPT or np.abs(logs).max() > LARGEST_LOG else _cell(np.exp(logs))
    return [*names, _cell(each.numbers), prose.number(term.rise, 1) if term.rise else "", ratio]


def _cell(numbers: Floats) -> Cell:
    return Interval(*numbers.tolist()) if len(numbers) > 1 else numbers.item()


def _separated(searches: Searches, separation: Separation) -> str:
    return f"The chosen features {wording.separated(searches, separation)} (separation)."


def _note(searches: Searches, final: FinalModel, withheld: int, lacks: set[str]) -> Iterator[str]:
    frame = searches.frame
    scale = frame.family.predicts.format(outcome=wording.outcome(searches), classes=searches.classes)
    yield f"Each coefficient is the change in {scale}, with the other terms held fixed."
    if frame.family.ratio and not frame.classes:
        yield "The last column is its relativity: the factor that it multiplies the expectation by."
    if final.separation:
        yield _separated(searches, final.separation)
        if 0 < (others := frame.rows - final.separation.settled) < frame.rows:
            yield f"The finite coefficients rest on the other {prose.count(others, 'row')}."
    yield from (f"{word.capitalize()}: {meaning}." for word, meaning in NO_ESTIMATE.items() if word in lacks)
    if withheld:
        yield f"Withheld for resting on under {searches.study.fewest_shown}: {prose.count(withheld, 'coefficient')}."
    if final.uncertainty:
        variance = "a robust (sandwich) variance" if final.uncertainty.is_sandwich else "the model's own variance"
        yield f"Every term was forced in and none chosen, so each has a 95% Wald interval, from {variance}."
    elif set(final.chosen) - set(searches.keep):
        yield "There are no p-values or intervals: these rows chose the terms, so both would overstate the evidence."
