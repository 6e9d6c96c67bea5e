"""From a model's own answers to predictions of the study's target. A mismatch would flip every sign."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal

import numpy as np
import pandas as pd

from ...data.rows import Array, Rows
from ...data.target import Output, Target, spell
from ...errors import InputError
from ...prose import listing, number
from ...settings import Predicts
from ..adapter import Objective, Signature
from .adapted import Adapted, ModelError

_AS_NUMBER = {"true": "1", "false": "0"}
# The position of a class that the model never saw.
ABSENT = -1


@dataclass(frozen=True, eq=False)
class Decoder:
    """`positions` finds each of the target's classes among the model's `classes`, and so among its outputs.

    A model that answers with the table's own labels, and lists none, has no `positions`. A number is taken less
    `centre` and times `slope`, and over the exposure if the model took it as part of a count.
    """

    target: Target
    output: Output = "value"
    classes: Sequence[Any] = ()
    positions: Sequence[int] = (0,)
    centre: float = 0.0
    slope: float = 1.0
    exposure_as: Literal["rate", "count", "offset"] = "rate"
    note: str = ""

    def __call__(self, raw: Array, exposure: Array | None = None) -> Array:
        """Predictions, by output along the last axis."""
        if self.output == "label":
            return self._one_hot(raw[:, 0])
        if raw.dtype.kind not in "fiub" or (self.output == "value" and raw.shape[-1] != 1):
            raise ModelError(f"The target {self.target.name!r} is a number, and the model does not predict one number.")
        if not np.isfinite(raw).all():
            raise ModelError("It predicts NaN or infinity for some. If it takes no gaps, fill them or drop their rows.")
        if self.output == "probability" and (raw.min() < -1e-6 or raw.max() > 1 + 1e-6):
            raise ModelError("Its outputs are not all between 0 and 1. Give it a predict_proba method.")
        raw = (raw.astype(float) - self.centre) * self.slope
        if self.output == "value":
            return np.asarray(raw / exposure[:, None] if self.exposure_as == "count" and exposure is not None else raw)
        if raw.shape[-1] == 1:
            # A margin favours the second class and speaks against the first by as much.
            raw = np.concatenate([1 - raw, raw] if self.output == "probability" else [-raw / 2, raw / 2], axis=-1)
        outputs = raw[..., self.positions]
        outputs[..., np.equal(self.positions, ABSENT)] = 0 if self.output == "probability" else raw.min()
        return outputs

    @property
    def own_labels(self) -> list[Any]:
        """The model's own label for each of the target's classes."""
        return [self.classes[position] for position in self.positions] or list(self.target.labels)

    def for_clone(self, clone: Adapted, y: pd.Series) -> "Decoder":
        """How to read a clone that was fitted on `y`, which may lack a class."""
        if self.exposure_as == "offset" and clone.objective.start:
            return replace(self, slope=1 / clone.objective.start)
        classes = clone.signature.classes
        if classes is None or not self.target.classes:
            return self
        known, seen = list(map(_loosely, classes)), list(map(_loosely, sorted(y.unique())))
        if set(known) != set(seen) and known == list(map(str, range(len(seen)))):
            known = seen
        positions = [known.index(label) if label in known else ABSENT for label in map(_loosely, self.own_labels)]
        return replace(self, output=clone.signature.output or self.output, classes=classes, positions=positions)

    def _one_hot(self, labels: Array) -> Array:
        codes, values = pd.factorize(labels)
        if self.positions:
            known = [None if position == ABSENT else _loosely(self.classes[position]) for position in self.positions]
            return np.array([[each == _loosely(value) for each in known] for value in values], float)[codes]
        found = [find_label(value, self.target) for value in values]
        if None in found:
            raise ModelError(f"It predicts a class label that {self.target.name!r} does not have.")
        return np.asarray(np.eye(self.target.width)[np.array(found)][codes])


def class_decoder(signature: Signature, raw: Array, rows: Rows, event_named: bool) -> Decoder:
    """How to read a classifier, told from its signature and its answers for some rows."""
    target, output = rows.target, signature.output
    is_number = raw.dtype.kind in "fiu"
    if output == "probability" and is_number and (raw.min() < -1e-6 or raw.max() > 1 + 1e-6):
        output = "score"  # A booster with an objective of the user's own answers so.
    elif output is None and signature.task != "regression":
        output = _kind_of_output(raw, target)
    if output is None:
        return _points(raw, rows)
    if output == "label" and signature.classes is None:
        labels = list(pd.unique(raw.ravel()))
        if all(find_label(label, target) is not None for label in labels):
            return Decoder(target, output, positions=())
        classes = [0, 1] if set(map(_loosely, labels)) <= {"0", "1"} else labels
    else:
        classes = list(range(max(raw.shape[1], 2)) if signature.classes is None else signature.classes)
    return Decoder(target, output, classes, _class_positions(classes, target, event_named))


def estimator_decoder(output: Output, given: pd.Series, rows: Rows, predicts: Predicts | None) -> Decoder:
    """How to read the clones of an estimator. `given` is the target's column as the user gave it."""
    if not rows.classes:
        return Decoder(rows.target, exposure_as="count" if predicts == "count" else "rate")
    labels = given.iloc[np.unique(rows.y, return_index=True)[1]].tolist()
    if len(set(map(type, labels))) > 1:
        labels = list(rows.target.labels)
    classes = sorted(labels)
    return Decoder(rows.target, output, classes, [classes.index(label) for label in labels])


def rate_decoder(objective: Objective, raw: Array, rows: Rows) -> Decoder:
    """How to read a regressor. Few record how they took an exposure, so the reading that fits DATA is chosen."""
    plain = Decoder(rows.target)
    if rows.exposure is None:
        return plain
    if objective.needs_exposure:
        return replace(plain, exposure_as="offset", note="gets the exposure as the offset that it was fitted with")
    choices = [
        replace(plain, note="is read as predicting the rate per unit of exposure, which fits DATA best"),
        replace(plain, exposure_as="count", note="is read as predicting the count itself, which fits DATA best"),
    ]
    if objective.start:
        note = "gets the logarithm of the exposure as its base margin, which fits DATA best"
        choices.append(replace(plain, exposure_as="offset", slope=1 / objective.start, note=note))
    actual = rows.y @ rows.shares
    leeway = 0.05 * abs(actual) + 3 * np.linalg.norm((rows.y - actual) * rows.shares)

    def misfit(decoder: Decoder) -> tuple[Any, Any]:
        # The total comes first: a model that ignores the exposure would gain from a reading that adds it.
        rates = decoder(raw, rows.exposure)
        return abs(rates[:, 0] @ rows.shares - actual) > leeway, rows.target.losses(rows.y, rates) @ rows.shares

    return min(choices, key=misfit)


def find_label(label: Any, target: Target) -> int | None:
    """The code of the class that a model's label stands for, whatever its type or letter case."""
    if spell(label) in target.labels:
        return target.labels.index(spell(label))
    alike = [code for code, known in enumerate(target.labels) if _loosely(known) == _loosely(label)]
    return alike[0] if len(alike) == 1 else None


def _kind_of_output(raw: Array, target: Target) -> Output | None:
    """None for points: one number for two classes, in a unit and a direction of its own."""
    if raw.shape[1] > 1:
        return "probability" if raw.min() >= 0 and np.allclose(raw.sum(axis=1), 1, atol=1e-3) else "score"
    if raw.dtype.kind not in "fiu" or target.width > 2:
        return "label"
    if len(np.unique(raw)) <= 2 and np.all(raw == raw.round()):
        return "label"
    return "probability" if np.nanmin(raw) >= 0 and np.nanmax(raw) <= 1 else None


def _points(raw: Array, rows: Rows) -> Decoder:
    points = Decoder(rows.target)(raw)[:, 0]
    centre, ranks = float(points @ rows.shares), pd.Series(points).rank().to_numpy()
    spread = np.sqrt(np.square(points - centre) @ rows.shares) or 1.0
    rises = (ranks - ranks @ rows.shares) * rows.y @ rows.shares >= 0
    note = (
        f"gives points, which are scored as a margin, in standard deviations of {number(spread)} from their mean. "
        f"In DATA, “{rows.target.positive}” goes with {'higher' if rises else 'lower'} points"
    )
    return Decoder(rows.target, "score", (0, 1), (0, 1), centre, (1 if rises else -1) / spread, note=note)


def _class_positions(labels: list[Any], target: Target, event_named: bool) -> list[int]:
    codes = [find_label(label, target) for label in labels]
    if all(codes.count(code) == 1 for code in range(target.width)):
        return [codes.index(code) for code in range(target.width)]
    loose = [_loosely(label) for label in labels]
    coded = sorted(loose) == ["0", "1"] and target.width == 2
    if coded and event_named:
        return [loose.index("0"), loose.index("1")]
    fix = "Say which class the model's 1 stands for with --positive." if coded else "Give the table the model's labels."
    raise InputError(
        f"The model's class labels are {listing(map(spell, labels))}, and those of {target.name!r} are "
        f"{listing(target.labels)}. {fix}"
    )


def _loosely(label: Any) -> str:
    text = spell(label).strip().casefold().removesuffix(".0")
    return _AS_NUMBER.get(text, text)
