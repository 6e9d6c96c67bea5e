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
class PrintedTerm:
    """A row of the table of coefficients: a sum of the design's coefficients, with a multiplier for each column.

    `rise` is a typical change in the feature, for which the ratio is printed. The term rests on so many `people`, which
    are rows unless several rows belong to one person.
    """

    name: str
    label: str
    multipliers: dict[int, float]
    people: int
    rise: float | None = None


@dataclass(frozen=True)
class Coefficient:
    """A term in one equation. `numbers` holds its value, and the ends of its interval if it has one.

    It has no value if `no_estimate` is a word of NO_ESTIMATE.
    """

    term: PrintedTerm
    of_class: str
    numbers: Floats
    no_estimate: str


def parts_by_cost(searches: Searches, final: FinalModel) -> list[tuple[Part, int]]:
    """The model's parts with their first columns, those that would cost most to drop first."""
    features = sorted(final.chosen, key=lambda feature: -final.drop_costs.get(feature, np.inf))
    return searches.frame.design.parts_of(*features)


def estimates(searches: Searches, final: FinalModel) -> list[Coefficient | None]:
    """Return the coefficients in the user's units: the intercept, and then each term, in each equation.

    None stands for one that is withheld, because too few people lie behind its term, its class, or the rows that a
    separation leaves undecided. The intercept describes the reference levels, so it rests on the smallest of them.
    """
    frame, count_people = searches.frame, searches.rows.count_people
    parts = sorted(parts_by_cost(searches, final), key=lambda placed: placed[0].width > MANY_TERMS)
    # The design's intercept lies at the centres of its straight lines, and the user's at their zeros.
    multipliers, people = {0: 1.0}, count_people()
    terms: list[PrintedTerm] = []
    for part, start in parts:
        if isinstance(part, Category):
            people = min(people, count_people(part.values == 0))
            terms += _level_terms(searches, part, start)
        else:
            terms += _number_terms(searches, part, start)
            if not part.curve:
                multipliers[start] = -part.centre / part.scale
    unsettled = frame.rows - (final.separation.settled if final.separation else 0)
    people_by_equation = [count_people(frame.y == code) for code in range(1, len(frame.classes))] or [people]
    found: list[Coefficient | None] = []
    for term in (PrintedTerm(INTERCEPT, "", multipliers, people), *terms):
        for coefficient, people_in_equation in zip(
            _coefficients_of(searches, final, term), people_by_equation, strict=True
        ):
            rests_on = min(
                term.people, people_in_equation, np.inf if coefficient.no_estimate == "unbounded" else unsettled
            )
            found.append(coefficient if rests_on >= FEWEST_SHOWN else None)
    return found


def measures(searches: Searches, found: list[Coefficient | None]) -> Iterator[Measure]:
    """Yield a measure for each coefficient that is shown and has an estimate, other than the intercept."""
    for each in filter(None, found):
        feature = searches.study.feature_of(each.term.name)
        if feature and not each.no_estimate:
            name = f"coefficient: {each.term.name} {each.term.label}"
            if each.of_class:
                name += f" (class {each.of_class})"
            yield Measure(name, *each.numbers.tolist(), features=(feature,), role="coefficient")  # type: ignore[misc]


def coefficient_table(searches: Searches, final: FinalModel, found: list[Coefficient | None]) -> Block:
    """Return the table of coefficients, or a sentence in its place if separation leaves none with an estimate."""
    shown, ratio = list(filter(None, found)), searches.frame.family.ratio
    no_estimate = {each.no_estimate for each in shown}
    # The empty string among the reasons would mean that some coefficient has an estimate.
    if final.separation and "unbounded" in no_estimate and all(no_estimate):
        said = f"There are none to show: the final {wording.model(searches)} has no finite estimates."
        return Text(f"{said} {_separation_sentence(searches, final.separation)}", label="Coefficients.")
    columns = [Column("Feature", "name"), Column("Term")]
    if searches.problem.equations > 1:
        columns.append(Column("Class", "name"))
    columns.append(Column("Coefficient", "number"))
    if ratio:
        columns += [Column("For a rise of", "number"), Column(ratio, "number")]
    rows = [_cells(each)[: len(columns)] for each in shown]
    note = " ".join(_note(searches, final, len(found) - len(shown), no_estimate))
    return Table(f"Coefficients of the final {wording.model(searches)}", columns, rows, note=note, top=SHOWN_ROWS)


def _level_terms(searches: Searches, part: Category, start: int) -> Iterator[PrintedTerm]:
    """Yield a term for each level against the reference level. It rests on the smaller of the two."""
    people = [searches.rows.count_people(part.values == code) for code in range(len(part.levels))]
    for code in range(1, len(part.levels)):
        label = f"{part.levels[code]}, against {part.levels[0]}"
        yield PrintedTerm(part.name, label, {start + code - 1: 1.0}, min(people[code], people[0]))


def _number_terms(searches: Searches, part: Quantity, start: int) -> Iterator[PrintedTerm]:
    """Yield a number's slope per unit, unless it is constant or a curve, and then its gap indicator, if any.

    The slope's typical rise is the power of ten nearest to the standard deviation, and at least 1 for whole numbers.
    """
    is_known, count_people = ~np.isnan(part.values), searches.rows.count_people
    known = part.values[is_known]
    if np.isfinite(part.scale) and not part.curve:
        unit = "per day" if searches.study.kind(part.name) == "date" else "per unit"
        # If nearly everyone has the same value, the slope describes the few others, and rests on them alone.
        # That matters only where they are under five. One of any five people then has the common value, so try five.
        people = searches.rows.people
        samples = known if people is None else known[np.unique(people[is_known], return_index=True)[1]]
        people_who_differ = min(count_people(is_known & (part.values != value)) for value in samples[:FEWEST_SHOWN])
        rise = 10 ** np.round(np.log10(np.std((known - part.centre) / part.scale) * part.scale))
        if np.array_equal(known, np.rint(known)):
            rise = max(rise, 1)
        yield PrintedTerm(part.name, unit, {start: 1 / part.scale}, people_who_differ, rise)
    if part.gaps:
        fewer = min(count_people(is_known), count_people(~is_known))
        yield PrintedTerm(part.name, "a gap, against the median", {start + part.slopes: 1.0}, fewer)


def _coefficients_of(searches: Searches, final: FinalModel, term: PrintedTerm) -> Iterator[Coefficient]:
    """Yield a term's coefficient in each equation, on the target's own scale, marked if it is aliased or unbounded."""
    columns, multipliers = list(term.multipliers), np.array(list(term.multipliers.values()))
    numbers = final.combine(columns, multipliers * searches.frame.unit)
    if term.name == INTERCEPT:
        numbers += searches.frame.centre
    no_estimate = np.where(np.isnan(final.coefficients[columns[0]]), "aliased", "")
    if final.separation:
        # The moves of the intercept and a slope cancel where the unsettled rows lie at zero.
        moves = multipliers[:, None, None] * final.separation.directions[columns]
        is_unbounded = np.linalg.norm(moves.sum(axis=0), axis=1) > NO_MOVE * np.linalg.norm(moves, axis=2).sum(axis=0)
        no_estimate = np.where(is_unbounded, "unbounded", no_estimate)
    classes = searches.classes[1:] if len(no_estimate) > 1 else [""]
    for equation in zip(classes, numbers.T, no_estimate.tolist(), strict=True):
        yield Coefficient(term, *equation)


def _cells(each: Coefficient) -> list[Cell]:
    """Return a row of the table: the names, the coefficient, a typical rise, and the ratio for that rise."""
    term = each.term
    names: list[Cell] = [term.name, term.label]
    if each.of_class:
        names.append(each.of_class)
    if each.no_estimate:
        return [*names, each.no_estimate, "", ""]
    logs = each.numbers * (term.rise or 1)
    ratio = "" if term.name == INTERCEPT or np.abs(logs).max() > LARGEST_LOG else _cell(np.exp(logs))
    return [*names, _cell(each.numbers), prose.number(term.rise, 1) if term.rise else "", ratio]


def _cell(numbers: Floats) -> Cell:
    return Interval(*numbers.tolist()) if len(numbers) > 1 else numbers.item()


def _separation_sentence(searches: Searches, separation: Separation) -> str:
    return f"The chosen features {wording.separated(searches, separation)} (separation)."


def _note(searches: Searches, final: FinalModel, withheld: int, no_estimate: set[str]) -> Iterator[str]:
    """Yield the sentences under the table. `no_estimate` holds the keys of NO_ESTIMATE that appear in it."""
    frame = searches.frame
    scale = frame.family.predicts.format(outcome=wording.outcome(searches), classes=searches.classes)
    yield f"Each coefficient is the change in {scale}, with the other terms held fixed."
    if frame.family.ratio and not frame.classes:
        yield "The last column is its relativity: the factor that it multiplies the expectation by."
    if final.separation:
        yield _separation_sentence(searches, final.separation)
        others = frame.rows - final.separation.settled
        if 0 < others < frame.rows:
            yield f"The finite coefficients rest on the other {prose.count(others, 'row')}."
    yield from (f"{word.capitalize()}: {meaning}." for word, meaning in NO_ESTIMATE.items() if word in no_estimate)
    if withheld:
        yield f"Withheld for resting on under {searches.study.fewest_shown}: {prose.count(withheld, 'coefficient')}."
    if final.uncertainty:
        variance = "a robust (sandwich) variance" if final.uncertainty.is_sandwich else "the model's own variance"
        yield f"Every term was forced in and none chosen, so each has a 95% Wald interval, from {variance}."
    elif set(final.chosen) - set(searches.keep):
        yield "There are no p-values or intervals: these rows chose the terms, so both would overstate the evidence."
