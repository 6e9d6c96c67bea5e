"""The final model's coefficients as a table, in the user's units."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from featreport import FEWEST_SHOWN, Block, Cell, Column, Table, Text, prose

from . import wording
from .engine.arrays import Flags, Floats
from .engine.design import Category, DesignLevel, Part, Quantity
from .engine.final import FinalModel
from .engine.separation import NO_MOVE
from .searches import Searches

SHOWN_ROWS = 30
MANY_TERMS = 8
RATIOS = {"binomial": "Odds ratio", "multinomial": "Odds ratio", "poisson": "Rate ratio"}
NO_ESTIMATE = {
    "unbounded": "separation leaves it with no finite estimate",
    "aliased": "other terms add up to this one, and their coefficients include its effect",
}


@dataclass(frozen=True)
class Term:
    """A column of the design. `rows` is how many rows its coefficient rests on, and `step` a typical change in it."""

    column: int
    name: str
    label: str
    rows: int
    scale: float = 1.0
    step: float | None = None


def coefficient_table(searches: Searches, chosen: tuple[int, ...], final: FinalModel) -> Block:
    """The intercept, and then the features that would cost most to drop. Those with many terms come last."""
    data, design = searches.data, searches.data.design
    parts = [(part, start) for part, start in design.placed() if part.width and design.owner[start] in chosen]
    parts.sort(key=lambda placed: -final.drop_costs.get(int(design.owner[placed[1]]), np.inf))
    parts.sort(key=lambda placed: placed[0].width > MANY_TERMS)
    values, unbounded = _from_zero(searches, final)
    in_doubt = design.rows - (final.separation.settled if final.separation else 0)
    references = [part.levels[0].rows for part, _ in parts if isinstance(part, Category)]
    terms = [Term(0, "(intercept)", "", min(references, default=design.rows))]
    terms += [term for part, start in parts for term in _terms(searches, part, start)]

    class_rows = np.bincount(data.y.astype(int))[1:] if data.has_classes else [design.rows]
    rows: list[list[Cell]] = []
    for term in terms:
        for equation, support in enumerate(class_rows):
            cell = term.column, equation
            if min(term.rows, support, np.inf if unbounded[cell] else in_doubt) >= FEWEST_SHOWN:
                row: list[Cell] = [term.name, term.label]
                row += [searches.classes[equation + 1]] if len(class_rows) > 1 else []
                rows.append(row + _estimate(term, values[cell], unbounded[cell])[: 3 if data.family in RATIOS else 1])
    columns = [Column("Feature", "name"), Column("Term"), *[Column("Class", "name")] * (len(class_rows) > 1)]
    shown = [row[len(columns)] for row in rows]
    if "unbounded" in shown and set(shown) <= set(NO_ESTIMATE):
        said = f"There are none to show: the final {wording.model(searches)} has no finite estimates."
        return Text(f"{said} {_separated(searches, final)}", label="Coefficients.")
    columns.append(Column("Coefficient", "number"))
    if data.family in RATIOS:
        columns += [Column("For a rise of", "number"), Column(RATIOS[data.family], "number")]
    note = _note(searches, final, len(terms) * len(class_rows) - len(rows), shown)
    return Table(f"Coefficients of the final {wording.model(searches)}", columns, rows, note=note, top=SHOWN_ROWS)


def _from_zero(searches: Searches, final: FinalModel) -> tuple[Floats, Flags]:
    """The coefficients with the intercept at zero and not at the design's centres, and which of them are unbounded."""
    data = searches.data
    shift = np.zeros(data.design.width)
    shift[0] = 1
    for part, start in data.design.placed():
        if isinstance(part, Quantity):
            shift[start] = -part.centre / part.scale
    values, unbounded = final.coefficients * data.unit, np.zeros(final.coefficients.shape, bool)
    values[0] = shift @ np.nan_to_num(values) + data.centre
    if final.separation:
        # The moves of the intercept and a slope cancel where the rows in doubt lie at zero.
        unbounded, moves = final.separation.unbounded, shift[:, None, None] * final.separation.directions
        unbounded[0] = np.linalg.norm(moves.sum(axis=0), axis=1) > NO_MOVE * np.linalg.norm(moves, axis=2).sum(axis=0)
    return values, unbounded


def _separated(searches: Searches, final: FinalModel) -> str:
    assert final.separation
    if settled := final.separation.settled:
        effect = f"tell {searches.study.target} without error on {prose.count(settled, 'row')}"
    else:
        effect = f"rule out a class on {prose.count(final.separation.rows, 'row')}"
    return f"The chosen features {effect} (separation)."


def _terms(searches: Searches, part: Part, start: int) -> Iterator[Term]:
    if isinstance(part, Category):
        reference, *others = part.levels
        for column, level in enumerate(others, start):
            label = f"{_level(level, part)}, against {_level(reference, part)}"
            yield Term(column, part.name, label, min(level.rows, reference.rows))
        return
    known = part.values[~np.isnan(part.values)]
    if np.isfinite(part.scale):
        unit = "per day" if searches.study.kind(part.name) == "date" else "per unit"
        # A column that is one value on nearly every row has a slope that describes the few others.
        unusual = min(np.count_nonzero(known != value) for value in known[:FEWEST_SHOWN])
        step = 10 ** np.round(np.log10(np.std((known - part.centre) / part.scale) * part.scale))
        is_whole = bool((known == np.rint(known)).all())
        yield Term(start, part.name, unit, int(unusual), part.scale, float(max(step, is_whole)))
    if part.gaps:
        yield Term(start + 1, part.name, "a gap, against the median", min(part.gaps, len(known)))


def _level(level: DesignLevel, part: Category) -> str:
    return {"named": level.name, "gap": "a gap", "pooled": prose.count(part.pooled, "pooled level")}[level.kind]


def _estimate(term: Term, value: float, is_unbounded: bool) -> list[Cell]:
    """The coefficient, a typical rise, and the ratio for that rise."""
    if np.isnan(value) or is_unbounded:
        return ["unbounded" if is_unbounded else "aliased", "", ""]
    coefficient = float(value / term.scale)
    exponent = coefficient * (term.step or 1)
    ratio: Cell = "" if term.column == 0 or abs(exponent) > 700 else float(np.exp(exponent))
    return [coefficient, prose.number(term.step, 1) if term.step else "", ratio]


def _note(searches: Searches, final: FinalModel, withheld: int, shown: list[Cell]) -> str:
    target, classes = searches.study.target, searches.classes
    if searches.data.has_classes:
        event = classes[1] if len(classes) == 2 else "the class"
        scale = f"the log odds that {target} is {event} and not {classes[0]}"
    else:
        scale = f"the log of the expected {target}" if searches.data.family == "poisson" else target
    said = [f"Each coefficient is the change in {scale}, with the other terms held fixed."]
    said.append("Fitted with statsmodels." if final.by_statsmodels else "These are the search's own estimates.")
    if final.separation:
        said.append(_separated(searches, final))
        if 0 < (others := len(searches.data.y) - final.separation.settled) < len(searches.data.y):
            said.append(f"The finite coefficients rest on the other {prose.count(others, 'row')}.")
    said += [f"{word.capitalize()}: {meaning}." for word, meaning in NO_ESTIMATE.items() if word in shown]
    if withheld:
        said.append(f"Withheld for resting on fewer than {FEWEST_SHOWN} rows: {prose.count(withheld, 'coefficient')}.")
    said.append("No p-values or intervals are given: these rows chose the terms, so both would overstate the evidence.")
    return " ".join(said)
