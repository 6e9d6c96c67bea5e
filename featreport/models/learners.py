"""How each reference model is fitted. Each runs on one thread, and is given a standardised target or class codes."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
import xgboost
from sklearn.calibration import CalibratedClassifierCV
from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor
from sklearn.linear_model import LogisticRegression, RidgeCV
from sklearn.metrics import log_loss
from sklearn.neural_network import MLPClassifier, MLPRegressor
from sklearn.svm import SVC, SVR
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

from ..data.rows import Array

ReferenceName = Literal["linear", "decision-tree", "random-forest", "xgboost", "svm", "neural-network"]
DEFAULT_REFERENCES: tuple[ReferenceName, ...] = ("linear", "decision-tree", "random-forest", "xgboost")

TREES = 100
SMALLEST_LEAF = 5
ROWS_A_TREE = 3000
INPUTS_A_SPLIT = 24
MOST_ROUNDS = 300
SVM_ROWS = 4000


@dataclass(frozen=True, eq=False)
class Training:
    """Training data. `check` marks a part of it on which a learner may tune itself."""

    x: Array
    y: Array
    weights: Array
    classes: int
    check: Array
    seed: int

    @property
    def can_tune(self) -> bool:
        """Whether the rest of the rows still hold every class, and the part is large enough to go by."""
        whole = not self.classes or len(np.unique(self.y[~self.check])) == self.classes
        return whole and self.check.sum() >= 10 and (~self.check).sum() >= 10


def _linear(training: Training) -> Any:
    x, y, weights, check = training.x, training.y, training.weights, training.check
    if not training.classes:
        return RidgeCV(alphas=np.logspace(-3, 4, 15)).fit(x, y, sample_weight=weights)
    model = LogisticRegression(max_iter=300, warm_start=True)
    # Heavier rows weaken the penalty, and scikit-learn's own parameter for it has another name in each release.
    losses = {}
    for scale in (0.01, 0.1, 1.0, 10.0) if training.can_tune else ():
        model.fit(x[~check], y[~check], sample_weight=scale * weights[~check])
        losses[scale] = log_loss(
            y[check], model.predict_proba(x[check]), sample_weight=weights[check], labels=model.classes_
        )
    return model.fit(x, y, sample_weight=min(losses, key=losses.__getitem__, default=1.0) * weights)


def _tree(training: Training) -> Any:
    kind = DecisionTreeClassifier if training.classes else DecisionTreeRegressor
    leaf = max(SMALLEST_LEAF, len(training.y) // 100)
    model = kind(max_depth=5, min_samples_leaf=leaf, random_state=training.seed)
    return model.fit(training.x, training.y, sample_weight=training.weights)


def _forest(training: Training) -> Any:
    rows, inputs = training.x.shape
    model = (RandomForestClassifier if training.classes else RandomForestRegressor)(
        TREES,
        min_samples_leaf=SMALLEST_LEAF if rows >= 100 else 2,
        max_features=int(np.ceil(max(np.sqrt(inputs), 0 if training.classes else min(inputs / 3, INPUTS_A_SPLIT)))),
        max_samples=min(rows, max(ROWS_A_TREE, rows // 4)),
        random_state=training.seed,
        n_jobs=1,
    )
    return model.fit(training.x, training.y, sample_weight=training.weights if np.ptp(training.weights) else None)


def _xgboost(training: Training) -> Any:
    parameters: dict[str, Any] = {"eta": 0.1, "max_depth": 4, "max_bin": 64, "subsample": 0.8, "nthread": 1}
    parameters |= {"seed": training.seed, "lambda": 5.0, "min_child_weight": 1 if training.classes else 3}
    if training.classes:
        many = {"objective": "multi:softprob", "num_class": training.classes}
        parameters |= many if training.classes > 2 else {"objective": "binary:logistic"}

    def data(keep: Array, like: Any = None) -> Any:
        x, y, weights = training.x[keep], training.y[keep], training.weights[keep]
        return xgboost.QuantileDMatrix(x, y, weight=weights, nthread=1, max_bin=parameters["max_bin"], ref=like)

    if not training.can_tune:
        return xgboost.train(parameters, data(np.ones(len(training.y), dtype=bool)), 40)
    train = data(~training.check)
    watched = [(data(training.check, train), "check")]
    booster = xgboost.train(parameters, train, MOST_ROUNDS, evals=watched, early_stopping_rounds=25, verbose_eval=False)
    return booster[: booster.best_iteration + 1]


def _svm(training: Training) -> Any:
    model = SVR()
    if training.classes:
        # Margins become probabilities on folds, or on all rows where a class is too rare for folds.
        everything = np.arange(len(training.y))
        folds = 3 if np.bincount(training.y).min() >= 3 else [(everything, everything)]
        model = CalibratedClassifierCV(SVC(), cv=folds, ensemble=False)
    return model.fit(training.x, training.y, sample_weight=training.weights)


def _network(training: Training) -> Any:
    large = len(training.y) >= 2000 and (not training.classes or np.bincount(training.y).min() >= 10)
    model = (MLPClassifier if training.classes else MLPRegressor)(
        hidden_layer_sizes=(32,), alpha=1.0, learning_rate_init=0.005, early_stopping=large, random_state=training.seed
    )
    return model.fit(training.x, training.y, sample_weight=training.weights)


@dataclass(frozen=True)
class Recipe:
    """A reference model. `fill` is true where it cannot take a gap."""

    title: str
    fit: Callable[[Training], Any]
    fill: bool
    settings: str
    most_rows: int | None = None


RECIPES: dict[ReferenceName, Recipe] = {
    "linear": Recipe(
        "linear model", _linear, True, "ridge or logistic regression, its penalty tuned on the training rows"
    ),
    "decision-tree": Recipe("decision tree", _tree, False, "5 levels at most, and at least 1% of the rows in a leaf"),
    "random-forest": Recipe(
        "random forest",
        _forest,
        False,
        f"{TREES} trees, each on a resample of at most {ROWS_A_TREE:,} rows, or a quarter of the rows if that is more",
    ),
    "xgboost": Recipe(
        "XGBoost model",
        _xgboost,
        False,
        f"up to {MOST_ROUNDS} rounds of depth 4 at a rate of 0.1, stopped early on a fifth of the training rows",
    ),
    "svm": Recipe(
        "support vector machine",
        _svm,
        True,
        f"a radial kernel on scaled inputs, on at most {SVM_ROWS:,} rows",
        SVM_ROWS,
    ),
    "neural-network": Recipe("neural network", _network, True, "one hidden layer of 32 units on scaled inputs"),
}
