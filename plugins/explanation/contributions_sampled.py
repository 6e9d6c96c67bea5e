"""SHAP values of any model, estimated by the shap library from its predictions alone."""

from functools import partial

import numpy as np

from featreport import Array, Predictor, Rows, Study, Trial

BACKGROUND_ROWS = 16
MOST_PLAYERS = 20
MOST_ROWS, FEWEST_ROWS = 100, 20
MOST_CELLS = 20_000_000


def sampled_contributions(study: Study, trial: Trial) -> tuple[Array, Array]:
    """Some rows' positions, and their values by row, output and feature, on the scale of the predictions.

    Of many features, those that matter least to the shuffles get NaN. They move as one more player, with whatever else
    the model takes.
    """
    import shap  # Optional, and slow to import.

    inputs = [name for name in study.features if study.is_input(name)]
    if len(inputs) > MOST_PLAYERS:
        falls = study.models.shuffle(trial, [(name,) for name in inputs])
        inputs.sort(key=lambda name: (-falls[name,].loss.value, name))
    columns = [study.columns_of(name) for name in inputs[:MOST_PLAYERS]]
    players = len(columns) + 1
    rng, rows, coalitions = study.rng("contributions"), trial.rows, 2 * players + 32
    most = int(np.clip(MOST_CELLS // (coalitions * BACKGROUND_ROWS * len(rows.own_columns)), FEWEST_ROWS, MOST_ROWS))
    background = rng.choice(len(rows), BACKGROUND_ROWS, len(rows) < BACKGROUND_ROWS, rows.shares)
    positions, found = [], []
    # shap draws its coalitions from NumPy's global generator, which belongs to the caller.
    state = np.random.get_state()
    np.random.seed(rng.integers(2**32))
    try:
        for predictor, at in trial.parts:
            positions.append(rng.permutation(at)[: -(-most // len(trial.parts))])
            predict = partial(_predict, predictor, rows.take(np.concatenate([background, positions[-1]])), columns)
            explainer = shap.KernelExplainer(predict, np.full((1, players), -1.0))
            numbers = BACKGROUND_ROWS + np.arange(len(positions[-1]))[:, None] * np.ones(players)
            part = explainer.shap_values(numbers, nsamples=coalitions, l1_reg=False, silent=True)
            found.append(part.reshape(*numbers.shape, -1).swapaxes(1, 2))
    finally:
        np.random.set_state(state)
    by_player = np.concatenate(found)
    values = np.zeros((*by_player.shape[:2], len(study.features)))
    places = [study.features.index(name) for name in inputs]
    values[..., places[:MOST_PLAYERS]], values[..., places[MOST_PLAYERS:]] = by_player[..., :-1], np.nan
    return np.concatenate(positions), values


def _predict(predictor: Predictor, rows: Rows, columns: list[tuple[str, ...]], coalitions: Array) -> Array:
    """shap sees a row's position for a player that is present, and −1 for one that takes the background's values.

    The background is the first of the rows.
    """
    given = np.repeat(coalitions.astype(int), BACKGROUND_ROWS, axis=0)
    sources = np.where(given < 0, np.tile(np.arange(BACKGROUND_ROWS), len(coalitions))[:, None], given)
    mixed = rows.take(sources[:, -1])
    for names, donors in zip(columns, sources.T, strict=False):
        mixed = mixed.altered(names, donors, rows)
    outputs = predictor.predict(mixed).reshape(len(coalitions), BACKGROUND_ROWS, -1).mean(axis=1)
    return np.asarray(outputs[:, 1:] if rows.classes == 2 else outputs)
