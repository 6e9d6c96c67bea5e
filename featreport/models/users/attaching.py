"""Opening a user's fitted model and joining it to the table, and refusing one that does not belong with it."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from ...data.rows import Rows
from ...data.sampling import draw
from ...errors import InputError
from ...reading import TypedTable
from ..adapter import Adapter
from .adapted import Adapted, ModelError, by_priority, describe_error
from .decoding import class_decoder, rate_decoder
from .feed import Feed, possible_feeds
from .lineage import probe_rows
from .model import UsersModel
from .scale import find_wrong_scale

# Rows of DATA that tell how the model's outputs are meant. Rates are noisy, and need more.
TELLING_ROWS = 2000
RATE_ROWS = 20_000
START_BYTES = 4096


def open_model(path: Path, trusted: bool, adapters: Sequence[Adapter]) -> tuple[Any, list[str]]:
    """The model in a file, and notes for the report. Its content decides how it is opened, never its name."""
    try:
        with path.open("rb") as file:
            start = file.read(START_BYTES)
    except OSError as error:
        raise InputError(f"Cannot read the model {path}: {error.strerror or error}.") from None
    notes: list[str] = []
    try:
        for adapter in by_priority(adapters):
            if adapter.reads(start):
                return adapter.open(path, trusted, notes), notes
    except InputError:
        raise
    except Exception as error:
        raise InputError(
            f"Cannot open the model {path.name}. It is damaged, or needs a library or a version that is not "
            f"installed here. {describe_error(error)}"
        ) from None
    raise InputError(f"No adapter reads {path.name}.")


def attach(
    adapted: Adapted,
    columns: tuple[str, ...],
    tables: Sequence[TypedTable],
    rows: Sequence[Rows],
    event_named: bool,
    who: str,
) -> tuple[UsersModel, list[str]]:
    """The model as a Predictor, and notes on how it was read. `rows` holds DATA's, then the test rows if any."""
    data, probes = rows[0], [probe_rows(each) for each in rows]
    _check_exposure(adapted, rows, who)
    sample = draw(data, TELLING_ROWS if data.exposure is None else RATE_ROWS, np.random.default_rng(0))

    def joined(feed: Feed) -> UsersModel:
        raw = adapted.ask(feed.given(feed.frame(sample)))
        if data.classes:
            decoder = class_decoder(adapted.signature, raw, sample, event_named)
        else:
            decoder = rate_decoder(adapted.objective, raw, sample)
        predictions = decoder(raw, sample.exposure)
        wrong_scale = None if data.classes else find_wrong_scale(sample.y, predictions[:, 0])
        model = UsersModel(
            adapted, feed, decoder, probes[0], _was_fitted_on_data=len(rows) > 1, wrong_scale=wrong_scale
        )
        if probes[-1] is not sample:
            model.predict(probes[-1])
        return model

    failures = []
    for feed in possible_feeds(adapted, columns, tables, rows):
        try:
            model = _with_codes_as_written(joined(feed))
            break
        except ModelError as error:
            failures.append(error)
    else:
        raise InputError(f"The {who} cannot predict these rows. {failures[0].detail}") from failures[0].__cause__
    # A Pipeline that was fitted on the whole table may name the target among its columns, and drop it.
    if data.target.name in columns and model.uses(data.target.name):
        raise InputError(f"The {who} takes the target {data.target.name!r} as an input. Check --target.")
    notes = [
        *model._feed.notes,
        model._decoder.note,
        *(note for each in adapted.walk() for note in each.signature.notes),
    ]
    return model, [f"The {who} {note}." for note in dict.fromkeys(notes) if note]


def _with_codes_as_written(model: UsersModel) -> UsersModel:
    """pandas reads the code 01 as 1. A model that hides its levels, and to which all such are alike, knew the text."""
    for column in model.columns:
        feed = model._feed
        if column in feed.spellings and column not in feed.levels and not model.uses(column):
            others = {at: each for at, each in feed.spellings.items() if at != column}
            written = replace(model, _feed=replace(feed, spellings=others))
            try:
                written.predict(model._probe)
            except ModelError:
                continue
            model = written if written.uses(column) else model
    return model


def _check_exposure(adapted: Adapted, rows: Sequence[Rows], who: str) -> None:
    objective, exposure = adapted.objective, rows[0].exposure
    if objective.needs_exposure and exposure is None:
        raise InputError(
            f"The {who} was fitted with an exposure or an offset, and predicts wrongly without it. "
            "Name the column with --exposure: the exposure itself, and not its logarithm."
        )
    offsets = objective.offsets
    if offsets is None or exposure is None or len(rows) == 1 or len(offsets) != len(exposure):
        return
    if not np.allclose(np.sort(offsets), np.sort(np.log(exposure)), atol=1e-4):
        raise InputError(
            f"The {who}'s offset is not the logarithm of the column that --exposure names, in DATA's rows. "
            "Give the rows that it was fitted on as DATA, with a column that is the exponential of its offset."
        )
