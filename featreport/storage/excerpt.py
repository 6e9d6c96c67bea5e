"""A part of a report, as a record that says of itself that it is one."""

from collections.abc import Collection

from ..errors import InputError, unknown
from ..record.record import Record, record_adapter
from .parsing import StoredRecord


def excerpt(record: Record, names: Collection[str]) -> Record:
    """These sections alone, in the order of the page. Nothing of the others is kept but their names."""
    present = [section.name for section in record.sections]
    if not names:
        raise InputError("Name a section for the excerpt, such as verdict.")
    for name in names:
        if name not in present:
            raise unknown("section", name, present)
    plain = record.to_dict()
    plain["sections"] = [section for section in plain["sections"] if section["name"] in names]
    plain["excerpt_of"] = plain.get("excerpt_of") or present
    return StoredRecord.of(record_adapter().validate_python(plain), plain)
