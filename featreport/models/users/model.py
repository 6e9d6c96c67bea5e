"""The user's model. It is never changed, and it gets the user's own columns."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from typing import Any

import numpy as np
import pandas as pd

from ...data.dataset import Dataset
from ...data.rows import Array, Rows
from ...errors import NotApplicable
from ..coefficients import Coefficients, find_coefficients
from ..fitting import Learner
from ..predictor import Columns, Predictor, batches
from .adapted import Adapted, ModelError, blamed_on, outline_of
from .decoding import Decoder
from .feed import Feed, swap_values
from .labels import Labels
from .lineage import Lineage, probe_rows
from .refitting import Refitter
from .scale import WrongScale
from .wrong_inputs import find_wrong_inputs

CHECKED_ROWS = 300
CHECKED_SETS = 6


@dataclass(eq=False)
class UsersModel(Predictor):
    """A model that the user fitted, or a fitted clone of it or of their estimator.

    `wrong_scale` is set where it predicts a transform of the target.
    """

    _adapted: Adapted
    _feed: Feed
    _decoder: Decoder
    # Rows of DATA for experiments on the model, and each column's feature.
    _probe: Rows
    _owner: Mapping[str, str] = field(default_factory=dict)
    _was_fitted_on_data: bool = True
    # Columns that a setting dropped or made the group, which its clones do not get.
    _dropped: frozenset[str] = frozenset()
    _method: str | None = None
    wrong_scale: WrongScale | None = None

    def __post_init__(self) -> None:
        self.output, self.parallel = self._decoder.output, self._adapted.signature.parallel

    @property
    def estimator(self) -> Any:
        """The user's own object."""
        return self._adapted.model

    @property
    def columns(self) -> tuple[str, ...]:
        """The table's columns that it takes."""
        return self._feed.columns

    @property
    def title(self) -> str:
        """The model's kind, such as "RandomForestClassifier in a Pipeline"."""
        return self._adapted.title

    @property
    def outline(self) -> str:
        """Its steps, each with the settings that differ from the defaults. A formula may hold labels."""
        final = self._adapted.final
        return ", then ".join(
            [*map(outline_of, self._adapted.steps), final.signature.outline or outline_of(final.model)]
        )

    @property
    def goes_by_position(self) -> bool:
        """Whether it knows no column names, so that their order is the user's word."""
        return self._adapted.signature.names is None

    @property
    def tree_kind(self) -> str | None:
        """Its kind of trees, as `Models.trees` takes it, if it has any."""
        final = self._adapted.final
        return final.adapter.tree_kind(final.model)

    @cached_property
    def coefficients(self) -> Coefficients | None:
        """Its terms if it is linear, and if they give its own predictions."""
        return find_coefficients(self._lineage, self._decoder, self._owner)

    @cached_property
    def wrong_inputs(self) -> Mapping[str, str]:
        """The columns that lie outside all that it knows, each with the evidence, in words that follow its name."""
        return find_wrong_inputs(self)

    def learner(self, columns_of_features: Mapping[str, Columns]) -> Learner:
        """The model as it was before it was fitted. Raises NotApplicable, with the reason, if that is not known."""
        adapted = self._adapted
        for each in adapted.walk():
            with blamed_on(each.adapter, "why_no_refit"):
                reason = each.adapter.why_no_refit(each.model)
            if reason:
                raise NotApplicable(f"Your model {reason}, so it cannot be fitted again.")
        fixed = frozenset(self.columns) - set(self._owner) - self._dropped
        refitter = Refitter(adapted.model, adapted.adapter, adapted.adapters, self._feed, self._decoder, fixed)
        fit = partial(fit_clone, refitter, self._owner)
        return Learner("clone", f"your {self.title}", "as you set it up", columns_of_features, fit)

    def printable(self, texts: Sequence[str], study: Dataset) -> list[str]:
        """Its outline or the names of its terms, without the labels that the study hides."""
        labels = Labels.of(self.columns, study)
        return [labels.mask(text) for text in texts]

    def unseen_rows(self, rows: Rows) -> dict[str, int]:
        """For each column whose levels the model remembers, how many rows have another."""
        return self._feed.unseen_rows(rows)

    def predict(self, rows: Rows) -> Array:
        return self._decoder(self._ask(self._feed.frame(rows)), rows.exposure)

    def changes(self, rows: Rows, at: Array, sets: Sequence[Columns], donors: Array) -> Array:
        frame, exposure = self._feed.frame(rows), None if rows.exposure is None else rows.exposure[at]
        inputs = [np.array(sorted(self._places[name] for name in each if name in self._places), int) for each in sets]
        if self._shortcut_holds and (found := self._shortcut(frame, at, inputs, donors)) is not None:
            raw = self._ask(frame.take(at))
            return np.asarray(self._decoder(raw + found, exposure) - self._decoder(raw, exposure))
        before = self._decoder(self._ask(frame.take(at)), exposure)
        changes = np.zeros((len(sets), *donors.shape, before.shape[1]))
        for change, positions in zip(changes, inputs, strict=True):
            moved = np.zeros(donors.shape, dtype=bool)
            for position in positions.tolist():
                codes = pd.factorize(frame.iloc[:, position])[0]
                moved |= codes[donors] != codes[at]
            for repeats, places in batches(moved, frame.shape[1]):
                raw = self._ask(swap_values(frame, at[places], positions, donors[repeats, places]))
                after = self._decoder(raw, None if exposure is None else exposure[places])
                change[repeats, places] = after - before[places]
        return changes

    def deciding(self) -> Predictor:
        signature = self._adapted.signature
        if self.output == "label" or not signature.decides or signature.method == "predict":
            return self
        return replace(self, _method="predict", _decoder=replace(self._decoder, output="label"))

    def uses(self, column: str) -> bool:
        """Whether any prediction moves when a column is shuffled, in rows of DATA that hold each of its levels."""
        rows, rng = self._probe, np.random.default_rng(0)
        donors = np.array([rng.permutation(len(rows)) for _ in range(10)])
        try:
            changes = self.changes(rows, np.arange(len(rows)), [(column,)], donors)
        except ModelError:
            return True
        return bool(np.abs(changes).max() > 1e-9 * np.abs(self.predict(rows)).max())

    @cached_property
    def _places(self) -> dict[str, int]:
        return {column: position for position, column in enumerate(self.columns)}

    @cached_property
    def _lineage(self) -> Lineage:
        return Lineage(self._adapted, self._feed, self._feed.frame(self._probe))

    def _ask(self, frame: pd.DataFrame) -> Array:
        return self._adapted.ask(self._feed.given(frame), self._method)

    def _shortcut(self, frame: pd.DataFrame, at: Array, sets: Sequence[Array], donors: Array) -> Array | None:
        final = self._adapted.final
        with final.guarded("changes"):
            return final.adapter.changes(final.model, self._feed.given(frame), at, sets, donors)

    @cached_property
    def _shortcut_holds(self) -> bool:
        """Whether the adapter has a shortcut, and it gives what the model's own predictions give on shuffled rows."""
        if self._adapted.steps or self.output == "label":
            return False
        frame, rng = self._lineage.frame, np.random.default_rng(0)
        gaps_first = np.argsort(frame.notna().all(axis=1).to_numpy(), kind="stable")[: CHECKED_ROWS // 3]
        at = np.union1d(gaps_first, rng.permutation(len(frame))[:CHECKED_ROWS])
        sets = [np.arange(start, frame.shape[1], CHECKED_SETS) for start in range(min(CHECKED_SETS, frame.shape[1]))]
        donors = rng.permutation(at)
        if (found := self._shortcut(frame, at, sets, donors[None])) is None:
            return False
        stack = pd.concat([frame.take(at), *(swap_values(frame, at, each, donors) for each in sets)])
        before, *after = np.split(self._ask(stack.reset_index(drop=True)), len(sets) + 1)
        wanted = np.array(after)[:, None] - before
        return found.shape == wanted.shape and np.allclose(found, wanted, 0, 1e-9 * np.abs(before).max())


def fit_clone(
    refitter: Refitter, owner: Mapping[str, str], rows: Rows, columns: Sequence[str], seed: int
) -> UsersModel:
    """A clone that has learnt from these rows and columns. `owner` gives each column's feature."""
    return UsersModel(*refitter.fit(rows, columns, seed), probe_rows(rows), owner)
