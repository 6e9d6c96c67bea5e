"""The settings that repeat a stored run. Its record is untrusted, so they name no file and grant no trust."""

from collections.abc import Mapping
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
    *("exposure", "family", "segments", "missing", "unmasked", "predicts", "classes"),
    *("metric", "together", "protected", "cleared", "seed", "sample", "title", "about", *SPELLING),
)
FROM_CALLER = {
    "model": "a model",
    "estimator": "an estimator",
    "challenger": "a challenger",
    "test": "a test table",
    "dictionary": "a dictionary",
    "metric": "a scorer object",
}


def rerun_settings(
    provenance: Provenance, entries: list[Entry], given: Mapping[str, Any], options: Mapping[str, Any]
) -> dict[str, Any]:
    """Keywords for `analyze` that run `entries`. Files, objects and trust come from the caller alone, in `given`."""
    needed = {name: str(then) for name in FROM_CALLER if (then := provenance.settings.get(name)) is not None}
    if not needed.get("metric", "<").startswith("<"):
        del needed["metric"]
    if lacking := [name for name in needed if given.get(name) is None]:
        things = [f"{FROM_CALLER[name]} in memory" if needed[name][:1] == "<" else needed[name] for name in lacking]
        flags = [f"--{name} MODULE:NAME" if name == "metric" else f"--{name}" for name in lacking]
        whose = "it" if len(lacking) == 1 else "them"
        raise InputError(f"The report was made with {listing(things)}. Name {whose} with {listing(flags)}.")
    for name in FROM_CALLER.keys() - needed.keys():
        if given.get(name) is not None:
            raise InputError(f"The report was made without {FROM_CALLER[name]}, so leave out --{name}.")
    return {
        **{name: provenance.settings.get(name) for name in FROM_RECORD},
        **{name: value for name, value in given.items() if value is not None},
        "options": _options(provenance.settings.get("options"), entries, options),
        "only": [entry.method.name for entry in entries],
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
