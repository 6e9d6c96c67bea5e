"""featreport dictionary."""

import csv
import io
import os
from pathlib import Path
from typing import Any

import click

from ..errors import InputError
from ..prose import count
from .flags import PATH, RUN_FLAGS
from .terminal import say

FLAGS = ("target", "config", "features", "drop", "together", "sheet", "encoding", "separator", "decimal", "day_first")
FORMULA_SIGNS = ("=", "+", "-", "@")


@click.command(params=[flag for flag in RUN_FLAGS if flag.name in FLAGS])
@click.argument("data", type=PATH)
@click.option("-o", "--output", metavar="FILE", type=PATH, default="dictionary.csv", help="The .csv file to write.")
def dictionary(data: Path, output: Path, config: Path | None, **flags: Any) -> None:
    """Write a dictionary to fill in, with a row for each feature of the table DATA."""
    from ..data.dictionary import HEADS
    from ..storage.staging import write_all
    from .config import overlay, read_config

    if output.suffix.lower() != ".csv":
        raise InputError(f"The dictionary is written as a .csv file, unlike {output.name}.")
    if os.path.lexists(output):
        raise InputError(f"{output} exists already, and may have been filled in. Name another file with -o.")
    features = _features(data, overlay(read_config(config) if config else {}, flags))
    text = io.StringIO()
    writer = csv.DictWriter(text, HEADS)
    writer.writeheader()
    writer.writerows({"feature": f"'{name}" if name.startswith(FORMULA_SIGNS) else name} for name in features)
    write_all({output: text.getvalue().encode("utf-8-sig")})  # Excel needs the mark to take it for UTF-8.
    say(f"Wrote {output}, with {count(len(features), 'feature')}. Fill in what you know, and pass it as --dictionary.")
    say("  direction: up or down, as the target should move when the feature rises")
    say("  known: before or after the outcome")
    say("  source: where it comes from, such as a vendor; the report gives the score without each source")


def _features(data: Path, given: dict[str, Any]) -> list[str]:
    from ..data.roles import assign_roles
    from ..reading import read_tables
    from ..settings import Settings

    settings = Settings.of({key: value for key, value in given.items() if key not in ("output", "fail_on", "test")})
    roles = assign_roles(read_tables(settings, data)[0], settings)
    return list(dict.fromkeys([*roles.offered, *roles.together]))
