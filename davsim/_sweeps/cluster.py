"""Running cases on a Dask cluster whose workers share no disk with us."""

import json
import threading
import uuid
import warnings
from collections.abc import Generator, Sequence
from contextlib import suppress
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

from davsim._cases.model import Case
from davsim._cases.results.outcome import Outcome, could_not_run
from davsim._sweeps.reads import is_installed
from davsim._sweeps.sources import installation_digest
from davsim._sweeps.workers import Pool
from davsim.base.documents import checked_file
from davsim.base.errors import ArgumentError, Error
from davsim.base.files import cache_folder, read_bytes, write_atomically
from davsim.base.progress import announce

_CONNECT_SECONDS = 10

_lock = threading.Lock()
_sweeps: dict[str, Pool] = {}
"""On a worker: the sweeps whose files it has unpacked, and their processes."""


def run_on_cluster(
    cases: Sequence[Case], address: str, paths: Sequence[str], paths_digest: str
) -> Generator[tuple[int, Outcome], None, None]:
    """Each case's position and outcome, as they finish. `paths` are the files that the cases need."""
    try:
        import distributed
    except ImportError:
        raise ArgumentError("--scheduler needs Dask: pip install 'davsim[dask]'") from None

    announce(f"connecting to {address}")
    try:
        client = distributed.Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise ArgumentError(f"cannot reach a Dask scheduler at {address}: {error}") from None
    sweep = uuid.uuid4().hex
    with client:
        try:
            if not client.nthreads():
                announce(f"waiting for workers to join {address}")
            with warnings.catch_warnings(action="ignore"):  # Dask warns of large tasks.
                # A task, since the scheduler can repeat one. Scattered data would be lost with the worker holding it.
                contents = [(path, read_bytes(checked_file(path))) for path in paths]
                files = client.submit(_Sealed.itself, _Sealed(contents), key=f"davsim-files-{sweep}")
            common = {"sweep": sweep, "folder": paths_digest, "installation": installation_digest()}
            keys = [f"davsim-{sweep}-{position}" for position in range(len(cases))]
            futures = client.map(_run, [_Sealed(case) for case in cases], key=keys, files=files, **common)
            positions = {key: position for position, key in enumerate(keys)}
            for future in distributed.as_completed(futures, loop=client.loop):
                yield positions[future.key], _result(future, address)
        finally:
            with suppress(Exception):  # The cluster may be gone, and then so are the processes.
                client.run(_finish, sweep, on_error="ignore")


class _Sealed:
    """Keeps Dask from searching a value for tasks and keys."""

    def __init__(self, value: Any) -> None:
        self.value = value

    def itself(self) -> "_Sealed":
        return self


def _result(future: Any, address: str) -> Outcome:
    from distributed import KilledWorker

    try:
        outcome: Outcome = future.result().value
    except KilledWorker:
        return could_not_run("every Dask worker that was given it died")
    except Error:
        raise
    except Exception as error:
        raise Error(
            f"the cluster at {address} failed: {error or type(error).__name__}\n"
            "The scheduler and each worker need this davsim installed. Run the same command again to resume."
        ) from None
    return outcome


def _run(case: _Sealed, *, files: _Sealed, sweep: str, folder: str, installation: str) -> _Sealed:
    """On a worker. Our files lie under a folder of its cache at their own paths, so relative includes still work."""
    if installation != installation_digest():
        raise Error(
            "a Dask worker has a different davsim, so its results could differ; install the same one everywhere"
        )
    root = str(cache_folder("sent").resolve() / folder)
    with _lock:
        if sweep not in _sweeps:
            for path, content in files.value:
                if not Path(root + path).is_file() or read_bytes(root + path) != content:
                    write_atomically(root + path, content)
            _sweeps[sweep] = Pool()
        pool = _sweeps[sweep]
    for include_dir in case.value.include_dirs:
        Path(root + include_dir).mkdir(parents=True, exist_ok=True)
    outcome = pool.run(case.value.with_paths(lambda path: root + path))
    # The sweep checks these against its own disk, where the worker's libraries are not.
    reads = {
        name: state for name, state in outcome.reads.items() if root in name or not is_installed(name.partition(":")[2])
    }
    return _Sealed(_without_root(replace(outcome, reads=reads), root))


def _without_root(outcome: Outcome, root: str) -> Outcome:
    """Takes the worker's folder out of every path, in fields and in messages alike."""
    root_in_json = json.dumps(root)[1:-1]
    return Outcome(**json.loads(json.dumps(asdict(outcome)).replace(root_in_json, "")))


def _finish(sweep: str) -> None:
    with _lock:
        pool = _sweeps.pop(sweep, None)
    if pool is not None:
        pool.close()
