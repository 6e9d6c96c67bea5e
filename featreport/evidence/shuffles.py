"""Shuffling features among a trial's rows."""

from collections.abc import Sequence
from functools import partial

from ..data.sampling import donors
from ..models.predictor import Columns
from ..runner import Runner
from .metrics import Metric
from .trial import Importance, Trial

REPEATS = 10
OUTPUTS_A_TASK = 8_000_000


def shuffle_each(
    trial: Trial, sets: Sequence[Columns], metric: Metric, repeats: int, runner: Runner
) -> list[Importance]:
    """The importance of each set of columns. All sets get the same shuffles, however the work is divided."""
    trial.prepare(metric)
    shuffle = partial(trial.shuffle, metric, donors(trial.rows, repeats, runner.rng("shuffle")))
    spread = trial.parts[0][0].parallel
    most = max(OUTPUTS_A_TASK // (repeats * trial.outputs.size), 1)
    workers = runner.workers if spread else 1
    tasks = min(len(sets), workers * -(-len(sets) // (most * workers)))
    chunks = [sets[start::tasks] for start in range(tasks)]
    results = runner.map(shuffle, chunks) if spread else [shuffle(chunk) for chunk in chunks]
    return [results[place % tasks][place // tasks] for place in range(len(sets))]
