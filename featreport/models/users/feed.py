"""Giving a user's model its columns: which of the table's, in what order, and in the form that it was trained on."""

import io
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from ...data.roles import Roles
from ...data.rows import Array, Rows
from ...data.target import spell
from ...errors import InputError
from ...prose import count, listing
from ...reading import TypedTable, find_column
from ..adapter import Signature
from .adapted import Adapted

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
        }

    def named(self, rows: Rows) -> pd.DataFrame:
        """The same frame under the table's names."""
        return self.frame(rows).set_axis(self.columns, axis=1)


def swap_values(frame: pd.DataFrame, rows: Array, positions: Array, donors: Array) -> pd.DataFrame:
    """Some rows of a frame, with the columns at `positions` taken from other rows. Every type stays as it was."""
    stack = frame.take(rows).reset_index(drop=True)
    if len(positions):
        values: Any = frame.take(positions, axis=1).take(donors).reset_index(drop=True)
        stack.isetitem(list(positions), values)
    return stack


def model_columns(signature: Signature, table: TypedTable, roles: Roles, who: str) -> tuple[str, ...]:
    """The table's columns that the model takes, in its order."""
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


def possible_feeds(
    adapted: Adapted, columns: tuple[str, ...], tables: Sequence[TypedTable], rows: Sequence[Rows]
) -> Iterator[Feed]:
    """The forms in which the model may have been trained on these columns, the likeliest first."""
    signature = adapted.signature
    labels = dict(zip(columns, signature.names or (), strict=False))
    if signature.underscores:
        labels = {column: column if column.replace(" ", "_") == name else name for column, name in labels.items()}
    bare = Feed(columns, labels, signature.names is None and signature.width is not None)
    frames = [bare.named(each) for each in rows]
    known = {columns[at]: each for at, each in adapted.levels(bare.frame(rows[0])).items()}
    files = [frame for frame, table in zip(frames, tables, strict=True) if table.spelled]
    levels = {at: list(each) for at, each in known.items() if isinstance(each, list)}
    native = {at: each for at, each in known.items() if isinstance(each, pd.CategoricalDtype)}
    levels |= {at: list(each.categories) for at, each in native.items() if each.categories is not None}
    spellings = _file_spellings(files, levels)
    sure = {at: each for at, each in spellings.items() if at in levels}
    for respelled in (spellings, sure) if spellings.keys() != sure.keys() else (sure,):
        feed = replace(bare, spellings=respelled, levels=levels)
        casts, notes = _native_casts(native, [feed.named(each) for each in rows], tables[0].spelled)
        yield from _with_other_types(replace(feed, casts=casts, notes=notes), tables, rows)


def _with_other_types(feed: Feed, tables: Sequence[TypedTable], rows: Sequence[Rows]) -> Iterator[Feed]:
    """A file holds neither categories nor dates, and a step in front of the model can hide that it needs them."""

    def with_categories(plain: Feed) -> Iterator[Feed]:
        yield plain
        if casts := category_casts(plain, rows):
            notes = (*plain.notes, "got its text as pandas categories")
            yield replace(plain, casts={**casts, **plain.casts}, notes=notes)

    yield from with_categories(feed)
    if dates := {column: found for column in feed.columns if (found := _dates(column, tables))}:
        notes = (*feed.notes, "got its dates as dates, and not as text")
        yield from with_categories(replace(feed, spellings={**feed.spellings, **dates}, notes=notes))


def category_casts(feed: Feed, rows: Sequence[Rows]) -> Conversions:
    """For each column of text, the cast that `astype("category")` is in the first frame. Later levels follow."""
    casts, frames = {}, [feed.named(each) for each in rows]
    for position in _text_positions(frames):
        levels = [level for frame in frames for level in _sorted_levels(frame[position])]
        casts[position] = partial(as_category, pd.CategoricalDtype(list(dict.fromkeys(levels))))
    return casts


def as_category(dtype: pd.CategoricalDtype, column: pd.Series) -> Any:
    """A column with the very categories of a dtype. Another level becomes a gap."""
    codes, values = pd.factorize(column)
    positions = pd.Index(dtype.categories, dtype=object).get_indexer(pd.Index(values, dtype=object))
    return pd.Categorical.from_codes(np.append(positions, -1)[codes], dtype=dtype)


def _native_casts(
    native: Mapping[str, pd.CategoricalDtype], frames: Sequence[pd.DataFrame], is_file: bool
) -> tuple[Conversions, tuple[str, ...]]:
    """Casts and notes. A model that has not recorded its levels knows them by their order in the training rows."""
    dtypes = {}
    guessed: list[str] = []
    for position, dtype in native.items():
        column = frames[0][position]
        if dtype.categories is None:
            dtype = pd.CategoricalDtype(levels := _sorted_levels(column))
            if pd.api.types.is_numeric_dtype(column) and (not is_file or levels == list(range(len(levels)))):
                continue  # These are the codes themselves.
            if not isinstance(column.dtype, pd.CategoricalDtype):
                guessed.append(repr(column.name))
        dtypes[position] = dtype
    if guessed and len(frames) == 1:
        raise InputError(
            f"The model has not recorded the levels of {listing(guessed)}. Give its training rows as DATA and the "
            "others as --test, or pass a pandas frame with the categories of training."
        )
    notes = (f"has not recorded the levels of {listing(guessed)}, and got DATA's in sorted order",) if guessed else ()
    return {position: partial(as_category, dtype) for position, dtype in dtypes.items()}, notes


def _sorted_levels(column: pd.Series) -> list[Any]:
    return list(column.astype("category").cat.categories)


def _text_positions(frames: Sequence[pd.DataFrame]) -> list[str]:
    texts = (at for frame in frames for at, dtype in frame.dtypes.items() if pd.api.types.is_string_dtype(dtype))
    return sorted(set(texts))


def _file_spellings(files: Sequence[pd.DataFrame], levels: Mapping[str, list[Any]]) -> dict[str, dict[Any, Any]]:
    """A file's values as the model knows them, and otherwise as `pandas.read_csv` reads them."""
    spellings = {}
    for position in sorted({*_text_positions(files), *levels}) if files else ():
        values = list(dict.fromkeys(value for frame in files for value in frame[position].dropna().unique()))
        written = io.StringIO(pd.Series(values, dtype=object).to_csv(index=False))
        read = pd.read_csv(written, skip_blank_lines=False, low_memory=False).iloc[:, 0].tolist()
        known = {spell(level): level for level in levels.get(position, ()) if not pd.isna(level)}
        pairs = zip(values, read, strict=True)
        meant = {value: known.get(spell(value), known.get(spell(number), number)) for value, number in pairs}
        if changed := {value: new for value, new in meant.items() if new != value}:
            spellings[position] = changed
    return spellings


def _dates(column: str, tables: Sequence[TypedTable]) -> dict[Any, Any]:
    dates: dict[Any, Any] = {}
    for table in (table for table in tables if table.spelled and table.kinds.get(column) == "date"):
        written = table.own.iloc[:, table.names.index(column)].drop_duplicates().dropna()
        moments = pd.to_datetime(table.tidy[column][written.index], unit="D").dt.round("ms")
        dates.update(zip(written, moments, strict=True))
    return dates


def _respelled(column: pd.Series, spellings: Mapping[Any, Any]) -> Any:
    codes, values = pd.factorize(column, use_na_sentinel=False)
    return pd.Series([spellings.get(value, value) for value in values], dtype=object).infer_objects().array.take(codes)
