"""Are these the report's tables and models, however they are spelled or ordered?"""

from collections.abc import Iterator, Mapping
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
from .checks import Check, difference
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


def check_inputs(then: Provenance, inputs: RerunInputs, moved: Mapping[str, str]) -> Iterator[Check]:
    """A check for each input that the report had. `moved` holds the versions that differ from the record's."""
    now = inputs.provenance
    tables = [_check_table("Data", then.data, now.data, moved, inputs.is_reordered)]
    if then.test and now.test:
        tables.append(_check_table("Test data", then.test, now.test, moved))
    yield from tables
    is_other_data = any(check.outcome == "changed" for check in tables)
    for topic, old, new, content in (
        ("Model", then.model, now.model, "predictions"),
        ("Challenger", then.challenger, now.challenger, "predictions"),
        ("Estimator", then.estimator, now.estimator, "parameters"),
        ("Dictionary", then.dictionary, now.dictionary, "definitions"),
    ):
        if not (old and new):
            continue
        name = new.file or f"The {topic.lower()}"
        # Another release may hash the same file differently.
        if _is_same_file(old, new) and (old.content_sha256 == new.content_sha256 or "featreport" in moved):
            yield Check(topic, "same", f"{name} is the report's file.")
        elif _is_same_file(old, new):
            yield Check(topic, "remark", f"{name} is the report's file, but its {content} differ.")
        elif old.content_sha256 == new.content_sha256:
            yield _same_content(topic, old, new, f"{name} has the report's hash of {content}")
        elif is_other_data:
            yield Check(topic, "unconfirmed", f"{name} is not the report's file, and on other rows it may differ.")
        else:
            yield _other_content(topic, old, new, f"{name} lacks the report's hash of {content}.", moved)


def _is_same_file(then: Fingerprint, now: Fingerprint) -> bool:
    return then.file_sha256 is not None and then.file_sha256 == now.file_sha256


def _check_table(
    topic: str, then: Fingerprint, now: Fingerprint, moved: Mapping[str, str], is_reordered: bool = False
) -> Check:
    name = now.file or "The table"
    if then.content_sha256 != now.content_sha256:
        return _other_content(topic, then, now, f"{name} {_how_it_differs(then, now)}.", moved)
    if _is_same_file(then, now):
        return Check(topic, "same", f"{name} is the report's file.")
    if is_reordered:
        order = "with its columns in another order. They were put back in the report's order"
        return Check(topic, "remark", f"{name} holds the report's values, {order}.")
    return _same_content(topic, then, now, f"{name} holds the report's values")


def _how_it_differs(then: Fingerprint, now: Fingerprint) -> str:
    if _is_same_file(then, now):
        return "is the report's file, but other values are now read from it"
    if not then.columns:
        return "differs from the report's table, in its values or its columns' order"
    for verb, first, second in (("lacks", then, now), ("has", now, then)):
        if columns := sorted(set(first.columns) - set(second.columns)):
            return f"{verb} {listing(map(repr, columns))}, unlike the report's table"
    return "holds other values than the table that the report was made from"


def _same_content(topic: str, then: Fingerprint, now: Fingerprint, message: str) -> Check:
    if not (then.file or now.file):
        return Check(topic, "same", f"{message}.")
    source = "another file" if then.file and now.file else then.file or "one in memory"
    return Check(topic, "remark", f"{message}, though the report was made from {source}.")


def _other_content(topic: str, then: Fingerprint, now: Fingerprint, message: str, moved: Mapping[str, str]) -> Check:
    """Another release may read or hash the same input differently, but it does not change a file's bytes."""
    if then.file_sha256 and now.file_sha256 and then.file_sha256 != now.file_sha256:
        return Check(topic, "changed", message)
    return difference(topic, message, moved)
