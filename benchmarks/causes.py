"""How often a mismatch names the faulty line: `python benchmarks/causes.py [SEED]`.

All mutants of the examples are shuffled, and the first 30 that give a wrong value and no finding are counted. A hit is
one whose mutated line is among the first three lines that the default output names.
"""

import random
import re
import sys
import tempfile
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parent.parent / "tests"))

from test_mutated_examples import SMALLER, guarded_case, run

COUNTED = 30


def measure(seed, folder):
    cases = {name: guarded_case(name, folder / name) for name in SMALLER}
    pool = [(name, number) for name, (_, mutants) in cases.items() for number in range(1, len(mutants) + 1)]
    random.Random(seed).shuffle(pool)
    hits = []
    for name, number in pool:
        case, mutants = cases[name]
        outcome, _ = run(case, number, precision=False)
        if outcome.status != "failed" or outcome.findings:
            continue
        outcome, _ = run(case, number)
        kind, line = mutants[number - 1]
        named = [int(found) for found in dict.fromkeys(re.findall(r"\.(?:cpp|asc):(\d+)", str(outcome)))]
        hits.append(line in named[:3])
        print(
            f"{'hit ' if hits[-1] else 'miss'} {name} #{number}, {kind} at line {line}: names {named[:3]}", flush=True
        )
        if not hits[-1]:
            print(outcome.details[outcome.details.find("diagnosis") :], file=sys.stderr)
        if len(hits) == COUNTED:
            break
    print(f"{sum(hits)} of {len(hits)}")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        measure(int(sys.argv[1]) if sys.argv[1:] else 22, Path(scratch))
