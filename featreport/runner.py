"""Randomness and parallel work that give the same numbers whatever `jobs` is."""

import threading
import warnings
import zlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from multiprocessing.pool import ThreadPool
from typing import TypeVar

import numpy as np
from joblib import effective_n_jobs
from joblib.parallel import get_active_backend
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils.parallel import Parallel, delayed

T = TypeVar("T")
R = TypeVar("R")

# What scikit-learn says when one thread sees the filters that another has just emptied.
_FILTERS_CROSSED = "should be used with `sklearn.utils.parallel"


@dataclass(frozen=True)
class Runner:
    """The run's seed, and its number of workers, which is every core's if None."""

    seed: int
    jobs: int | None
    _lanes: set[int] = field(default_factory=set, init=False, compare=False)

    @property
    def workers(self) -> int:
        """How many tasks run at once, under the caller's joblib backend. Busy lanes share them."""
        return max(int(effective_n_jobs(self.jobs or -1)) // max(len(self._lanes), 1), 1)

    @contextmanager
    def lane(self) -> Iterator[None]:
        """Count this thread as busy. More threads than cores only take the interpreter from each other."""
        self._lanes.add(threading.get_ident())
        try:
            yield
        finally:
            self._lanes.discard(threading.get_ident())

    @contextmanager
    def aside(self) -> Iterator[ThreadPool | None]:
        """One more thread, where there is a core for it and the caller chose no backend of their own."""
        if self.workers < 2 or not getattr(get_active_backend(prefer="threads")[0], "uses_threads", False):
            yield None
            return
        # Threads that swap the warning filters in turn may leave them mixed up.
        with ThreadPool(1) as pool, warnings.catch_warnings():
            yield pool

    def rng(self, *purpose: str | int) -> np.random.Generator:
        """A generator that depends only on the seed and the purpose."""
        return np.random.default_rng([self.seed, *(zlib.crc32(str(part).encode()) for part in purpose)])

    def seed_for(self, *purpose: str | int) -> int:
        """The same as a number, for a library that takes one."""
        return int(self.rng(*purpose).integers(2**31))

    def map(self, function: Callable[[T], R], items: Iterable[T]) -> list[R]:
        """Results in order. Threads do the work, unless the caller chose a backend with `joblib.parallel_config`.

        A fit that stops short of its optimum raises no warning: its held-out score speaks for it.
        """
        tasks = list(items)
        jobs = self.workers if len(self._lanes) > 1 else self.jobs or -1
        parallel = Parallel(jobs if len(tasks) > 1 else 1, prefer="threads", batch_size=1)
        # scikit-learn swaps the process's warning filters in each thread. This restores the caller's afterwards.
        with warnings.catch_warnings(record=True) as caught:
            results = list(parallel(delayed(function)(task) for task in tasks))
        for text, category in dict.fromkeys((str(each.message), each.category) for each in caught):
            if not (issubclass(category, ConvergenceWarning) or _FILTERS_CROSSED in text):
                warnings.warn(text, category, stacklevel=2)
        return results
