"""Runs independent jobs on all usable cores.

A worker is a fork of this process and is told only a job's index, so a job may be any closure. Its result is pickled,
and whatever else it changes in memory is lost. Where no worker can or need be forked, the jobs run in this process.
"""

import gc
import multiprocessing
import os
import pickle
import signal
import sys
import threading
import traceback
from collections import deque
from collections.abc import Callable, Collection, Generator, Iterable, Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from contextvars import ContextVar
from multiprocessing.connection import wait
from typing import Any, TypeVar

from fieldgen.support.errors import BadInput, WorkerLost
from fieldgen.support.transfer import Transfer

T = TypeVar("T")
Jobs = Sequence[Callable[[], T]]
Progress = Callable[[Collection[Any], str], Iterable[Any]]  # yields the items, and shows under a title how far it is

LIMIT = "FIELDGEN_JOBS"
_STOPS = (signal.SIGINT, signal.SIGTERM)
_is_confined = ContextVar("is_confined", default=False)


def unshown(items: Collection[T], title: str) -> Iterable[T]:
    """A `Progress` for callers that have no terminal."""
    return items


def usable_cores() -> int:
    """The most jobs to run at once. A worker has one core, since its siblings have the others."""
    limit = os.environ.get(LIMIT, "").strip()
    if limit and not (limit.isdecimal() and len(limit) < 10 and int(limit)):
        raise BadInput(f"{LIMIT} is '{limit}'; set it to a number of processes, such as 2, or unset it for all cores")
    if _is_confined.get() or multiprocessing.current_process().daemon:
        return 1
    if limit:
        return int(limit)
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


@contextmanager
def on_one_core() -> Iterator[None]:
    """For jobs that use something which processes cannot share, such as a pipe."""
    token = _is_confined.set(True)
    try:
        yield
    finally:
        _is_confined.reset(token)


def in_order(jobs: Jobs[T], costs: Sequence[float] | None = None) -> Generator[T, None, None]:
    """Yields and raises what `(job() for job in jobs)` would."""
    early: dict[int, T] = {}
    due = 0
    with closing(as_finished(jobs, costs)) as results:
        for index, result in results:
            early[index] = result
            while due in early:
                yield early.pop(due)
                due += 1


def gathered(jobs: Jobs[T], costs: Sequence[float], progress: Progress, title: str) -> list[T]:
    """All results in order. The progress moves whenever a job finishes."""
    with closing(as_finished(jobs, costs)) as finished:
        results = dict(result for _, result in zip(progress(jobs, title), finished, strict=True))
    return [results[index] for index in range(len(jobs))]


def as_finished(jobs: Jobs[T], costs: Sequence[float] | None = None) -> Generator[tuple[int, T], None, None]:
    """Yields each job's index and result. If jobs fail, the error is that of the first in the list, not in time.

    Given estimates of their `costs`, the longest jobs start first, so that none is left to run alone at the end.
    """
    count = min(usable_cores(), len(jobs))
    workers: list[_Worker] = []
    try:
        if count > 1 and _can_fork():
            transfer = Transfer()
            with suppress(OSError):  # a limit on processes leaves fewer workers, or none
                for _ in range(count):
                    _Worker(jobs, transfer).start_among(workers)
        if workers:
            order = sorted(range(len(jobs)), key=lambda index: -costs[index] if costs else 0)
            yield from _dispatch(workers, deque(order))
        else:
            yield from ((index, job()) for index, job in enumerate(jobs))
    finally:
        for worker in workers:
            worker.stop()


def _can_fork() -> bool:
    """A fork inherits the locks that other threads hold, and macOS's own libraries start threads."""
    has_fork = "fork" in multiprocessing.get_all_start_methods()
    return has_fork and sys.platform != "darwin" and threading.active_count() == 1


def _dispatch(workers: Sequence["_Worker"], waiting: deque[int]) -> Generator[tuple[int, Any], None, None]:
    """After a failure only the jobs before it still matter, since one of them may fail too."""
    running: dict[_Worker, int] = {}
    errors: dict[int, Exception] = {}

    def matters(index: int) -> bool:
        return not errors or index < min(errors)

    def employ(worker: _Worker) -> None:
        while waiting and worker not in running:
            if matters(index := waiting.popleft()):
                running[worker] = index
                worker.begin(index)

    for worker in workers:
        employ(worker)
    while any(map(matters, running.values())):
        worker = next(each for ready in wait([w.answers for w in running]) for each in running if each.answers is ready)
        index, (result, error) = running.pop(worker), worker.answer()
        if error is not None:
            errors[index] = error
        employ(worker)
        if error is None and matters(index):
            yield index, result
    if errors:
        raise errors[min(errors)]


class _Worker:
    """ProcessPoolExecutor would not do, as it can neither stop a running job nor work without threads."""

    def __init__(self, jobs: Jobs[Any], transfer: Transfer) -> None:
        self._jobs, self._transfer = jobs, transfer
        # This process keeps both ends of the first pipe, so that an order to a dead worker causes no SIGPIPE.
        self._inbox, self._orders = multiprocessing.Pipe(duplex=False)
        self.answers, self._outbox = multiprocessing.Pipe(duplex=False)

    def start_among(self, workers: list["_Worker"]) -> None:
        """Signals wait until the worker is in the list and has its own handlers, so that Ctrl-C is always clean."""
        mask = signal.pthread_sigmask(signal.SIG_BLOCK, _STOPS)
        try:
            context = multiprocessing.get_context("fork")
            self._process = context.Process(target=self._serve, args=(workers, mask), daemon=True)
            self._process.start()
            workers.append(self)
        finally:
            self._outbox.close()
            signal.pthread_sigmask(signal.SIG_SETMASK, mask)

    def begin(self, index: int) -> None:
        self._orders.send(index)

    def answer(self) -> tuple[Any, Exception | None]:
        try:
            data = self.answers.recv_bytes()
        except (EOFError, OSError):
            self._process.join()
            status = self._process.exitcode or 0
            end = f"was ended by signal {-status}" if status < 0 else f"exited with status {status}"
            raise WorkerLost(f"a worker process {end}. If memory ran out, run fewer at once with {LIMIT}=1") from None
        result, error = self._transfer.unpacked(data)
        return result, error

    def stop(self) -> None:
        self._process.kill()
        self._process.join()
        for end in (self._inbox, self._orders, self.answers):
            end.close()

    def _serve(self, siblings: Sequence["_Worker"], mask: set[int]) -> None:
        """Runs in the fork, until it is stopped or finds that its parent is gone."""
        for worker in (*siblings, self):
            worker._orders.close()
            worker.answers.close()
        for stop in _STOPS:
            if signal.getsignal(stop) is not signal.SIG_IGN:
                signal.signal(stop, signal.SIG_DFL)
        signal.pthread_sigmask(signal.SIG_SETMASK, mask)
        gc.freeze()  # a collection would write to the parent's pages, and so copy them
        with suppress(EOFError, BrokenPipeError):
            while True:
                self._outbox.send_bytes(_answer_of(self._jobs[self._inbox.recv()], self._transfer))


def _answer_of(job: Callable[[], object], transfer: Transfer) -> bytes:
    """Pickling drops an error's traceback, so it travels as a note. Only a crash shows notes."""
    try:
        return transfer.packed((job(), None))
    except Exception as error:
        trace = traceback.format_exc()
        error.add_note(f"In a worker process:\n{trace}")
        with suppress(Exception):
            pickle.loads(pickled := pickle.dumps((None, error)))
            return pickled
        return pickle.dumps((None, RuntimeError(f"a worker's error cannot be pickled:\n{trace}")))
