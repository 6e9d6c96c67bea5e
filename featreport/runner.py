"""Randomness and parallel work that give the same numbers whatever `jobs` is."""

import sys
import warnings
import zlib
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future
from contextlib import AbstractContextManager, contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from functools import lru_cache
from typing import TypeVar

import joblib
import numpy as np
from joblib.parallel import ThreadingBackend, get_active_backend
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils.parallel import Parallel, delayed
from threadpoolctl import ThreadpoolController

T = TypeVar("T")
R = TypeVar("R")

# What scikit-learn says when one thread sees the filters that another has just emptied.
_FILTERS_CROSSED = "should be used with `sklearn.utils.parallel"
_IN_BACKGROUND = ContextVar("in_background", default=False)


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
        return int(joblib.effective_n_jobs(self.jobs or -1))

    def rng(self, *purpose: str | int) -> np.random.Generator:
        """A generator that depends only on the seed and the purpose."""
        return np.random.default_rng([self.seed, *(zlib.crc32(str(part).encode()) for part in purpose)])

    def seed_for(self, *purpose: str | int) -> int:
        """The same as a number, for a library that takes one."""
        return int(self.rng(*purpose).integers(2**31))

    def map(self, function: Callable[[T], R], items: Iterable[T]) -> list[R]:
        """Results in order. Threads do the work, unless the caller chose a backend with `joblib.parallel_config`."""
        tasks = list(items)
        jobs = (self.jobs or -1) if len(tasks) > 1 else 1
        if _IN_BACKGROUND.get():
            # scikit-learn's Parallel swaps the warning filters, which only the run's own thread can put back in order.
            return list(joblib.Parallel(jobs, batch_size=1)(joblib.delayed(function)(task) for task in tasks))
        with each_warning_once():
            return list(Parallel(jobs, prefer="threads", batch_size=1)(delayed(function)(task) for task in tasks))

    @contextmanager
    def in_background(self, function: Callable[[T], R], items: Sequence[T]) -> Iterator[Iterator[R]]:
        """Results in order, which threads work out while the block runs. The block ends only once they have stopped.

        With one worker, or a backend of the caller's that is not threads, each is worked out when it is asked for.
        """
        if self.workers == 1 or not isinstance(get_active_backend(prefer="threads")[0], ThreadingBackend):
            yield map(function, items)
            return
        # At an error or an interrupt, joblib would leave its other threads running. So futures carry the outcomes.
        futures: list[Future[R]] = [Future() for _ in items]
        parallel = joblib.Parallel(self.workers, prefer="threads", return_as="generator", pre_dispatch="all")
        running = parallel(joblib.delayed(_fulfil)(*task, function) for task in zip(futures, items, strict=True))
        try:
            yield map(Future.result, futures)
        finally:
            for future in futures:
                future.cancel()
            list(running)


def _fulfil(future: Future[R], item: T, function: Callable[[T], R]) -> None:
    """Put the result, or the error, in the future, unless it was cancelled."""
    _IN_BACKGROUND.set(True)
    if future.set_running_or_notify_cancel():
        try:
            future.set_result(function(item))
        except BaseException as error:
            future.set_exception(error)
