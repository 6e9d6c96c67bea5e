"""Quicker ways to a user's model's predictions for shuffled rows than to ask it for each shuffle.

The rows pass through a Pipeline's steps once, and its last model's inputs are shuffled in their place. Where that model
is a sum of trees or of linear terms, the change in the sum is worked out and goes through the link function.

Nothing is taken on trust. A shortcut serves one set of rows, and only if it gives the model's own predictions for each
of them, and for a sample of them shuffled.
"""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any, TypeAlias

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.special import logit

from ...data.rows import Array
from ...data.target import Output
from ..coefficients import LINKS, design_of, linear_of
from ..ensemble import repays_kernel
from ..predictor import asked_changes, linear_changes, swap_values
from .adapted import Adapted, ModelError
from .decoding import Decoder
from .lineage import Lineage

# A shortcut is checked on about so many rows and shuffles. More would catch rarer mismatches, and take longer.
CHECKED_ROWS = 200
CHECKED_SETS = 6
# Calling a user's model with a frame takes about as long as predicting ten shuffles of so many rows.
ROWS_A_CALL = 2000
# A dense matrix of so many inputs takes 160 MB, and a few copies are made.
MOST_CELLS = 20_000_000
# Rounding, as a share of the predictions' range. A sum of many trees in single precision keeps about five digits.
SINGLE_ROUNDING, DOUBLE_ROUNDING = 1e-4, 1e-8
# From a model's answers to its sums, for each of `LINKS`. Softmax fixes only the differences between the sums.
TO_SUMS: dict[str, Callable[[Array], Array]] = {
    "identity": np.asarray,
    "log": np.log,
    "logit": logit,
    "softmax": lambda answers: np.log(answers / answers[:, :1]),
}

# From `at`, sets of inputs and `donors` to changes by set, repeat, row and output.
Changes: TypeAlias = Callable[[Array, Sequence[Array], Array], Array]


@dataclass(frozen=True, eq=False)
class Shortcut:
    """`sources` holds the columns that each input is made from.

    Each row has some `_sums`, which `_decode` turns into predictions, and `_changes` tells how they change.
    """

    sources: Sequence[set[str]]
    _sums: Array
    _changes: Changes
    _decode: Callable[[Array], Array]

    @cached_property
    def mixed(self) -> set[str]:
        """The columns that share an input with another, so that it cannot be taken whole from a donor."""
        return {column for columns in self.sources if len(columns) > 1 for column in columns}

    def changes(self, at: Array, sets: Sequence[Sequence[str]], donors: Array) -> Array:
        """`Predictor.changes` for sets of columns that are not `mixed`."""
        inputs = [np.array([place for name in each for place in self._inputs.get(name, ())], int) for each in sets]
        before, changes = self._sums[at], self._changes(at, inputs, donors)
        return np.asarray(self._decode(before + changes) - self._decode(before))

    @cached_property
    def _inputs(self) -> dict[str, list[int]]:
        inputs: dict[str, list[int]] = {}
        for place, columns in enumerate(self.sources):
            for column in columns:
                inputs.setdefault(column, []).append(place)
        return inputs


def find_shortcut(lineage: Lineage, decoder: Decoder, method: str | None) -> Shortcut | None:
    """The quickest shortcut that gives the model's own predictions on the lineage's rows, or None if none does.

    `method` is `predict` where a classifier is asked for a class.
    """
    if len(lineage.frame) * len(lineage.names) > MOST_CELLS:
        return None
    for shortcut in _candidates(lineage, decoder, method):
        with suppress(ModelError):  # The model is then asked directly, and may fail there in its own words.
            if shortcut and _holds(shortcut, lineage, decoder, method):
                return shortcut
    return None


def trees_hold(lineage: Lineage, decoder: Decoder) -> bool:
    """Whether the trees that an adapter gives add up to its model's predictions, however few the rows."""
    shortcut = _of_trees(lineage, decoder)
    return shortcut is not None and _holds(shortcut, lineage, decoder, None)


def _candidates(lineage: Lineage, decoder: Decoder, method: str | None) -> Iterator[Shortcut | None]:
    """The shortcuts to try, quickest first: linear terms or trees, and then asking only a Pipeline's last model."""
    adapted, ensemble = lineage.adapted, lineage.adapted.final.ensemble
    if ensemble is None:
        yield _of_terms(lineage, decoder)
    elif repays_kernel(len(lineage.frame) + ROWS_A_CALL, len(lineage.names), len(ensemble.trees)):
        yield _of_trees(lineage, decoder)
    if adapted.steps:
        x = lineage.inputs(lineage.frame)
        if not isinstance(x, pd.DataFrame):
            x = x.toarray() if sparse.issparse(x) else np.asarray(x)
        predict = partial(_ask_last_model, adapted, decoder, method)
        yield Shortcut(lineage.sources, np.zeros((x.shape[0], 1)), partial(asked_changes, predict, x), np.asarray)


def _ask_last_model(adapted: Adapted, decoder: Decoder, method: str | None, x: Any) -> Array:
    return decoder(adapted.final.ask(x, method or adapted.signature.method))


def _of_trees(lineage: Lineage, decoder: Decoder) -> Shortcut | None:
    """A shortcut through the sum of the model's trees.

    An input that they derive from others has those inputs' sources.
    """
    final, sources = lineage.adapted.final, list(lineage.sources)
    assert final.ensemble is not None
    with final.guarded("trees"):
        inputs = final.ensemble.inputs(lineage.inputs(lineage.frame))
        for position in range(len(sources), inputs.shape[1]):
            sources.append({column for each in final.ensemble.derived[position] for column in sources[each]})
        return _of_sums(lineage, decoder, sources, final.ensemble.sums(inputs), partial(final.ensemble.changes, inputs))


def _of_terms(lineage: Lineage, decoder: Decoder) -> Shortcut | None:
    """A shortcut through the sum of a linear model's terms, or None if the model is not linear."""
    if (linear := linear_of(lineage, lineage.frame)) is None:
        return None
    sources = lineage.trace(partial(design_of, lineage), linear.names)
    slopes = linear.values.T
    return _of_sums(lineage, decoder, sources, linear.design @ slopes, partial(linear_changes, slopes, linear.design))


def _of_sums(
    lineage: Lineage, decoder: Decoder, sources: Sequence[set[str]], sums: Array, changes: Changes
) -> Shortcut | None:
    """A shortcut from some sums and their changes, or None if no link function turns them into the model's answers."""
    adapted = lineage.adapted
    link = _find_link(sums, adapted.ask(lineage.feed.given(lineage.frame)))
    if link is None:
        return None
    return Shortcut(sources, sums, changes, partial(_decode, link, decoder, adapted.signature.output))


def _find_link(sums: Array, answers: Array) -> Callable[[Array], Array] | None:
    """The function that turns the sums into the model's answers: one of `LINKS`, after a constant is added."""
    if sums.shape[1] == 1:
        answers = answers[:, -1:]
    if sums.shape != answers.shape or answers.dtype.kind != "f":
        return None
    for name, to_sums in TO_SUMS.items():
        with np.errstate(all="ignore"):
            own = sums - sums[:, :1] if name == "softmax" else sums
            link = partial(_linked, name, np.median(to_sums(answers.astype(float)) - own, axis=0))
            if np.allclose(link(sums), answers, 0, _rounding(answers) * np.ptp(answers)):
                return link
    return None


def _linked(name: str, constant: Array, sums: Array) -> Array:
    return LINKS[name](sums + constant)


def _rounding(answers: Array) -> float:
    """The error to allow in answers of this precision, as a share of their range."""
    return SINGLE_ROUNDING if answers.dtype == np.float32 else DOUBLE_ROUNDING


def _decode(link: Callable[[Array], Array], decoder: Decoder, output: Output | None, sums: Array) -> Array:
    """Predictions from sums, through the link and the decoder.

    Where labels are wanted, they come as rows of 0 and 1.
    """
    if decoder.output != "label":
        return decoder(link(sums))
    # The class with the highest output is taken, and the first where rounding alone parts them.
    outputs = replace(decoder, output=output or "score")(link(sums)).round(12)
    return np.asarray(np.eye(outputs.shape[-1])[outputs.argmax(axis=-1)])


def _holds(shortcut: Shortcut, lineage: Lineage, decoder: Decoder, method: str | None) -> bool:
    """Whether a shortcut gives the same changes as the model itself does, on a sample of shuffled rows.

    Rows with gaps are put in the sample first. The columns that the shortcut serves are dealt into CHECKED_SETS sets,
    and each set is shuffled once.
    """
    frame, columns, rng = lineage.frame, np.array(lineage.feed.columns), np.random.default_rng(0)
    gaps_first = np.argsort(frame.notna().all(axis=1).to_numpy(), kind="stable")[: CHECKED_ROWS // 3]
    at = np.union1d(gaps_first, rng.permutation(len(frame))[:CHECKED_ROWS])
    served = np.flatnonzero(~np.isin(columns, list(shortcut.mixed)))
    if not len(served):
        return False
    sets = [served[start::CHECKED_SETS] for start in range(min(CHECKED_SETS, len(served)))]
    donors = rng.permutation(at)
    stack = pd.concat([frame.take(at), *(swap_values(frame, at, each, donors) for each in sets)])
    answers = lineage.adapted.ask(lineage.feed.given(stack.reset_index(drop=True)), method)
    before, *after = np.split(decoder(answers), len(sets) + 1)
    found = shortcut.changes(at, [columns[each].tolist() for each in sets], donors[None])
    return np.allclose(found[:, 0], np.array(after) - before, 0, _rounding(answers) * np.ptp(after))
