"""The levels that the user's model knows, where it remembers them."""

from collections.abc import Iterator, Sequence
from typing import Any

from sklearn.compose import ColumnTransformer

from ..data.rows import Rows
from .inspecting import unwrap
from .users import UsersModel


def unseen_rows(model: UsersModel, rows: Rows) -> dict[str, int]:
    """For each column whose levels the model remembers, how many rows have another."""
    known = model.levels or dict(_encoded(unwrap(model.estimator)[0], list(range(len(model.columns)))))
    own = rows.own
    return {
        model.columns[position]: int((own.iloc[:, position].notna() & ~own.iloc[:, position].isin(levels)).sum())
        for position, levels in known.items()
    }


def _encoded(steps: Sequence[Any], positions: list[int]) -> Iterator[tuple[int, list[Any]]]:
    """Follow the user's columns for as long as they are still the user's values."""
    for step in steps:
        if isinstance(step, ColumnTransformer):
            for name, inner, _ in step.transformers_:
                chosen = [positions[i] for i in step._transformer_to_input_indices[name]]
                yield from _encoded([each for _, each in getattr(inner, "steps", [("", inner)])], chosen)
        elif len(getattr(step, "categories_", ())) == len(positions) > 0:
            yield from zip(positions, map(list, step.categories_), strict=True)
        elif type(step).__name__ == "SimpleImputer" and not step.add_indicator:
            continue
        return
