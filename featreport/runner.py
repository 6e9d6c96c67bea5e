"""Randomness and parallel work that give the same numbers whatever `jobs` is."""

import sys
import threading
import warnings
import zlib
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass, field
from functools import lru_cache
from typing import TypeVar

import numpy as np
from joblib import effective_n_jobs
from joblib.parallel import get_active_backend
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


@lru_cache(1)
def _thread_pools(imported: int) -> ThreadpoolController:
    """Looking for them is slow, and only an import brings another."""
    return ThreadpoolController()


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
    def beside(self, function: Callable[[T], R], items: Sequence[T]) -> Iterator[Callable[[int], R]]:
        """A way to each item's result by its place. Another thread starts from the last, and the caller from the first.

        There is no other thread without a core for it, or where the caller chose a backend of their own.
        """
        results: list[Future[R]] = [Future() for _ in items]
        waiting = deque(zip(items, results, strict=True))

        def work(take: Callable[[], tuple[T, Future[R]]], is_done: Callable[[], bool]) -> None:
            while not is_done():
                try:
                    item, result = take()
                except IndexError:
                    return
                try:
                    result.set_result(function(item))
                except BaseException as error:
                    result.set_exception(error)
                    if isinstance(error, KeyboardInterrupt):
                        raise

        def result_at(place: int) -> R:
            work(waiting.popleft, results[place].done)
            return results[place].result()

        # Threads that swap the warning filters in turn may leave them mixed up.
        with warnings.catch_warnings():
            if items and self.workers > 1 and getattr(get_active_backend(prefer="threads")[0], "uses_threads", False):
                threading.Thread(target=work, args=[waiting.pop, lambda: False], daemon=True).start()
            try:
                yield result_at
            finally:
                waiting.clear()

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
