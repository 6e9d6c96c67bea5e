"""What a split on one of a model's inputs asks of the user's own column."""

import numpy as np
import pandas as pd

from featreport import FEWEST_SHOWN, Array, Study, Trees, prose

Sides = tuple[str, str]


def conditions(study: Study, trees: Trees, position: int | None, left: Array, threshold: float) -> Sides:
    """Return the conditions of a split's left and right branch, in words.

    The model may have transformed the column, so the words are worked out from `left`, which marks the example rows
    that go left. `position` is the input that is split, or None for a mix of inputs, and `threshold` is on its scale.
    """
    column = None if position is None else trees.sources[position]
    if position is None or column is None or column not in trees.examples.table:
        return _sides(column or "a mix of columns", ": one side", ": the other side")
    name, inputs, values = study.label(column), trees.inputs[:, position], trees.examples.values(column)
    if levels := trees.examples.levels(column):
        return _sides(name, *_level_conditions(study, levels, values, left))
    known = ~np.isnan(values)
    # A value that the model takes for a gap, such as −999, may go against the rest of its side.
    coded = known & np.isnan(inputs)
    plain = known & ~coded if len(set(left[known & ~coded])) == 2 else known
    if len(set(left[plain])) < 2:
        if known.all() or not known.any() or left[~known][0] == left[known][0]:
            return _sides(name, ": one side", ": the other side")
        return _sides(name, " is empty", " is not empty", left[~known][0])
    sides = _sides(name, *_number_conditions(study, column, values[plain], inputs[plain], left[plain], threshold))
    for row in np.flatnonzero(known & ~plain)[:1]:
        if left[row] != left[plain][np.abs(values[plain] - values[row]).argmin()]:
            is_shared = trees.examples.count_people(values == values[row]) >= FEWEST_SHOWN
            code = (is_shared and study.spell(column, values[row])) or "a rare value"
            sides = _qualified(sides, left[row], f" or {code}", f" but not {code}")
    # A value that `missing` names is a gap to the study, and may be a number to the model.
    if len(set(left[~known])) == 2:
        return _qualified(sides, True, " or some gaps", " or some gaps")
    return sides if known.all() else _qualified(sides, left[~known][0], " or empty", "")


def _sides(name: str, first: str, second: str, first_is_left: bool = True) -> Sides:
    return (name + first, name + second) if first_is_left else (name + second, name + first)


def _qualified(sides: Sides, on_left: bool, there: str, elsewhere: str) -> Sides:
    """Append `there` to the left condition if `on_left`, or else to the right one, and `elsewhere` to the other."""
    return (sides[0] + there, sides[1] + elsewhere) if on_left else (sides[0] + elsewhere, sides[1] + there)


def _number_conditions(study: Study, column: str, values: Array, inputs: Array, left: Array, threshold: float) -> Sides:
    """Describe a split of a number, such as " ≤ 3" and " > 3", without the column's name.

    `values` are the examples' own, and `inputs` are the same as the model gets them.
    """
    order = np.argsort(values, kind="stable")
    values, inputs, left = values[order], inputs[order], left[order]
    switch, *others = np.flatnonzero(np.diff(left))
    if others:
        return " in some ranges", " in the other ranges"
    (below, above), (first, second) = values[switch : switch + 2], inputs[switch : switch + 2]
    # The threshold is on the model's scale, so it is mapped back by interpolation, unless the model bins the column.
    is_binned = len(np.unique(inputs)) < len(np.unique(values)) / 2 or np.isnan([threshold, first, second]).any()
    # XGBoost cuts at the upper value itself, which goes right.
    fraction = 0.5 if is_binned else np.clip((threshold - first) / (second - first), 0, 0.999)
    cut = study.spell_split(column, below + fraction * (above - below))
    if cut is None:
        return _sides("", " is lower", " is higher", left[0])
    return _sides("", f" ≤ {cut}", f" > {cut}", left[0])


def _level_conditions(study: Study, levels: list[str], codes: Array, left: Array) -> Sides:
    """Describe a split of a category by its levels: both sides' if they are few, or else the shorter list."""

    def named(side: Array) -> list[str]:
        present = pd.Series(codes[side]).value_counts(dropna=False, sort=True).index
        names = ["empty" if np.isnan(code) else levels[int(code)] for code in present]
        return list(dict.fromkeys("a rare level" if study.is_rare(name) else name for name in names))

    def either(names: list[str]) -> str:
        return f" is {prose.listing(names, 3, 'or') if names else 'a level not in these rows'}"

    first, second = named(left), named(~left)
    if max(len(first), len(second)) <= 2 and first and second:
        return either(first), either(second)
    return (either(first), " is anything else") if len(first) <= len(second) else (" is anything else", either(second))
