"""The final model's coefficients in the user's units, as a table and as measures."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from featreport import FEWEST_SHOWN, Block, Cell, Column, Interval, Measure, Table, Text, prose

from . import wording
from .engine.arrays import Floats
from .engine.design import Category, DesignLevel, Part, Quantity
from .engine.final import FinalModel
from .engine.separation import NO_MOVE
from .searches import Searches

SHOWN_ROWS = 30
MANY_TERMS = 8
INTERCEPT = "(intercept)"
NO_ESTIMATE = {
    "unbounded": "separation leaves it with no finite estimate",
    "aliased": "other terms add up to this one, and their coefficients include its effect",
}


@dataclass(frozen=True)
class Contrast:
    """A sum of the design's coefficients. It rests on so many `rows`, and `step` is a typical change in it."""

    name: str
    label: str
    shares: dict[int, float]
    rows: int
    step: float | None = None


@dataclass(frozen=True)
class Coefficient:
    """A term in one equation: its value, or a word of NO_ESTIMATE. `margin` is half the width of its interval."""

    term: Contrast
    of_class: str
    value: float | str
    margin: float | None


def ratio_name(searches: Searches) -> str | None:
    """What the exponential of a coefficient is called, under a link for which it means something."""
    if searches.classes:
        return "Odds ratio"
    return {0.0: None, 1.0: "Rate ratio"}.get(searches.frame.power, "Relativity")


def parts_by_cost(searches: Searches, final: FinalModel) -> list[tuple[Part, int]]:
    """The model's parts with their first columns, those that would cost most to drop first."""
    design = searches.frame.design
    parts = [(part, start) for part, start in design.placed() if part.width and design.owner[start] in final.chosen]
    return sorted(parts, key=lambda placed: -final.drop_costs.get(int(design.owner[placed[1]]), np.inf))


def estimates(searches: Searches, final: FinalModel) -> list[Coefficient | None]:
    """The intercept, and then the features, those with many terms last. None is one that rests on too few rows."""
    frame, design = searches.frame, searches.frame.design
    parts = sorted(parts_by_cost(searches, final), key=lambda placed: placed[0].width > MANY_TERMS)
    references = [part.levels[0].rows for part, _ in parts if isinstance(part, Category)]
    # The design's intercept lies at the centres of its straight lines, and the user's at their zeros.
    shifts = {
        start: -part.centre / part.scale for part, start in parts if isinstance(part, Quantity) and not part.curve
    }
    terms = [Contrast(INTERCEPT, "", {0: 1.0} | shifts, min(references, default=design.rows))]
    terms += [term for part, start in parts for term in _terms(searches, part, start)]
    in_doubt = design.rows - (final.separation.settled if final.separation else 0)
    class_rows = np.unique(frame.y, return_counts=True)[1][1:] if frame.has_classes else [design.rows]
    found: list[Coefficient | None] = []
    for term in terms:
        for coefficient, support in zip(_estimate(searches, final, term), class_rows, strict=True):
            rests_on = min(term.rows, support, np.inf if coefficient.value == "unbounded" else in_doubt)
            found.append(coefficient if rests_on >= FEWEST_SHOWN else None)
    return found


def measures(searches: Searches, found: list[Coefficient | None]) -> Iterator[Measure]:
    for each in filter(None, found):
        if feature := searches.study.feature_of(each.term.name):
            name = f"coefficient: {each.term.name} {each.term.label}{each.of_class and f' (class {each.of_class})'}"
            if isinstance(each.value, float):
                low, high = (
                    (None, None) if each.margin is None else (each.value + side * each.margin for side in (-1, 1))
                )
                yield Measure(name, each.value, low, high, (feature,))


def coefficient_table(searches: Searches, final: FinalModel, found: list[Coefficient | None]) -> Block:
    shown, ratio = list(filter(None, found)), ratio_name(searches)
    values = [each.value for each in shown]
    if "unbounded" in values and set(values) <= set(NO_ESTIMATE):
        said = f"There are none to show: the final {wording.model(searches)} has no finite estimates."
        return Text(f"{said} {_separated(searches, final)}", label="Coefficients.")
    columns = [Column("Feature", "name"), Column("Term")]
    columns += [Column("Class", "name")] if len(searches.classes) > 2 else []
    columns.append(Column("Coefficient", "number"))
    columns += [Column("For a rise of", "number"), Column(ratio, "number")] if ratio else []
    rows = [_cells(each)[: len(columns)] for each in shown]
    note = " ".join(_note(searches, final, len(found) - len(shown), values))
    return Table(f"Coefficients of the final {wording.model(searches)}", columns, rows, note=note, top=SHOWN_ROWS)


def _terms(searches: Searches, part: Part, start: int) -> Iterator[Contrast]:
    if isinstance(part, Category):
        reference, *others = part.levels
        for column, level in enumerate(others, start):
            label = f"{_level(level, part)}, against {_level(reference, part)}"
            yield Contrast(part.name, label, {column: 1.0}, min(level.rows, reference.rows))
        return
    known = part.values[~np.isnan(part.values)]
    if np.isfinite(part.scale) and not part.curve:
        unit = "per day" if searches.study.kind(part.name) == "date" else "per unit"
        # A column that is one value on nearly every row has a slope that describes the few others.
        unusual = min(np.count_nonzero(known != value) for value in known[:FEWEST_SHOWN])
        step = 10 ** np.round(np.log10(np.std((known - part.centre) / part.scale) * part.scale))
        is_whole = bool((known == np.rint(known)).all())
        yield Contrast(part.name, unit, {start: 1 / part.scale}, int(unusual), float(max(step, is_whole)))
    if part.gaps:
        yield Contrast(part.name, "a gap, against the median", {start + part.slopes: 1.0}, min(part.gaps, len(known)))


def _level(level: DesignLevel, part: Category) -> str:
    return {"named": level.name, "gap": "a gap", "pooled": prose.count(part.pooled, "pooled level")}[level.kind]


def _estimate(searches: Searches, final: FinalModel, term: Contrast) -> Iterator[Coefficient]:
    columns, shares = list(term.shares), np.array(list(term.shares.values())) * searches.frame.unit
    values: Floats = shares @ final.coefficients[columns]
    if term.name == INTERCEPT:
        values = shares @ np.nan_to_num(final.coefficients[columns]) + searches.frame.centre
    margins = final.uncertainty.margins(columns, shares).tolist() if final.uncertainty else [None] * len(values)
    unbounded = np.zeros(len(values), bool)
    if final.separation:
        # The moves of the intercept and a slope cancel where the rows in doubt lie at zero.
        moves = shares[:, None, None] * final.separation.directions[columns]
        unbounded = np.linalg.norm(moves.sum(axis=0), axis=1) > NO_MOVE * np.linalg.norm(moves, axis=2).sum(axis=0)
    classes = searches.classes[1:] if len(values) > 1 else [""]
    for name, value, margin, is_unbounded in zip(classes, values.tolist(), margins, unbounded, strict=True):
        yield Coefficient(term, name, "unbounded" if is_unbounded else "aliased" if np.isnan(value) else value, margin)


def _cells(each: Coefficient) -> list[Cell]:
    """The names, the coefficient, a typical rise, and the ratio for that rise."""
    term, step = each.term, each.term.step
    names: list[Cell] = [term.name, term.label, *([each.of_class] if each.of_class else [])]
    if isinstance(each.value, str):
        return [*names, each.value, "", ""]
    ends = each.value + np.array([0.0] if each.margin is None else [0, -each.margin, each.margin])
    exponents = ends * (step or 1)
    ratio = "" if term.name == INTERCEPT or np.abs(exponents).max() > 700 else _cell(np.exp(exponents))
    return [*names, _cell(ends), prose.number(step, 1) if step else "", ratio]


def _cell(ends: Floats) -> Cell:
    return Interval(*ends.tolist()) if len(ends) > 1 else float(ends[0])


def _separated(searches: Searches, final: FinalModel) -> str:
    assert final.separation
    if settled := final.separation.settled:
        effect = f"tell {searches.study.target} without error on {prose.count(settled, 'row')}"
    else:
        effect = f"rule out a class on {prose.count(final.separation.rows, 'row')}"
    return f"The chosen features {effect} (separation)."


def _note(searches: Searches, final: FinalModel, withheld: int, values: list[float | str]) -> Iterator[str]:
    scale, classes, rows = wording.outcome(searches), searches.classes, len(searches.frame.y)
    if classes:
        scale = f"the log odds that {scale} is {classes[1] if len(classes) == 2 else 'the class'} and not {classes[0]}"
    elif searches.frame.power:
        scale = f"the log of the expected {scale}"
    yield f"Each coefficient is the change in {scale}, with the other terms held fixed."
    if searches.frame.power:
        yield "The last column is its relativity: the factor that it multiplies the expectation by."
    if final.separation:
        yield _separated(searches, final)
        if 0 < (others := rows - final.separation.settled) < rows:
            yield f"The finite coefficients rest on the other {prose.count(others, 'row')}."
    yield from (f"{word.capitalize()}: {meaning}." for word, meaning in NO_ESTIMATE.items() if word in values)
    if withheld:
        yield f"Withheld for resting on fewer than {FEWEST_SHOWN} rows: {prose.count(withheld, 'coefficient')}."
    if final.uncertainty:
        variance = "a robust (sandwich) variance" if final.uncertainty.is_robust else "the model's own variance"
        yield f"Every term was forced in and none chosen, so each has a 95% Wald interval, from {variance}."
    elif set(final.chosen) - set(searches.keep):
        yield "There are no p-values or intervals: these rows chose the terms, so both would overstate the evidence."
