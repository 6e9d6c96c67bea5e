"""Randomness and parallel work that give the same numbers whatever `jobs` is."""

import sys
import warnings
import zlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass
from functools import lru_cache
from typing import TypeVar

import numpy as np
from joblib import effective_n_jobs
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils.parallel import Parallel, delayed
from threadpoolctl import ThreadpoolController

T = TypeVar("T")
R = TypeVar("R")

# What scikit-learn says when one thread sees the filters that another has just emptied.
_FILTERS_CROSSED = "should be used with `sklearn.utils.parallel"


def one_blas_thread() -> AbstractContextManager[object]:
    """Only the Runner spreads work over cores, so that no number depends on `jobs`."""
    limit: AbstractContextManager[object] = _thread_pools(len(sys.modules)).limit(limits=1, user_api="blas")
    return limit


@contextmanager
def each_warning_once() -> Iterator[None]:
    """A model that warns on every call is heard once, at the end, and the caller's warning filters are restored.

    scikit-learn swaps the process's filters in each thread. A fit that stops short of its optimum raises no warning,
    since its held-out score speaks for it.
    """
    with warnings.catch_warnings(record=True) as caught:
        yield
    for text, category in dict.fromkeys((str(each.message), each.category) for each in caught):
        if not (issubclass(category, ConvergenceWarning) or _FILTERS_CROSSED in text):
            warnings.warn(text, category, stacklevel=4)


@lru_cache(1)
def _thread_pools(imported: int) -> ThreadpoolController:
    """Looking for them is slow, and only an import brings another."""
    return ThreadpoolController()


@dataclass(frozen=True)
class Runner:
    """The run's seed, and its number of workers, which is every core's if None."""

    seed: int
    jobs: int | None

    @property
    def workers(self) -> int:
        """How many tasks run at once, under the caller's joblib backend."""
        return int(effective_n_jobs(self.jobs or -1))

    def rng(self, *purpose: str | int) -> np.random.Generator:
        """A generator that depends only on the seed and the purpose."""
        return np.random.default_rng([self.seed, *(zlib.crc32(str(part).encode()) for part in purpose)])

    def seed_for(self, *purpose: str | int) -> int:
        """The same as a number, for a library that takes one."""
        return int(self.rng(*purpose).integers(2**31))

    def map(self, function: Callable[[T], R], items: Iterable[T]) -> list[R]:
        """Results in order. Threads do the work, unless the caller chose a backend with `joblib.parallel_config`."""
        tasks = list(items)
        parallel = Parallel((self.jobs or -1) if len(tasks) > 1 else 1, prefer="threads", batch_size=1)
        with each_warning_once():
            return list(parallel(delayed(function)(task) for task in tasks))
