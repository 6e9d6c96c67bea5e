"""Targets that are numbers: plain amounts, and the counts and skewed amounts of the Tweedie family."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import gammaincinv, xlogy

from ...errors import InputError
from .base import SHRINKAGE, TINY, Array, Scaled, Target


@dataclass(frozen=True)
class Amount(Target):
    """A number, judged by its squared error."""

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

    def variances(self, means: Array) -> Array:
        return np.ones(len(means))

    def scaled(self, y: Array, shares: Array) -> Scaled:
        """The target is standardised, and the weights have a mean of 1."""
        guess, spread = self.guess(y, shares), y.std() or 1.0
        return Scaled((y - guess) / spread, shares * len(y), np.array([[spread]]), guess)

    @property
    def margin_name(self) -> str:
        return f"{self.name}, in standard deviations"


@dataclass(frozen=True)
class Tweedie(Target):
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
        """The column as numbers. Negative values are refused, and from a power of 2 so are zeros."""
        y = column.to_numpy(float, copy=True)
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
        """Twice the squared Pearson residual.

        Means are kept above 1% of the overall mean, or one row could swamp the rest.
        """
        mean = np.maximum(outputs[..., 0], y.mean() / 100)
        return np.asarray(2 * np.square(y - mean) / mean**self.power)

    def events(self, y: Array) -> int:
        return int(np.count_nonzero(y))

    def variances(self, means: Array) -> Array:
        return np.asarray(np.maximum(means, TINY) ** self.power)

    def exact_interval(
        self, mean: float, variance: float, rows: float, event_size: float
    ) -> tuple[float, float] | None:
        """Garwood's exact Poisson interval, for the number of equal-sized events that would give this mean and
        variance.
        """
        size = variance / mean if mean else event_size
        if not size:
            return None
        events = mean / size
        low = gammaincinv(events, 0.025) if events else 0
        return low * size, gammaincinv(events + 1, 0.975) * size

    def scaled(self, y: Array, shares: Array) -> Scaled:
        """The target is divided by its mean, and the weights by the variance of that ratio where it exceeds 1."""
        guess = np.maximum(self.guess(y, shares), TINY)
        ratios = y / guess
        # Rare claims tell little a row, and a leaf or a penalty must not take them for more.
        weights = shares * len(y) / max(np.square(ratios - 1) @ shares, 1)
        return Scaled(ratios, weights, guess[None] * (1 - SHRINKAGE), guess * SHRINKAGE)
