"""From a model's own answers to predictions of the study's target. A mismatch would flip every sign."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal

import numpy as np
import pandas as pd
from scipy.stats import mannwhitneyu

from ...data.rows import Array, Rows
from ...data.target import Output, Target, spell
from ...errors import InputError
from ...prose import listing, number
from ...settings import Predicts, Settings
from ..adapter import Signature
from .adapted import Adapted, ModelError

_AS_NUMBER = {"true": "1", "false": "0"}
# The position of a class that the model never saw.
ABSENT = -1
# The chance that training rows seem to prove a direction for points that have none.
DIRECTION_LEVEL = 0.001


@dataclass(frozen=True, eq=False)
class Decoder:
    """Turns a model's own answers into predictions of the study's target.

    `positions` finds each of the target's classes among the model's `classes`, and so among its outputs. A model that
    answers with the table's own labels, and lists none, has no `positions`. A number becomes (number − `centre`) ×
    `slope`, and a predicted count is then divided by the exposure.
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
            raise ModelError("It does not give one number for each row, or for each row and class.")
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
        classes = clone.signature.classes_of(self.target.name)
        if classes is None or not self.target.classes:
            return self
        known, seen = list(map(_normalised, classes)), list(map(_normalised, sorted(y.unique())))
        if set(known) != set(seen) and known == list(map(str, range(len(seen)))):
            known = seen
        positions = [known.index(label) if label in known else ABSENT for label in map(_normalised, self.own_labels)]
        return replace(self, output=clone.signature.output or self.output, classes=classes, positions=positions)

    def _one_hot(self, labels: Array) -> Array:
        """Predicted labels as rows with 1 for the target's class that each stands for, and 0 for the others."""
        codes, values = pd.factorize(labels)
        if self.positions:
            known = [None if position == ABSENT else _normalised(self.classes[position]) for position in self.positions]
            return np.array([[each == _normalised(value) for each in known] for value in values], float)[codes]
        found = [find_label(value, self.target) for value in values]
        if None in found:
            raise ModelError(f"It predicts a class label that {self.target.name!r} does not have.")
        return np.asarray(np.eye(self.target.width)[np.array(found)][codes])


def class_decoder(signature: Signature, raw: Array, rows: Rows, settings: Settings, is_training: bool) -> Decoder:
    """How to read a classifier, from its signature, its `raw` answers for some rows, and the settings.

    First the kind of output is settled: probabilities, scores, labels or points. Then the model's classes are matched
    with the target's. A model that lists no classes is taken to number them from 0, unless it answers with labels.
    """
    target, output = rows.target, signature.output
    classes = signature.classes_of(target.name)
    if output == "probability" and raw.dtype.kind in "fiu" and (raw.min() < -1e-6 or raw.max() > 1 + 1e-6):
        output = "score"  # A booster with an objective of the user's own answers so.
    elif output is None and signature.task != "regression":
        output = _kind_of_output(raw, target)
    if output is None:
        return _points(raw, rows, settings.predicts, is_training)
    if classes is None and output == "label":
        labels = sorted(pd.unique(raw.ravel()), key=str)
        if not settings.classes and all(find_label(label, target) is not None for label in labels):
            return Decoder(target, output, positions=())
        numbers = range(len(settings.classes) or 2)
        classes = numbers if set(map(_normalised, labels)) <= set(map(str, numbers)) else labels
    elif classes is None:
        classes = range(max(raw.shape[1], 2))
        if raw.shape[1] == 1 and settings.predicts:
            return Decoder(target, output, classes, (0, 1) if settings.predicts == "higher-is-event" else (1, 0))
    return Decoder(target, output, classes, _class_positions(list(classes), target, settings))


def estimator_decoder(output: Output, given: pd.Series, rows: Rows, settings: Settings) -> Decoder:
    """How to read the clones of an estimator. `given` is the target's column as the user gave it."""
    if not rows.classes:
        return Decoder(rows.target, exposure_as="count" if settings.predicts == "count" else "rate")
    if settings.classes:
        numbers = list(range(len(settings.classes)))
        return Decoder(rows.target, output, numbers, _class_positions(numbers, rows.target, settings))
    labels = given.iloc[np.unique(rows.y, return_index=True)[1]].tolist()
    if len(set(map(type, labels))) > 1:
        labels = list(rows.target.labels)
    classes = sorted(labels)
    return Decoder(rows.target, output, classes, [classes.index(label) for label in labels])


def find_label(label: Any, target: Target) -> int | None:
    """The code of the class that a model's label stands for, whatever its type or letter case."""
    if spell(label) in target.labels:
        return target.labels.index(spell(label))
    alike = [code for code, known in enumerate(target.labels) if _normalised(known) == _normalised(label)]
    return alike[0] if len(alike) == 1 else None


def _kind_of_output(raw: Array, target: Target) -> Output | None:
    """What a classifier's answers are, judged by their shape and range.

    None stands for points: one number for two classes, in a unit and a direction of its own, as a scorecard gives.
    """
    if raw.shape[1] > 1:
        return "probability" if raw.min() >= 0 and np.allclose(raw.sum(axis=1), 1, atol=1e-3) else "score"
    if raw.dtype.kind not in "fiu" or target.width > 2:
        return "label"
    if len(np.unique(raw)) <= 2 and np.all(raw == raw.round()):
        return "label"
    return "probability" if np.nanmin(raw) >= 0 and np.nanmax(raw) <= 1 else None


def _points(raw: Array, rows: Rows, predicts: Predicts | None, is_training: bool) -> Decoder:
    """A decoder that standardises a scorecard's points and signs them so that higher means the event.

    The direction is that of `predicts`, or else the one that a Mann–Whitney test proves on the training rows. Without
    either, the model is refused.
    """
    points = Decoder(rows.target)(raw)[:, 0]
    if predicts:
        rises = predicts == "higher-is-event"
    else:
        of_events, of_others = points[rows.y == 1], points[rows.y == 0]
        test = mannwhitneyu(of_events, of_others)
        if not (is_training and test.pvalue < DIRECTION_LEVEL):
            raise InputError(
                f"The model gives points, and has not recorded whether high ones mean {rows.target.labels[1]!r}. "
                "Say it with --predicts higher-is-event or --predicts lower-is-event."
            )
        rises = test.statistic > len(of_events) * len(of_others) / 2
    centre = float(points @ rows.shares)
    spread = np.sqrt(np.square(points - centre) @ rows.shares) or 1.0
    note = (
        f"gives points, which are scored as a margin, in standard deviations of {number(spread)} from their mean. "
        f"{'As --predicts says' if predicts else 'In its training rows'}, "
        f"“{rows.target.positive}” goes with {'higher' if rises else 'lower'} points"
    )
    return Decoder(rows.target, "score", (0, 1), (0, 1), centre, (1 if rises else -1) / spread, note=note)


def _class_positions(own: list[Any], target: Target, settings: Settings) -> list[int]:
    """Where each of the target's classes stands among the model's `own`.

    `--classes` decides if the model's classes are the numbers from 0 or do not match the table's. Otherwise equal
    labels do, and failing that `--positive` names the class of a model's 1. Anything else is refused, never guessed.
    """
    loose = [_normalised(label) for label in own]
    numbers = list(map(str, range(len(own))))
    are_numbers = sorted(loose) == sorted(numbers)
    positions = _matched(own, target)
    if settings.classes and (are_numbers or positions is None):
        named = _matched(settings.classes, target)
        if named is None or len(settings.classes) != len(own):
            raise InputError(
                f"--classes must name each of the model's {len(own)} classes, in its order, and among them all those "
                f"of {target.name!r}: {listing(target.labels)}."
            )
        return [loose.index(numbers[place]) for place in named] if are_numbers else named
    if positions is not None:
        return positions
    fix = "Name the table's label for each of the model's, in that order, with --classes."
    if are_numbers and len(own) == target.width == 2:
        if settings.positive is not None:
            return [loose.index("0"), loose.index("1")]
        fix = "Say which class the model's 1 stands for with --positive, or name its 0 and 1 with --classes."
    raise InputError(
        f"The model's class labels are {listing(map(spell, own))}, and those of {target.name!r} are "
        f"{listing(target.labels)}. {fix}"
    )


def _matched(labels: Sequence[Any], target: Target) -> list[int] | None:
    """Where each of the target's classes stands among some labels, if each is there just once."""
    codes = [find_label(label, target) for label in labels]
    if any(codes.count(code) != 1 for code in range(target.width)):
        return None
    return [codes.index(code) for code in range(target.width)]


def _normalised(label: Any) -> str:
    """A label as text that ignores case, outer spaces and type, so that True, 1.0 and "1" are equal."""
    text = spell(label).strip().casefold().removesuffix(".0")
    return _AS_NUMBER.get(text, text)
