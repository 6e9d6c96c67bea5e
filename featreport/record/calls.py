"""Settings as a user types them: as flags of the command, and as keywords in Python."""

import shlex
from collections.abc import Iterator, Mapping
from typing import Any


def as_flags(settings: Mapping[str, Any]) -> str:
    """For example `--drop id --cleared 'area=measured first'`."""
    return shlex.join(word for name, value in settings.items() for word in _words(name, value))


def as_keywords(settings: Mapping[str, Any]) -> str:
    """For example `drop=['id'], cleared={'area': 'measured first'}`."""
    return ", ".join(f"{name}={value!r}" for name, value in settings.items())


def _words(name: str, value: Any) -> Iterator[str]:
    flag = "--set" if name == "options" else f"--{name.replace('_', '-')}"
    if isinstance(value, bool):
        yield flag if value else f"--no-{flag[2:]}"
    elif isinstance(value, dict):
        for key, items in value.items():
            escaped = key.replace("=", r"\=")
            yield from _words(name, [f"{escaped}={item}" for item in _listed(items)])
    else:
        for item in _listed(value):
            yield from (flag, str(item))


def _listed(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value]
