"""Are these the report's tables and models, however they are spelled or ordered?"""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from graphlib import CycleError, TopologicalSorter
from itertools import pairwise
from typing import Any

from ..building import build_study
from ..errors import InputError
from ..prose import listing
from ..provenance import provenance_of
from ..reading import Cells, read_cells
from ..record.record import Fingerprint, Provenance, Record
from ..registry import Registry
from ..settings import Settings
from ..study import Study
from .checks import Check
from .rerun import SPELLING


@dataclass(frozen=True)
class RerunInputs:
    """The data and settings to run again, and what was read from them."""

    cells: Cells
    settings: dict[str, Any]
    study: Study
    provenance: Provenance
    is_reordered: bool


def read_inputs(data: Any, settings: dict[str, Any], registry: Registry, record: Record) -> RerunInputs:
    """The way of reading the data that gives the report's values, or else any that works."""
    others, errors = [], []
    for spelling in spellings(settings):
        try:
            checked = Settings.of(spelling)
            given = read_cells(checked, data)
            cells = _in_order(given, record)
            study, read = build_study(cells, checked, registry.adapters)
        except InputError as error:
            errors.append(error)
            continue
        inputs = RerunInputs(cells, spelling, study, provenance_of(checked, read, registry.entries), cells is not given)
        if inputs.provenance.data.content_sha256 == record.provenance.data.content_sha256:
            return inputs
        others.append(inputs)
    if not others:
        raise errors[0]
    return others[-1]


def spellings(settings: dict[str, Any]) -> list[dict[str, Any]]:
    """The recorded sheet or separator suits the report's own file, and perhaps not another spelling of the table."""
    plain = settings | dict.fromkeys(SPELLING)
    return [settings] if plain == settings else [settings, plain]


def _in_order(cells: Cells, record: Record) -> Cells:
    """The columns in the report's order, on which the reference models depend."""
    read, left_out = record.provenance.data.columns, [each.name for each in record.study.left_out]
    if not read or all([name for name in cells.names if name in order] == order for order in (list(read), left_out)):
        return cells
    sorter: TopologicalSorter[str] = TopologicalSorter(dict.fromkeys(read, ()))
    for earlier, later in (*pairwise(read), *pairwise(dict.fromkeys(left_out))):
        sorter.add(later, earlier)
    with suppress(CycleError):  # Only an edited record contradicts itself.
        place = {name: at for at, name in enumerate(sorter.static_order())}
        order = sorted(range(len(cells.names)), key=lambda at: place.get(cells.names[at], len(place)))
        return replace(cells, frame=cells.frame.iloc[:, order], names=tuple(cells.names[at] for at in order))
    return cells


def check_inputs(then: Provenance, inputs: RerunInputs) -> Iterator[Check]:
    """A check for each input that the report had."""
    now = inputs.provenance
    tables = [_check_table("Data", then.data, now.data, inputs.is_reordered)]
    if then.test and now.test:
        tables.append(_check_table("Test data", then.test, now.test))
    yield from tables
    is_other_data = any(check.outcome == "changed" for check in tables)
    for topic, old, new, content in (
        ("Model", then.model, now.model, "predictions"),
        ("Challenger", then.challenger, now.challenger, "predictions"),
        ("Estimator", then.estimator, now.estimator, "parameters"),
        ("Dictionary", then.dictionary, now.dictionary, "definitions"),
    ):
        if old and new:
            yield _check_other(topic, old, new, content, is_other_data)


def _check_table(topic: str, then: Fingerprint, now: Fingerprint, is_reordered: bool = False) -> Check:
    name, is_same_file = now.file or "The table", _is_same_file(then, now)
    if then.content_sha256 == now.content_sha256:
        if is_same_file:
            return Check(topic, "same", f"{name} is the report's file.")
        if is_reordered:
            moved = "with its columns in another order. They were put back in the report's order"
            return Check(topic, "remark", f"{name} holds the report's values, {moved}.")
        if not (then.file or now.file):
            return Check(topic, "same", f"{name} holds the report's values.")
        source = "a table in memory" if not then.file else "another file" if now.file else then.file
        return Check(topic, "remark", f"{name} holds the report's values, though the report was made from {source}.")
    if is_same_file:
        return Check(topic, "changed", f"{name} is the report's file, but other values are now read from it.")
    if not then.columns:
        return Check(topic, "changed", f"{name} differs from the report's table, in its values or its columns' order.")
    for verb, first, second in (("lacks", then, now), ("has", now, then)):
        if columns := sorted(set(first.columns) - set(second.columns)):
            return Check(topic, "changed", f"{name} {verb} {listing(map(repr, columns))}, unlike the report's table.")
    return Check(topic, "changed", f"{name} holds other values than the table that the report was made from.")


def _check_other(topic: str, then: Fingerprint, now: Fingerprint, content: str, is_other_data: bool) -> Check:
    name, is_same_file = now.file or f"The {topic.lower()}", _is_same_file(then, now)
    if then.content_sha256 == now.content_sha256:
        if is_same_file:
            return Check(topic, "same", f"{name} is the report's file.")
        if not (then.file or now.file):
            return Check(topic, "same", f"{name} has the report's hash of {content}.")
        return Check(topic, "remark", f"{name} is not the report's file, but has the report's hash of {content}.")
    if is_same_file:
        return Check(topic, "remark", f"{name} is the report's file, but its {content} differ.")
    if is_other_data:
        return Check(topic, "unconfirmed", f"{name} is not the report's file, and on other rows it may differ.")
    return Check(topic, "changed", f"{name} has other {content} than the report's {topic.lower()}.")


def _is_same_file(then: Fingerprint, now: Fingerprint) -> bool:
    return then.file_sha256 is not None and then.file_sha256 == now.file_sha256
