"""From untrusted JSON to a checked record."""

import copy
import json
import math
from dataclasses import dataclass, field, fields
from typing import Any, NoReturn, Self

from pydantic import ValidationError

from ..errors import InputError
from ..record.record import FORMAT, Record, record_adapter
from . import limits
from .differences import differences
from .migrating import with_roles

COMPARISON_KEY = "comparison_format"
LONGEST_INTEGER = 100


@dataclass(frozen=True)
class StoredRecord(Record):
    """A record that keeps its JSON, so that saving it again drops no key that a later release added."""

    plain: dict[str, Any] = field(repr=False, compare=False, kw_only=True)

    @classmethod
    def of(cls, record: Record, plain: dict[str, Any]) -> Self:
        """A record that is shown as `record` and stored as `plain`."""
        return cls(**{each.name: getattr(record, each.name) for each in fields(Record)}, plain=plain)

    def to_dict(self) -> dict[str, Any]:
        """The JSON as it was read."""
        return copy.deepcopy(self.plain)


def parse_record(content: bytes) -> StoredRecord:
    """The record, or a refusal that says whether it is damaged, too large or too new."""
    limits.require_within(len(content), limits.RECORD_BYTES, "bytes of record")
    plain = _strict_json(content)
    _check_format(plain)
    try:
        record = record_adapter().validate_python(plain)
    except ValidationError as error:
        problem = error.errors()[0]
        place = ".".join(map(str, problem["loc"]))
        later = ", or is from a later featreport" if problem["type"] in ("union_tag_invalid", "literal_error") else ""
        raise InputError(f"Its record is damaged{later}. At {place[:200]}: {problem['msg'][:200]}.") from None
    if len({section.name for section in record.sections}) < len(record.sections):
        raise InputError("Its record is damaged: two sections have one name.")
    limits.check_blocks(record)
    _check_quoted_numbers(plain, record)
    return StoredRecord.of(with_roles(record, plain), plain)


def _check_quoted_numbers(plain: Any, record: Record) -> None:
    # Pydantic reads "0.5" as 0.5, which other readers of the same file would not.
    for found in differences(plain, record.to_dict()):
        if isinstance(found.stored, str) and isinstance(found.fresh, int | float):
            raise InputError(f"Its record is damaged. At {'.'.join(found.place)[:200]}: text stands for a number.")


def _strict_json(content: bytes) -> Any:
    try:
        plain = json.loads(
            content.decode("utf-8-sig"),
            object_pairs_hook=_object,
            parse_constant=_not_a_number,
            parse_float=_finite,
            parse_int=_whole,
        )
        json.dumps(plain, ensure_ascii=False).encode()  # Half a surrogate pair parses, but cannot be written.
    except RecursionError:
        raise limits.too_large(limits.NESTING, "levels of nesting") from None
    except ValueError as error:
        raise InputError(f"Its record is damaged, since it is not strict JSON: {str(error)[:200]}.") from None
    limits.check_json(plain)
    return plain


def _check_format(plain: Any) -> None:
    if isinstance(plain, dict) and COMPARISON_KEY in plain:
        raise InputError("It is a comparison from featreport diff, not a report.")
    number = plain.get("format") if isinstance(plain, dict) else None
    if type(number) is not int or number < 1:
        raise InputError("It is not a featreport record, since it has no format number.")
    if number > FORMAT:
        raise InputError(f"Its record has the newer format {number}, and we read format {FORMAT}. Upgrade featreport.")


def _object(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    # Readers disagree on which of two equal keys counts.
    if len(unique := dict(pairs)) < len(pairs):
        raise ValueError("an object has the same key twice")
    return unique


def _not_a_number(text: str) -> NoReturn:
    raise ValueError(f"{text[:20]} is not a number that a record can hold")


def _finite(text: str) -> float:
    # Rounding a number next to the largest float would make it infinite.
    return number if math.isfinite((number := float(text)) * 2) else _not_a_number(text)


def _whole(text: str) -> int:
    return int(text) if len(text) <= LONGEST_INTEGER else _not_a_number(text)
