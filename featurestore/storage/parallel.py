"""Threads, for work that lets go of the interpreter's lock: DuckDB, Arrow, NumPy and the kernels."""

import atexit
import functools
import gc
import os
import threading
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from typing import Any
lazy import multiprocessing
lazy from concurrent.futures import ProcessPoolExecutor

CORES = os.process_cpu_count() or 1


_brakes: dict[int, Callable[[], object]] = {}


@contextmanager
def stoppable(brake: Callable[[], object]) -> Iterator[None]:
    """Ctrl-C reaches only the main thread, which then calls `brake` to stop the work of this one."""
    _brakes[id(brake)] = brake
    try:
        yield
    finally:
        del _brakes[id(brake)]


@contextmanager
def _pool(threads: int) -> Iterator[ThreadPoolExecutor]:
    pool = ThreadPoolExecutor(threads)
    try:
        yield pool
    except KeyboardInterrupt:
        (closing := threading.Thread(target=lambda: pool.shutdown(cancel_futures=True))).start()
        while closing.is_alive():
            for brake in list(_brakes.values()):
                with suppress(Exception):  # Its work may have just ended.
                    brake()
            closing.join(0.02)
        raise
    finally:
        pool.shutdown(cancel_futures=True)


def interruptible[**Parameters, Result](work: Callable[Parameters, Result]) -> Callable[Parameters, Result]:
    """For `stoppable` work that does not heed Ctrl-C. It is kept off the main thread, which has to hear that."""

    @functools.wraps(work)
    def run(*arguments: Parameters.args, **named: Parameters.kwargs) -> Result:
        if threading.current_thread() is not threading.main_thread():
            return work(*arguments, **named)
        with _pool(1) as pool:
            return pool.submit(work, *arguments, **named).result()

    return run


def in_parallel[Item, Result](
    work: Callable[[Item], Result], items: Iterable[Item], threads: int = CORES
) -> list[Result]:
    """The results in order. The first failure in that order is raised, and what has not started is dropped."""
    items = list(items)
    if len(items) < 2 or threads < 2:
        return [work(item) for item in items]
    with _pool(threads) as pool:
        return list(pool.map(work, items))


def lazily[Item, Result](work: Callable[[Item], Result], items: Sequence[Item]) -> Iterator[tuple[Item, Result]]:
    """Each item with its result, a few at a time, for a caller that may stop early."""
    for start in range(0, len(items), 8 * CORES):
        batch = items[start : start + 8 * CORES]
        yield from zip(batch, in_parallel(work, batch), strict=True)


def at_once[Item, Result](first: Callable[[], Item], second: Callable[[], Result]) -> tuple[Item, Result]:
    with _pool(1) as pool:
        later = pool.submit(second)
        return first(), later.result()


def collect_seldom() -> None:
    """For a process of our own. It is short and makes millions of objects, which the collector need not go through."""
    gc.set_threshold(1_000_000, 20, 20)
    atexit.register(gc.freeze)


@contextmanager
def in_other_processes[Item, Result](
    work: Callable[[Item], Result], items: Sequence[Item]
) -> Iterator[Iterator[Result]]:
    """For work in pure Python. It starts at once, a process for each item, and the results wait to be asked for."""
    if not items:
        yield iter(())
        return
    # A fork would inherit DuckDB's locks without its threads.
    context = multiprocessing.get_context("spawn")
    with ProcessPoolExecutor(len(items), context, collect_seldom) as pool:
        yield pool.map(work, items)


class Once:
    """Does each piece of work once, however many threads ask for it."""

    def __init__(self) -> None:
        self._results: dict[Hashable, Any] = {}
        self._locks: dict[Hashable, threading.Lock] = {}

    def __call__[Result](self, key: Hashable, work: Callable[[], Result]) -> Result:
        if key not in self._results:
            with self._locks.setdefault(key, threading.Lock()):
                if key not in self._results:
                    self._results[key] = work()
        result: Result = self._results[key]
        return result
