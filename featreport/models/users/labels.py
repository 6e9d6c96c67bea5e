"""Keeping the labels that a study hides out of what a model says of itself, such as its formula and its terms."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from ...data.dataset import Dataset
from ...data.target import spell

MASK = "…"
# A quoted text, or a number that is no part of a name.
LITERAL = re.compile(r"""(["'])(?P<text>.*?)\1|(?<![\w.])(?P<number>\d+(\.\d+)?)(?!\w)""")
# So long a number, in a model that takes a hidden column, may be a key that DATA lacks.
KEY_DIGITS = 5


@dataclass(frozen=True)
class Labels:
    """What may be printed of a model's columns: the `shown` labels, and neither the `rare` nor the `hidden` ones."""

    shown: frozenset[str]
    rare: frozenset[str]
    hidden: frozenset[str]

    @classmethod
    def of(cls, columns: Sequence[str], data: Dataset) -> Self:
        """The labels of a model's columns in DATA, and those of the target."""
        rows, target = data.rows, data.rows.target
        shown, hidden = {*columns, target.name, *target.classes}, set(target.labels) - set(target.classes)
        rare: set[str] = set()
        own, tidy = rows.own.set_axis(rows.own_columns, axis=1), rows.table
        for column in columns:
            if column in data.hidden or column == data._layout.roles.group:
                hidden.update(map(spell, own[column].dropna().unique()))
            elif column in tidy:
                levels = rows.levels(column)
                shown.update(levels)
                masked = [code for code, level in enumerate(levels) if data.is_masked(level)]
                rare.update(map(spell, own[column][np.isin(rows.values(column), masked)].unique()))
        return cls(frozenset(shown), frozenset(rare), frozenset(hidden))

    def mask(self, text: str) -> str:
        """The text with an ellipsis for each rare label, each hidden number and each quoted text that is not shown."""
        for label in sorted((each for each in self.rare - self.shown if each in text), key=lambda each: -len(each)):
            text = re.sub(rf"(?<![^\W_]){re.escape(label)}(?![^\W_])", MASK, text)
        return LITERAL.sub(self._masked_literal, text)

    def _masked_literal(self, found: re.Match[str]) -> str:
        """A match of LITERAL as it may be printed: itself, or the mask if it may be a hidden label or a key."""
        if found["number"] is None:
            return found[0] if found["text"] in self.shown else MASK
        may_be_key = bool(self.hidden) and len(found["number"]) >= KEY_DIGITS
        return MASK if may_be_key or found["number"].removesuffix(".0") in self.hidden else found[0]
