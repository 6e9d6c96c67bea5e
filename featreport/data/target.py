"""The target: its task, its loss and its constant guess. A new kind of target is one new class here."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Any, ClassVar, Literal, TypeAlias

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.special import expit, softmax, xlogy

from ..errors import InputError
from ..record.record import Task

Array: TypeAlias = NDArray[Any]
TINY = float(np.finfo(float).eps)


@dataclass(frozen=True)
class Target(ABC):
    """The column to predict. Predictions are arrays of rows by outputs: one for a number, and one for each class.

    `classes` are the table's own `labels` as they may be printed. Of two, the event comes second.
    """

    name: str
    labels: tuple[str, ...] = ()
    classes: tuple[str, ...] = ()

    task: ClassVar[Task]
    # "identity", "log" or "logit".
    link: ClassVar[str]

    @property
    @abstractmethod
    def family(self) -> str:
        """The distribution whose likelihood gives the loss, such as `gaussian` or `binomial`."""

    @property
    @abstractmethod
    def loss_name(self) -> str:
        """The loss in a sentence."""

    @property
    @abstractmethod
    def metrics(self) -> tuple[str, ...]:
        """The scorers that suit it. The first is the default `metric`, and ranks models as the loss does."""

    @property
    def positive(self) -> str | None:
        """The event, where there are two classes."""
        return self.classes[1] if len(self.classes) == 2 else None

    @property
    def width(self) -> int:
        """How many outputs a prediction has."""
        return len(self.classes) or 1

    @abstractmethod
    def encode(self, column: pd.Series) -> Array:
        """A column without gaps, as numbers or as codes of classes."""

    @abstractmethod
    def outcomes(self, y: Array) -> Array:
        """What a perfect model would predict."""

    @abstractmethod
    def losses(self, y: Array, outputs: Array) -> Array:
        """Each row's loss. `outputs` may be a stack of predictions."""

    @abstractmethod
    def predictions(self, margins: Array) -> Array:
        """The inverse link: from a linear or boosted model's sums to predictions. Two classes have one margin."""

    @abstractmethod
    def margins(self, outputs: Array) -> Array:
        """The link, which undoes `predictions`."""

    @abstractmethod
    def derivatives(self, y: Array, margins: Array) -> tuple[Array, Array]:
        """The loss's slope along each margin, and its expected curvature."""

    @abstractmethod
    def noise(self, y: Array, outputs: Array) -> Array:
        """Each row's dispersion, scaled so that shuffling an effect of one standard error costs this over n."""

    def guess(self, y: Array, shares: Array) -> Array:
        """The constant prediction with the lowest loss."""
        return np.asarray(shares @ self.outcomes(y))

    def slope_of_link(self, mean: float) -> float:
        """The link's derivative at a mean, or at one class's share."""
        if self.link == "logit":
            return 1 / (mean * (1 - mean))
        return 1 / mean if self.link == "log" else 1

    def events(self, y: Array) -> int:
        """How many rows have the outcome that is scarcest, which limits what the rows can tell."""
        return len(y)


@dataclass(frozen=True)
class Amount(Target):
    """A number, judged by its squared error."""

    task = "regression"
    link = "identity"

    @property
    def family(self) -> str:
        return "gaussian"

    @property
    def loss_name(self) -> str:
        return "squared error"

    @property
    def metrics(self) -> tuple[str, ...]:
        return "r2", "neg_root_mean_squared_error", "neg_mean_absolute_error"

    def encode(self, column: pd.Series) -> Array:
        return column.to_numpy(float, copy=True)

    def outcomes(self, y: Array) -> Array:
        return y[:, None]

    def losses(self, y: Array, outputs: Array) -> Array:
        return np.asarray(np.square(outputs[..., 0] - y))

    def predictions(self, margins: Array) -> Array:
        return margins

    def margins(self, outputs: Array) -> Array:
        return outputs

    def derivatives(self, y: Array, margins: Array) -> tuple[Array, Array]:
        return 2 * (margins - y[:, None]), np.full(margins.shape, 2.0)

    def noise(self, y: Array, outputs: Array) -> Array:
        return 2 * self.losses(y, outputs)


@dataclass(frozen=True)
class Tweedie(Amount):
    """A count or a skewed amount, whose variance grows as its mean to a `power`: 1 for Poisson, and 2 for gamma."""

    power: float = 1.5

    link = "log"

    @property
    def family(self) -> str:
        return {1.0: "poisson", 2.0: "gamma"}.get(self.power, "tweedie")

    @property
    def loss_name(self) -> str:
        return f"{'gamma' if self.power == 2 else self.family.capitalize()} deviance"

    @property
    def metrics(self) -> tuple[str, ...]:
        return f"neg_mean_{self.family}_deviance", "neg_root_mean_squared_error", "neg_mean_absolute_error"

    def encode(self, column: pd.Series) -> Array:
        y = super().encode(column)
        if self.power >= 2:
            wrong, need, found = int((y <= 0).sum()), "above 0", "0 or less"
        else:
            wrong, need, found = int((y < 0).sum()), "of 0 or more", "negative"
        if wrong:
            other = "tweedie" if y.min() == 0 else "gaussian"
            raise InputError(
                f"The {self.family} family needs a target {need}, and {self.name!r} is {found} in {wrong:,} of "
                f"{len(y):,} rows. Leave those rows out, or give --family {other}."
            )
        return y

    def losses(self, y: Array, outputs: Array) -> Array:
        # The Tweedie unit deviance, as scikit-learn's mean_tweedie_deviance has it.
        mean, p = np.maximum(outputs[..., 0], TINY), self.power
        if p == 1:
            return np.asarray(2 * (xlogy(y, y) - y * np.log(mean) - y + mean))
        if p == 2:
            return np.asarray(2 * (np.log(mean / y) + y / mean - 1))
        return np.asarray(2 * (y ** (2 - p) / (1 - p) / (2 - p) - mean ** (1 - p) * (y / (1 - p) - mean / (2 - p))))

    def predictions(self, margins: Array) -> Array:
        return np.asarray(np.exp(margins))

    def margins(self, outputs: Array) -> Array:
        return np.asarray(np.log(np.maximum(outputs, TINY)))

    def derivatives(self, y: Array, margins: Array) -> tuple[Array, Array]:
        mean = np.exp(margins)
        return 2 * (mean - y[:, None]) * mean ** (1 - self.power), 2 * mean ** (2 - self.power)

    def noise(self, y: Array, outputs: Array) -> Array:
        mean = np.maximum(outputs[..., 0], y.mean() / 100)
        return np.asarray(2 * np.square(y - mean) / mean**self.power)

    def events(self, y: Array) -> int:
        return int(np.count_nonzero(y))


@dataclass(frozen=True)
class Classes(Target):
    """Two classes or more, judged by log loss."""

    task = "classification"
    link = "logit"

    @property
    def family(self) -> str:
        return "binomial" if self.width == 2 else "multinomial"

    @property
    def loss_name(self) -> str:
        return "log loss"

    @property
    def metrics(self) -> tuple[str, ...]:
        return "neg_log_loss", "roc_auc" if self.width == 2 else "roc_auc_ovr", "neg_brier_score"

    def encode(self, column: pd.Series) -> Array:
        codes, values = pd.factorize(column)
        for value in values:
            if spell(value) not in self.labels:
                raise InputError(f"The test rows have the class {spell(value)!r} in {self.name!r}, and DATA does not.")
        return np.array([self.labels.index(spell(value)) for value in values])[codes]

    def outcomes(self, y: Array) -> Array:
        return np.asarray(np.eye(self.width)[y])

    def losses(self, y: Array, outputs: Array) -> Array:
        # Probabilities are clipped as scikit-learn clips them.
        return np.asarray(-np.log(np.clip(outputs[..., np.arange(len(y)), y], TINY, 1)))

    def predictions(self, margins: Array) -> Array:
        if margins.shape[-1] > 1:
            return np.asarray(softmax(margins, axis=-1))
        event = expit(margins)
        return np.concatenate([1 - event, event], axis=-1)

    def margins(self, outputs: Array) -> Array:
        logs: Array = np.log(np.maximum(outputs, TINY))
        return np.diff(logs, axis=-1) if self.width == 2 else logs - logs.mean(axis=-1, keepdims=True)

    def derivatives(self, y: Array, margins: Array) -> tuple[Array, Array]:
        shares = self.predictions(margins)[:, -margins.shape[1] :]
        return shares - self.outcomes(y)[:, -margins.shape[1] :], shares * (1 - shares)

    def noise(self, y: Array, outputs: Array) -> Array:
        return np.ones(len(y))

    def guess(self, y: Array, shares: Array) -> Array:
        return np.bincount(y, shares, self.width)

    def events(self, y: Array) -> int:
        return int(np.sort(np.bincount(y, minlength=self.width))[-2])


# What kind of prediction a model gives.
Output = Literal["value", "probability", "score", "label"]


def spell(value: object) -> str:
    """A class label as text, so that 1, 1.0 and "1" are one class."""
    if isinstance(value, float | np.floating) and float(value).is_integer():
        return str(int(value))
    return str(value)
