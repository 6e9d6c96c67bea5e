"""Features as the columns of a linear model. The matrix is built a block of rows at a time."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Literal, Self, cast

import numpy as np
import pandas as pd

from featreport import FEWEST_SHOWN

from .arrays import Flags, Floats, Ints

MOST_LEVELS = 100
CURVE_KNOTS = 5


@dataclass(frozen=True)
class DesignLevel:
    """One level of a category: a named one, the gaps, or the rare ones pooled."""

    kind: Literal["named", "gap", "pooled"]
    name: str
    rows: int


@dataclass(frozen=True)
class Category:
    """A dummy for every level but the first, which is the commonest."""

    name: str
    values: Ints
    levels: tuple[DesignLevel, ...]
    pooled: int

    @classmethod
    def of(cls, name: str, column: pd.Series, most_levels: int) -> Self:
        codes = column.cat.codes.to_numpy(np.intp) + 1
        names = ["", *column.cat.categories]
        counts = np.bincount(codes, minlength=len(names))
        present = np.argsort(-counts, kind="stable")[: np.count_nonzero(counts)]
        own = present
        if len(present) > most_levels:
            own = present[: most_levels - 1]
            own = own[counts[own] >= FEWEST_SHOWN]
        levels = [DesignLevel("named" if code else "gap", names[code], int(counts[code])) for code in own]
        if pooled := len(present) - len(own):
            levels.append(DesignLevel("pooled", "", len(codes) - int(counts[own].sum())))
        places = np.full(len(names), len(own))
        places[own] = np.arange(len(own))
        return cls(name, places[codes], tuple(levels), pooled)

    @property
    def width(self) -> int:
        return len(self.levels) - 1

    def rare_rows(self) -> Flags:
        return np.array([level.rows < FEWEST_SHOWN for level in self.levels])[self.values]

    def write(self, out: Floats, rows: slice | Ints) -> None:
        np.equal(self.values[rows], np.arange(1, len(self.levels))[:, None], out=out)


@dataclass(frozen=True)
class Quantity:
    """A number or a date, centred and scaled. Gaps are filled with the median, and get an indicator.

    A `curve` turns the scaled values into the lines of a natural cubic spline, which are zero at the median.
    """

    name: str
    values: Floats
    centre: float
    scale: float
    gaps: int
    curve: Callable[[Floats], Floats] | None = None
    slopes: int = 1

    @classmethod
    def of(cls, name: str, column: pd.Series, curves: bool) -> Self:
        values = column.to_numpy(np.float64)
        gaps = np.isnan(values)
        if gaps.all():
            return cls(name, values, 0.0, np.inf, len(values))
        known = values[~gaps] if gaps.any() else values
        # Otherwise the centre only keeps the arithmetic accurate, so a rough median will do.
        centre = float(np.median(known if gaps.any() or curves else known[:: len(known) // 200 + 1]))
        spread = float(known.max() - known.min())
        varies = spread > 4 * np.spacing(abs(centre))
        line = cls(name, values, centre, spread if varies else np.inf, len(values) - len(known))
        if curves and len(knots := _knots((known - centre) / line.scale)) > 2:
            return replace(line, curve=_natural_spline(knots), slopes=len(knots) - 1)
        return line

    @property
    def width(self) -> int:
        return self.slopes + bool(self.gaps)

    def rare_rows(self) -> Flags:
        """Rows with a gap and rows without one are the levels of a number."""
        return np.where(np.isnan(self.values), self.gaps, len(self.values) - self.gaps) < FEWEST_SHOWN

    def write(self, out: Floats, rows: slice | Ints) -> None:
        np.subtract(self.values[rows], self.centre, out=out[0])
        out[0] /= self.scale
        if self.gaps:
            gaps = np.isnan(out[0])
            out[0, gaps] = 0
            out[-1] = gaps
        if self.curve:
            out[: self.slopes] = self.curve(out[0]).T


def _knots(values: Floats) -> Floats:
    """The extremes and the quartiles, as for R's ns(x, df=4). Where ties merge them, those of the distinct values."""
    shares = np.linspace(0, 1, CURVE_KNOTS)
    if len(knots := np.unique(np.quantile(values, shares))) < CURVE_KNOTS:
        knots = np.unique(np.quantile(np.unique(values), shares, method="nearest"))
    return knots


def _natural_spline(knots: Floats) -> Callable[[Floats], Floats]:
    from scipy.interpolate import CubicSpline

    # Each line is 1 at a knot of its own. That of the knot nearest the median is left to the intercept.
    heights = np.delete(np.eye(len(knots)), np.abs(knots).argmin(), axis=1)
    heights -= CubicSpline(knots, heights, bc_type="natural")(0)
    return cast(Callable[[Floats], Floats], CubicSpline(knots, heights, bc_type="natural"))


Part = Category | Quantity


@dataclass(frozen=True)
class Design:
    """Column 0 is the intercept. Every other column belongs to one feature, whose number is its `owner`."""

    features: tuple[str, ...]
    parts: tuple[Part, ...]
    owner: Ints
    rows: int

    @classmethod
    def of(
        cls, table: pd.DataFrame, columns: Mapping[str, Sequence[str]], most_levels: int, curves: bool = False
    ) -> Self:
        """`columns` names each feature's columns in `table`, which holds floats and Categoricals."""
        parts: list[Part] = []
        owner = [-1]
        for feature, names in enumerate(columns.values()):
            for name in names:
                column = table[name]
                is_category = isinstance(column.dtype, pd.CategoricalDtype)
                parts.append(
                    Category.of(name, column, most_levels) if is_category else Quantity.of(name, column, curves)
                )
                owner += [feature] * parts[-1].width
        return cls(tuple(columns), tuple(parts), np.array(owner), len(table))

    @property
    def width(self) -> int:
        return len(self.owner)

    def placed(self) -> list[tuple[Part, int]]:
        """Each part with its first column."""
        starts = np.cumsum([1, *(part.width for part in self.parts)])
        return list(zip(self.parts, starts.tolist(), strict=False))

    def parts_of(self, feature: int) -> list[Part]:
        return [part for part, start in self.placed() if part.width and self.owner[start] == feature]

    def matrix(self, rows: slice | Ints = slice(None), spare: int = 0) -> Floats:
        """The design with a line for each of its columns, and `spare` unset lines for the caller."""
        out = np.empty((self.width + spare, len(range(self.rows)[rows] if isinstance(rows, slice) else rows)))
        out[0] = 1
        for part, start in self.placed():
            part.write(out[start : start + part.width], rows)
        return out

    def take(self, rows: Ints) -> Self:
        """The same columns on some of the rows."""
        parts = tuple(replace(part, values=part.values[rows]) for part in self.parts)  # type: ignore[arg-type]
        return replace(self, parts=parts, rows=len(rows))
