"""Exact SHAP values of a fitted model, summed onto the features.

A linear model's are coefficient × (value − its mean), and a tree model's come from its library (TreeSHAP). Those of a
user's model count as exact only if they have local accuracy (Lundberg and Lee, 2017): with one base value for all rows,
they add up to the model's own predictions.
"""

import warnings
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from ..data.rows import Array, Rows
from .adapter import import_library
from .coefficients import LINKS, find_link
from .predictor import Predictor
from .references.reference import Reference
from .users.adapted import Adapted, ModelError
from .users.model import UsersModel

# However costly the model, so many rows are explained. The cells bound the memory, at 80 MB.
FEWEST_EXPLAINED = 50
MOST_CELLS = 10_000_000


class ShapWarning(UserWarning):
    """An adapter's SHAP values were set aside, because they do not add up to its model's predictions."""


@dataclass(frozen=True, eq=False)
class Contributions:
    """`values` by row, output and feature, on the scale of `link`. Two classes have one output, for the event."""

    values: Array
    link: str


def exact_contributions(
    predictor: Predictor, rows: Rows, background: Rows, owner: Mapping[str, str], work: float
) -> Contributions | None:
    """For as many of the first rows as `work` allows, or None if the model has no exact ones.

    The features are the distinct values of `owner`. A linear model's contributions are measured from `background`.
    """
    if isinstance(predictor, Reference):
        return _of_reference(predictor, rows, background, owner, work)
    if isinstance(predictor, UsersModel):
        return _of_users(predictor, rows, background, owner, work)
    return None


def _of_reference(
    reference: Reference, rows: Rows, background: Rows, owner: Mapping[str, str], work: float
) -> Contributions | None:
    encoding, estimator, target = reference.encoding, reference.estimator, rows.target
    if reference.name == "linear":
        slopes = np.atleast_2d(estimator.coef_)
        matrix = encoding.matrix(_first(rows, MOST_CELLS / slopes.size))
        values = (matrix - background.shares @ encoding.matrix(background))[:, None] * slopes
    elif reference.name == "xgboost":
        trees = estimator.num_boosted_rounds() * len(target.distinct_outputs)
        matrix = encoding.matrix(_first(rows, work / (trees * 16 * 4**2 + len(encoding.owners) * target.width)))
        found = estimator.predict(import_library("xgboost").DMatrix(matrix, nthread=1), pred_contribs=True)
        values = found.reshape(len(matrix), -1, found.shape[-1])[..., :-1].astype(float)
    else:
        return None
    if target.link == "identity":
        values = values * reference.rescale[0, 0]
    elif target.width > 2:
        # The rows that it was fitted on may lack a class.
        values = np.concatenate([-values / 2, values / 2], axis=1) if values.shape[1] == 1 else values
        values = np.einsum("rsi,sc->rci", values, np.sign(reference.rescale))
    summed = _by_feature(values, [{column} for column in encoding.owners], owner)
    return None if summed is None else Contributions(summed, "softmax" if target.width > 2 else target.link)


def _of_users(
    model: UsersModel, rows: Rows, background: Rows, owner: Mapping[str, str], work: float
) -> Contributions | None:
    """Exact SHAP values of a user's model, in the order of the target's classes, or None if it has none.

    Those of a linear model are each coefficient times its input's distance from the mean of the `background` rows.
    Any other model's come from its adapter, on as many rows as the budget of `work` allows.
    """
    decoder = model._decoder
    if linear := model.coefficients:
        design = linear._design(_first(rows, MOST_CELLS / linear._values.size))
        background = _first(background, MOST_CELLS / design.shape[1])
        values = (design - background.shares @ linear._design(background))[:, None] * linear._values
        link, sources = linear.link, linear._sources
    elif by_input := adapter_contributions(model, rows, work):
        values, link, sources = by_input.values, by_input.link, model._lineage.sources
    else:
        return None
    if values.shape[1] > 1:
        # A class that the model never saw has a negative position, and gets 0.
        values = values[:, decoder.positions] * (np.array(decoder.positions) >= 0)[:, None]
        if rows.classes == 2:
            values = values[:, 1:] - values[:, :1]  # The event against the other class.
    elif rows.classes and (decoder.positions[0] == 1 or decoder.slope < 0):
        # A single output favours the model's second class. Here that is not the event, or lower points mean the event.
        values = -values
    summed = _by_feature(values, sources, owner)
    # A count is not in the units of the study's rates.
    is_count = decoder.exposure_as == "count"
    return None if summed is None else Contributions(summed, "raw" if is_count and link == "identity" else link)


def adapter_contributions(model: UsersModel, rows: Rows, work: float) -> Contributions | None:
    """The adapter's own values, by input of the last model. An error in the adapter is passed on."""
    lineage, final = model._lineage, model._adapted.final
    if model.output == "label":
        return None  # Nothing adds up to a class.
    cells_a_row = len(lineage.names) * rows.target.width
    with final.guarded("contributions"):
        work_a_row = final.adapter.contribution_work(final.model)
        if work_a_row is None:
            work_a_row = final.ensemble.shap_work() if final.ensemble else 1.0
        most = min(work / work_a_row, MOST_CELLS / cells_a_row)
        frame = model._feed.frame(_first(rows, most))
        x = lineage.inputs(frame)
        answer = final.adapter.contributions(final.model, x)
        if answer is None:
            return None
        values = np.asarray(answer, float)
    who = f"{type(final.adapter).__name__}.contributions"
    if values.ndim != 3 or values.shape[::2] != (len(frame), len(lineage.names) + 1):
        raise ModelError(
            f"{who} gave the shape {values.shape}. It must be ({len(frame)}, outputs, {len(lineage.names) + 1}): "
            "rows, outputs, and the inputs followed by the base value."
        )
    if not _add_up(values, final, x):
        problem = f"The SHAP values from {who} do not add up to the model's predictions, so they are not used."
        warnings.warn(problem, ShapWarning, stacklevel=2)
        return None
    # A wrapper may change the predictions further, as a calibration does.
    link = find_link(lineage, frame, values.sum(axis=-1), model._decoder)
    return None if link is None else Contributions(values[..., :-1], link)


def _add_up(values: Array, final: Adapted, x: Any) -> bool:
    """Whether the base value is the same in all rows, and the sums give the model's answers through a known link."""
    if not np.isfinite(values).all():
        return False
    sums, bases, answers = values.sum(axis=-1), values[..., -1], final.ask(x)
    if sums.shape[1] == 1:
        answers = answers[:, -1:]
    if sums.shape != answers.shape or not _are_close(bases, bases[0], np.ptp(sums)):
        return False
    with np.errstate(over="ignore"):
        return any(_are_close(inverse(sums), answers, np.ptp(answers)) for inverse in LINKS.values())


def _are_close(first: Array, second: Array, spread: float) -> bool:
    """Boosters add up their trees in single precision, which leaves about five digits."""
    return np.allclose(first, second, rtol=1e-5, atol=1e-4 * spread)


def _first(rows: Rows, most: float) -> Rows:
    return rows if most >= len(rows) else rows.take(np.arange(min(max(int(most), FEWEST_EXPLAINED), len(rows))))


def _by_feature(values: Array, sources: Sequence[set[str]], owner: Mapping[str, str]) -> Array | None:
    """None where an input that matters is made of several features, whose shares in it are not known."""
    place = {name: position for position, name in enumerate(dict.fromkeys(owner.values()))}
    summed, least = np.zeros((*values.shape[:2], len(place))), 1e-9 * np.abs(values).max()
    for each, columns in zip(np.moveaxis(values, -1, 0), sources, strict=True):
        features = {owner.get(column, column) for column in columns}
        if len(features) != 1 and np.abs(each).max() > least:
            return None
        for name in filter(place.__contains__, features):
            summed[..., place[name]] += each
    return summed
