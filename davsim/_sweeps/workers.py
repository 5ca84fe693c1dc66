"""Processes that run cases. One that dies takes only its own case with it, and none outlives its parent."""

import os
import pickle
import signal
import subprocess
import sys
import threading
from collections.abc import Generator, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextlib import suppress
from dataclasses import replace
from multiprocessing.connection import Connection, Pipe

from davsim._cases.model import Case
from davsim._cases.results.outcome import Outcome, could_not_run

_ATTEMPTS = 3
_START = "import sys; sys.path[:] = sys.argv[2:]; from {} import serve; serve(int(sys.argv[1]))"


class _Worker:
    def __init__(self) -> None:
        self._connection, theirs = Pipe()
        with theirs:
            # In its own session, Ctrl-C reaches only the parent. What kernels and goldens print goes to stderr.
            self._process = subprocess.Popen(
                [sys.executable, "-c", _START.format(__name__), str(theirs.fileno()), *sys.path],
                stdin=subprocess.PIPE,
                stdout=2,
                pass_fds=[theirs.fileno()],
                start_new_session=True,
                env={"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1", **os.environ},
            )

    def run(self, case: Case) -> Outcome | None:
        """None if the process died."""
        try:
            self._connection.send(case)
            outcome: Outcome = self._connection.recv()
        except (EOFError, OSError, pickle.UnpicklingError):
            return None
        return outcome

    def stop(self) -> int:
        """Returns the exit status."""
        assert self._process.stdin is not None
        self._process.stdin.close()
        with suppress(subprocess.TimeoutExpired):
            self._process.wait(2)
        self._process.kill()
        return self._process.wait()


class Pool:
    """Starts a process for each thread that calls `run` at the same time, and keeps it for the next call."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._idle: list[_Worker] = []
        self._busy: set[_Worker] = set()
        self._closed = False

    def run(self, case: Case) -> Outcome:
        for _ in range(_ATTEMPTS):
            with self._lock:
                if self._closed:
                    return could_not_run("the sweep was stopped")
                worker = self._idle.pop() if self._idle else _Worker()
                self._busy.add(worker)
            outcome = worker.run(case)
            with self._lock:
                self._busy.remove(worker)
                if outcome is not None:
                    self._idle.append(worker)
                    return outcome
            status = worker.stop()
        cause = signal.strsignal(-status) if status < 0 else f"exit status {status}"
        return could_not_run(f"the process that ran it died {_ATTEMPTS} times ({cause}); is memory short?")

    def close(self) -> None:
        with self._lock:
            self._closed = True
            workers = [*self._idle, *self._busy]
        for worker in workers:
            worker.stop()


def run_locally(cases: Sequence[Case], jobs: int | None) -> Generator[tuple[int, Outcome], None, None]:
    """Each case's position and outcome, as they finish."""
    pool = Pool()
    threads = ThreadPoolExecutor(jobs or len(os.sched_getaffinity(0)))
    try:
        positions = {threads.submit(pool.run, case): position for position, case in enumerate(cases)}
        for future in as_completed(positions):
            yield positions[future], future.result()
    finally:
        threads.shutdown(wait=False, cancel_futures=True)
        pool.close()


def serve(descriptor: int) -> None:
    """The worker's side."""

    def leave_with_parent() -> None:
        os.read(parent, 1)  # Returns when the parent closes the pipe, or dies.
        signal.pthread_kill(threading.main_thread().ident or 0, signal.SIGINT)  # Lets it remove its temporary files.
        threading.Event().wait(1)
        os._exit(0)

    parent = os.dup(0)
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    signal.signal(signal.SIGINT, signal.default_int_handler)
    with suppress(KeyboardInterrupt, EOFError, ConnectionError), Connection(descriptor) as connection:
        threading.Thread(target=leave_with_parent, daemon=True).start()
        from davsim._cases.running.runner import outcome_of
        from davsim._sweeps.reads import Watcher

        watcher = Watcher()
        while True:
            outcome = outcome_of(connection.recv())
            connection.send(replace(outcome, reads=watcher.reads()))
    os._exit(0)
