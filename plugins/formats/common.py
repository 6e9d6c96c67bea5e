"""What Word and Excel say alike."""

import json
from collections.abc import Iterable, Iterator

from featreport import Chapter, Document, Finding
from featreport.prose import capital, listing

EDITABLE = (
    "This file can be edited, and does not carry the report's record. "
    "Keep the HTML, PDF or JSON report too: featreport verify checks those against the data."
)


def cover(document: Document) -> list[tuple[str, str]]:
    """What was analysed, and the user's own fields."""
    about = document.record.about.items()
    return [*document.subject, *((capital(key.replace("_", " ")), value) for key, value in about)]


def origin(document: Document) -> Iterator[tuple[str, str]]:
    """When and how the report was made, and from which inputs."""
    run = document.record.provenance
    yield from (("Created", run.created), ("Call", run.call))
    for label, fingerprint in document.inputs:
        if fingerprint.file and fingerprint.file_sha256:
            yield from ((f"{label} file", fingerprint.file), (f"{label} file, SHA-256", fingerprint.file_sha256))
        yield f"{label} as read, SHA-256", fingerprint.content_sha256
    for label, versions in (("Software", run.versions), ("Plugins", run.plugins)):
        yield label, ", ".join(f"{name} {version}" for name, version in versions.items())


def settings(document: Document) -> list[tuple[str, str]]:
    """Each setting that has a value, as a reader would type it."""
    return [
        (name, value if isinstance(value, str) else json.dumps(value, ensure_ascii=False))
        for name, value in document.record.provenance.settings.items()
        if value not in (None, [], {})
    ]


def repeats(chapter: Chapter) -> str:
    """A sentence for the figures and tables that an earlier section has shown, or nothing."""
    names = [item.name for item in chapter.repeats]
    return f"{listing(names, most=20)} {'hold' if names[1:] else 'holds'} for this section too." if names else ""


def sentences(*parts: str) -> str:
    """The parts that are not empty, each closed by a full stop unless it has its own mark."""
    kept = [part.strip() for part in parts if part.strip()]
    return " ".join(part if part.endswith((".", ":", "?", "!")) else f"{part}." for part in kept)


def hex_colour(colour: Iterable[float]) -> str:
    """For example 1B5587."""
    return "".join(f"{round(channel * 255):02X}" for channel in colour)


def what_to_do(finding: Finding) -> str:
    """A finding's advice, after the flags that answer its question."""
    reply = f"To answer yes, add {finding.flags} to the command. " if finding.settings else ""
    return f"{reply}{finding.advice}".strip()
