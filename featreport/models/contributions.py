"""Exact SHAP values of a fitted model, summed onto the features."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from ..data.rows import Array, Rows
from .adapter import import_library
from .coefficients import find_link
from .predictor import Predictor
from .references.reference import Reference
from .users.adapted import ModelError, guarded
from .users.model import UsersModel

FEWEST_ROWS = 50
MOST_CELLS = 10_000_000
_LINKS = {"gaussian": "identity", "binomial": "logit", "multinomial": "softmax"}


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
    try:
        return _of_users(predictor, rows, background, owner, work) if isinstance(predictor, UsersModel) else None
    except ModelError:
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
        trees = estimator.num_boosted_rounds() * (target.width if target.width > 2 else 1)
        matrix = encoding.matrix(_first(rows, work / (trees * 16 * 4**2 + len(encoding.owners) * target.width)))
        found = estimator.predict(import_library("xgboost").DMatrix(matrix, nthread=1), pred_contribs=True)
        values = found.reshape(len(matrix), -1, found.shape[-1])[..., :-1].astype(float)
    else:
        return None
    if target.family == "gaussian":
        values = values * reference.rescale[0, 0]
    elif target.width > 2:
        # The rows that it was fitted on may lack a class.
        values = np.concatenate([-values / 2, values / 2], axis=1) if values.shape[1] == 1 else values
        values = np.einsum("rsi,sc->rci", values, np.sign(reference.rescale))
    summed = _by_feature(values, [{column} for column in encoding.owners], owner)
    return None if summed is None else Contributions(summed, _LINKS.get(target.family, "log"))


def _of_users(
    model: UsersModel, rows: Rows, background: Rows, owner: Mapping[str, str], work: float
) -> Contributions | None:
    lineage, final, decoder = model._lineage, model._adapted.final, model._decoder
    if linear := model.coefficients:
        design = linear._design(_first(rows, MOST_CELLS / linear._values.size))
        background = _first(background, MOST_CELLS / design.shape[1])
        values = (design - background.shares @ linear._design(background))[:, None] * linear._values
        link, sources = linear.link, linear._sources
    else:
        with guarded():
            each_row = final.adapter.contribution_work(final.model)
            cells = len(lineage.names) * rows.target.width
            frame = model._feed.frame(_first(rows, min(work / each_row, MOST_CELLS / cells)))
            if (found := final.adapter.contributions(final.model, lineage.inputs(frame))) is None:
                return None
        if (checked := find_link(lineage, frame, found.sum(axis=-1), decoder)) is None:
            return None
        values, link, sources = found[..., :-1], checked, lineage.sources
    if values.shape[1] > 1:
        values = values[:, decoder.positions] * (np.array(decoder.positions) >= 0)[:, None]
        values = values[:, 1:] - values[:, :1] if rows.classes == 2 else values
    elif rows.classes and (decoder.positions[0] == 1 or decoder.slope < 0):
        values = -values
    summed = _by_feature(values, sources, owner)
    # A count is not in the units of the study's rates.
    return None if summed is None else Contributions(summed, "raw" if decoder.counts and link == "identity" else link)


def _first(rows: Rows, most: float) -> Rows:
    return rows if most >= len(rows) else rows.take(np.arange(min(max(int(most), FEWEST_ROWS), len(rows))))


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
