"""The CPU time to compile a small kernel after an edit, in CCE C and in Ascend C, the compiler's own time included.

python benchmarks/recompiling.py
"""

import os
import statistics
import tempfile
from pathlib import Path

import davsim

EXAMPLES = Path(__file__).parent.parent / "examples"
KERNELS = {"CCE C": EXAMPLES / "add/add.cpp", "Ascend C": EXAMPLES / "ascendc_add/add.cpp"}
EDITS = 7


def cpu_seconds():
    return sum(os.times()[:4])


def seconds_per_edit(original, folder):
    """The median. The first build, which precompiles the headers, is left out."""
    path, times = folder / original.name, []
    for edit in range(EDITS + 1):
        path.write_text(f"{original.read_text()}\nconstexpr int EDIT = {edit};\n")
        start = cpu_seconds()
        davsim.compile(path)
        times.append(cpu_seconds() - start)
    return statistics.median(times[1:])


def main():
    with tempfile.TemporaryDirectory() as folder:
        os.environ["DAVSIM_CACHE_DIR"] = str(Path(folder, "cache"))
        times = {language: seconds_per_edit(path, Path(folder)) for language, path in KERNELS.items()}
    for language, seconds in times.items():
        print(f"{language:<10} {seconds:5.2f} s  {seconds / times['CCE C']:4.1f} x")


if __name__ == "__main__":
    main()
