"""The record: everything that a report says, as strict JSON. Every format is made from it."""

from functools import cache
from typing import Any, Literal

from pydantic import JsonValue, TypeAdapter

from .section import Section
from .values import Many, stored

FORMAT = 1

Kind = Literal["number", "category", "date"]
Task = Literal["regression", "classification"]


@stored
class Feature:
    """A feature, with the number of rows where it is empty, and what the user's dictionary says of it."""

    name: str
    kind: Kind
    missing: int
    label: str = ""
    unit: str = ""
    rationale: str = ""


@stored
class LeftOut:
    """A column of the table that is not a feature."""

    name: str
    reason: str


@stored
class Subject:
    """What was analysed. `model` describes the user's model, and is null where references stood in."""

    target: str
    task: Task
    positive: str | None
    rows: int
    features: Many[Feature]
    left_out: Many[LeftOut]
    classes: Many[str] = ()
    model: str | None = None


@stored
class Fingerprint:
    """An input: its file's name and hash if it came from a file, and a hash of what was read from it."""

    file: str | None
    file_sha256: str | None
    content_sha256: str


@stored
class Provenance:
    """What it takes to repeat the run. `call` is a shell command or a Python call."""

    created: str
    data: Fingerprint
    test: Fingerprint | None
    model: Fingerprint | None
    settings: dict[str, JsonValue]
    versions: dict[str, str]
    plugins: dict[str, str]
    call: str


@stored
class Record:
    """A whole report. Sections stand in page order."""

    format: Literal[1]
    title: str
    about: dict[str, str]
    study: Subject
    sections: Many[Section]
    provenance: Provenance

    def to_dict(self) -> dict[str, Any]:
        """The record as JSON's own types."""
        plain: dict[str, Any] = record_adapter().dump_python(self, mode="json")
        return plain


@cache
def record_adapter() -> TypeAdapter[Record]:
    """Checks, writes and describes records."""
    return TypeAdapter(Record)
