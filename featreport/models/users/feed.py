"""Giving a user's model its columns: which of the table's, in what order, and in the form that it was trained on."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from ...data.roles import Roles
from ...data.rows import Rows
from ...errors import InputError
from ...prose import count, listing
from ...reading import TypedTable, find_column
from ..adapter import Signature

Conversions = Mapping[str, Callable[[pd.Series], Any]]


@dataclass(frozen=True, eq=False)
class Feed:
    """The table's `columns`, under the model's `labels` if it has its own. The mappings go by column.

    `spellings` gives values as the model knows them, and `casts` then gives a column its type.
    """

    columns: tuple[str, ...]
    labels: Mapping[str, str] = field(default_factory=dict)
    takes_array: bool = False
    spellings: Mapping[str, Mapping[Any, Any]] = field(default_factory=dict)
    casts: Conversions = field(default_factory=dict)
    levels: Mapping[str, list[Any]] = field(default_factory=dict)
    notes: tuple[str, ...] = ()

    def frame(self, rows: Rows) -> pd.DataFrame:
        """The model's columns of some rows."""
        frame = rows.own
        if rows.own_columns != self.columns:
            frame = frame.take(pd.Index(rows.own_columns).get_indexer(pd.Index(self.columns)), axis=1)
        if self.labels:
            frame.columns = pd.Index([self.labels[column] for column in self.columns])
        for position, column in enumerate(self.columns):
            if column in self.spellings:
                frame.isetitem(position, _respelled(frame.iloc[:, position], self.spellings[column]))
            if column in self.casts:
                frame.isetitem(position, self.casts[column](frame.iloc[:, position]))
        return frame

    def given(self, frame: pd.DataFrame) -> Any:
        """A frame in the form that the model was fitted on."""
        if self.takes_array and all(map(pd.api.types.is_numeric_dtype, set(frame.dtypes))):
            return frame.to_numpy(float, na_value=np.nan)
        return frame

    def unseen_rows(self, rows: Rows) -> dict[str, int]:
        """For each column whose levels the model remembers, how many rows have another."""
        frame = replace(self, casts={}).named(rows)
        return {
            column: int((frame[column].notna() & ~frame[column].isin(known)).sum())
            for column, known in self.levels.items()
            if column in self.columns
        }

    def named(self, rows: Rows) -> pd.DataFrame:
        """The model's columns of some rows, under the table's names."""
        return self.frame(rows).set_axis(self.columns, axis=1)


def model_columns(signature: Signature, table: TypedTable, roles: Roles, who: str) -> tuple[str, ...]:
    """The table's columns that the model takes, in its order.

    A model without names gets the first of these that has its width: the columns of `--features`, all that may be
    features, those without the protected ones, and those with the exposure.
    """
    if signature.names is not None:
        return _by_name(signature, table.names, who)
    plain = tuple(name for name in roles.offered if name not in roles.protected)
    with_exposure = tuple(name for name in table.names if name in roles.offered or name == roles.exposure)
    for candidate in (roles.listed or roles.offered, roles.offered, plain, with_exposure):
        if signature.width in (None, len(candidate)):
            # Columns that are labelled by their positions belong in that order, wherever they stand now.
            numbered = tuple(map(str, range(len(candidate))))
            return numbered if set(candidate) == set(numbered) else candidate
    raise InputError(
        f"The {who} takes {count(signature.width or 0, 'column')} without names, and the table offers "
        f"{len(roles.offered)}: {listing(roles.offered)}. List its columns in their order with --features."
    )


def _by_name(signature: Signature, names: tuple[str, ...], who: str) -> tuple[str, ...]:
    """The table's column for each name that the model knows, which may have underscores for spaces.

    None may be lacking.
    """
    spelled = {name.replace(" ", "_"): name for name in names if signature.underscores} | {name: name for name in names}
    found, missing = [], []
    for name in signature.names or ():
        try:
            found.append(spelled[name] if name in spelled else spelled[find_column(name, tuple(spelled))])
        except InputError:
            missing.append(repr(name))
    if missing:
        raise InputError(f"The {who} needs {count(len(missing), 'column')} that the table lacks: {listing(missing)}.")
    return tuple(found)


def bare_feed(signature: Signature, columns: tuple[str, ...]) -> Feed:
    """The columns as the table holds them, under the names that the model knows."""
    labels = dict(zip(columns, signature.names or (), strict=False))
    if signature.underscores:
        labels = {column: column if column.replace(" ", "_") == name else name for column, name in labels.items()}
    return Feed(columns, labels, takes_array=signature.names is None and signature.width is not None)


def category_casts(feed: Feed, rows: Sequence[Rows]) -> Conversions:
    """For each column of text, a function that makes it a pandas category.

    DATA's levels come first, in the order that `astype("category")` gives them, and then the new ones of the test rows.
    """
    casts, frames = {}, [feed.named(each) for each in rows]
    for column in feed.columns:
        if any(pd.api.types.is_string_dtype(frame[column].dtype) for frame in frames):
            levels = [level for frame in frames for level in sorted_levels(frame[column])]
            casts[column] = partial(as_category, pd.CategoricalDtype(list(dict.fromkeys(levels))))
    return casts


def as_category(dtype: pd.CategoricalDtype, column: pd.Series) -> Any:
    """A column with the very categories of a dtype. Another level becomes a gap."""
    codes, values = pd.factorize(column)
    positions = pd.Index(dtype.categories, dtype=object).get_indexer(pd.Index(values, dtype=object))
    return pd.Categorical.from_codes(np.append(positions, -1)[codes], dtype=dtype)


def sorted_levels(column: pd.Series) -> list[Any]:
    """A column's levels, in the order that pandas gives them."""
    return list(column.astype("category").cat.categories)


def _respelled(column: pd.Series, spellings: Mapping[Any, Any]) -> Any:
    """A column with each value that `spellings` holds replaced, and its type inferred again."""
    codes, values = pd.factorize(column, use_na_sentinel=False)
    return pd.Series([spellings.get(value, value) for value in values], dtype=object).infer_objects().array.take(codes)
