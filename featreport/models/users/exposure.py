"""Whether a model that is judged with an exposure predicts a rate or a count, or took the exposure as an offset.

The model's record decides, and then `predicts`. Otherwise the training rows must prove it: a model that was fitted for
the mean gives back the total of its own target, and a wrong reading misses it by about the mean exposure.
"""

from dataclasses import replace

import numpy as np

from ...data.rows import Array, Rows
from ...errors import InputError
from ...settings import Predicts
from ..adapter import Objective
from .decoding import Decoder

# A reading is proved if it misses the total by less than the first share, and every other by more than the second.
# The pairs suit a GLM that has converged, a booster, and a heavily shrunk model. They are conventions.
PROOFS = ((0.0005, 0.005), (0.02, 0.06), (0.1, 0.3))


def check_offset(objective: Objective, rows: Rows, column: str | None, is_training: bool, told: bool) -> None:
    """Refuse a model that needs an exposure if none is named, or if its offsets are not the logarithm of that `column`.

    The recorded offsets are compared, in sorted order, with DATA's exposure if those are its training rows, or else
    with the table that the model kept. With neither, the model's record or the user (`told`) must vouch for them.
    """
    if not objective.needs_exposure:
        return
    if rows.exposure is None or column is None:
        raise InputError(
            "The model was fitted with an exposure or an offset, and predicts wrongly without it. "
            "Name the column with --exposure: the exposure itself, and not its logarithm."
        )
    offsets, table = objective.offsets, objective.training_table
    if offsets is None:
        return
    if is_training and len(offsets) == len(rows):
        exposure = rows.exposure
    elif table is not None and column in table:
        exposure = table[column].to_numpy(float)
    elif objective.offset_is_exposure or told:
        return
    else:
        raise InputError(
            f"The model was fitted with an offset, and nothing shows that it is the logarithm of {column!r}. "
            "Give its training rows as DATA, or say that it is with --predicts rate."
        )
    if not np.allclose(np.sort(np.exp(offsets)), np.sort(exposure), rtol=1e-4, atol=0):
        raise InputError(
            f"The model's offset is not the logarithm of {column!r} in its training rows. "
            "Name with --exposure a column that is the exponential of its whole offset, any exposure included."
        )


def rate_decoder(objective: Objective, raw: Array, rows: Rows, predicts: Predicts | None, is_training: bool) -> Decoder:
    """How to read a regressor, from its `raw` answers for DATA's rows.

    With an exposure it may predict a rate, predict a count, or need an offset. The module's docstring says what
    decides. Where nothing does, the model is refused.
    """
    plain = Decoder(rows.target)
    if rows.exposure is None:
        return plain
    if objective.needs_exposure:
        return replace(plain, exposure_as="offset", note="gets the exposure as the offset that it was fitted with")
    readings = {
        "rate": replace(plain, note="is read as predicting the rate per unit of exposure"),
        "count": replace(plain, exposure_as="count", note="is read as predicting the count itself"),
    }
    if np.all(rows.exposure == 1):
        del readings["count"]  # It gives the same numbers.
    if predicts is not None:
        readings = {predicts: readings.get(predicts, readings["rate"])}
    elif not is_training and len(readings) > 1:
        raise _question(objective, "Only its training rows could show which")
    candidates = list(readings.values())
    if objective.start and is_training:
        note = "gets the logarithm of the exposure as its base margin"
        candidates.append(replace(plain, exposure_as="offset", slope=1 / objective.start, note=note))
    proved = _proved(candidates, raw, rows) if len(candidates) > 1 else None
    if proved:
        return replace(proved, note=f"{proved.note}, which alone gives the total of its training rows")
    if len(readings) > 1:
        raise _question(objective, "The total of its training rows does not show which")
    return candidates[0]


def _proved(candidates: list[Decoder], raw: Array, rows: Rows) -> Decoder | None:
    """The one reading whose predictions give the rows' actual total, by a pair of PROOFS. None if there is none."""
    actual = rows.y @ rows.shares
    misses = [abs(each(raw, rows.exposure)[:, 0] @ rows.shares / actual - 1) for each in candidates]
    best, second = sorted(misses)[:2]
    if any(best < near and second > far for near, far in PROOFS):
        return candidates[misses.index(best)]
    return None


def _question(objective: Objective, why: str) -> InputError:
    """The error that asks whether the model predicts a rate or a count."""
    message = (
        f"The model has not recorded whether it predicts a rate per unit of exposure or a count. {why}. "
        "Say it with --predicts rate or --predicts count."
    )
    if objective.start:
        message += " If it was fitted with a base margin, it predicts neither: give its training rows as DATA."
    return InputError(message)
