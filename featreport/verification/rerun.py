"""The settings that repeat a stored run. Its record is untrusted, so they name no file and grant no trust."""

from collections.abc import Mapping
from pathlib import Path
from types import NoneType, UnionType
from typing import Annotated, Any, Literal, Union, get_args, get_origin

from ..errors import InputError
from ..options import FeatureNames, options_of
from ..prose import listing
from ..record.record import Provenance
from ..registry import Entry

SPELLING = ("sheet", "encoding", "separator", "decimal", "day_first")
FROM_RECORD = (
    *("target", "features", "drop", "categorical", "task", "positive", "group", "time", "weight", "held_out"),
    *("exposure", "family", "segments"),
    *("metric", "together", "protected", "cleared", "seed", "sample", "title", "about", *SPELLING),
)


def rerun_settings(
    provenance: Provenance,
    entries: list[Entry],
    *,
    model: Path | None,
    test: Path | None,
    trust_pickle: bool,
    options: Mapping[str, Any],
) -> dict[str, Any]:
    """Keywords for `analyze` that run `entries`. Files and trust come from the caller alone."""
    files = (("--model", "model", model, provenance.model), ("--test", "test table", test, provenance.test))
    lacking = {flag: then.file or f"a {name} in memory" for flag, name, given, then in files if then and not given}
    if lacking:
        whose = "its file" if len(lacking) == 1 else "their files"
        raise InputError(f"The report was made with {listing(lacking.values())}. Name {whose} with {listing(lacking)}.")
    for flag, _, given, recorded in files:
        if given and not recorded:
            raise InputError(f"The report was made without {flag}, so leave that out.")
    return {
        **{name: provenance.settings.get(name) for name in FROM_RECORD},
        "options": _options(provenance.settings.get("options"), entries, options),
        "only": [entry.method.name for entry in entries],
        "model": model,
        "test": test,
        "trust_pickle": trust_pickle,
    }


def _options(recorded: Any, entries: list[Entry], given: Mapping[str, Any]) -> dict[str, Any]:
    """The recorded options that still reach a section. One that could be a path must be given again."""
    options = dict(given)
    for key, value in recorded.items() if isinstance(recorded, dict) else ():
        scope, _, name = key.partition(".")
        offered = [options_of(entry.method) for entry in entries if scope in (entry.method.name, entry.method.kind)]
        reached = [each[name] for each in offered if name in each]
        if reached and key not in given:
            if not all(_is_harmless(option.annotation) or _is_wordless(value) for option in reached):
                raise InputError(
                    f"The report sets {key} to {value!r}. That option takes any text, which could name a file, so it "
                    f"is not taken from a report. If you trust it, repeat it with --set {key}=VALUE."
                )
            options[key] = value
    return options


def _is_harmless(annotation: Any) -> bool:
    """Whether an option takes only numbers, fixed choices or names of features."""
    origin, parts = get_origin(annotation), get_args(annotation)
    if annotation == FeatureNames or origin is Literal:
        return True
    if origin is Annotated:
        return _is_harmless(parts[0])
    if origin in (Union, UnionType, list, tuple, set, frozenset):
        return all(_is_harmless(part) for part in parts if part is not ...)
    return annotation in (int, float, bool, NoneType)


def _is_wordless(value: Any) -> bool:
    return all(map(_is_wordless, value)) if isinstance(value, list) else not isinstance(value, str | dict)
