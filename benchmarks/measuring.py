"""How the benchmarks measure. Import this first: it holds the process, and numpy's BLAS with it, to one core."""

import os
import subprocess
import sys
import time
from pathlib import Path
from typing import NamedTuple

os.environ.update(OPENBLAS_NUM_THREADS="1", OMP_NUM_THREADS="1")
os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})

HERE = Path(__file__).resolve().parent
EXAMPLES = HERE.parent / "examples"


class Usage(NamedTuple):
    seconds: float
    peak_bytes: int


def seconds(work, prepare=lambda: None, runs=5):
    """The least CPU time of several runs, after one to warm up."""
    times = []
    for _ in range(runs + 1):
        prepared = prepare()
        start = time.process_time()
        work(prepared)
        times.append(time.process_time() - start)
    return min(times[1:])


def in_a_new_process(*arguments, environment=None):
    """What Python uses when it is given these arguments, its own children included."""
    # A child's peak memory starts from its parent's, so a small process stands between.
    measure = (
        "import resource, subprocess, sys; subprocess.run(sys.argv[1:], check=True, stdout=subprocess.DEVNULL); "
        "used = resource.getrusage(resource.RUSAGE_CHILDREN); "
        "print(used.ru_utime + used.ru_stime, used.ru_maxrss)"
    )
    command = [sys.executable, "-c", measure, sys.executable, *arguments]
    taken, kibibytes = subprocess.check_output(command, cwd=HERE, env=environment).split()
    return Usage(float(taken), 1024 * int(kibibytes))


def show(what, ours, theirs, unit):
    print(f"{what:<52} {ours * 1e3:9.1f} ms  {ours / theirs:6.2f} x {unit} ({theirs * 1e3:.1f} ms)", flush=True)
