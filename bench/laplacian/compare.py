#!/usr/bin/env python3
"""Time examples/laplacian beside the same four methods in JAX and folx, on one core, and print a table.

--python names a Python that has conda-forge's folx and 'jax<0.9.2'. The two sides take turns, and each keeps its best
median, so that a passing load on the machine favours neither.
"""
import argparse
import json
import math
import os
import statistics
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

HERE = Path(__file__).resolve().parent
ROOT = HERE.parent.parent
POINTS = 512
NUMPY_TYPES = {"double": "float64", "float": "float32"}
TOLERANCES = {"double": 1e-9, "float": 1e-3}


@dataclass(order=True)
class Timing:
    milliseconds: float
    total: float


def lines_of(*command: object) -> list[str]:
    words = [str(word) for word in command]
    return subprocess.run(words, check=True, stdout=subprocess.PIPE, text=True).stdout.splitlines()


def time_talus(program: Path, size: int, precision: str, seconds: float) -> dict[str, Timing]:
    rows = [line.split() for line in lines_of(program, size, precision, POINTS, seconds) if " ms " in line]
    return {row[0]: Timing(float(row[1]), float(row[-1])) for row in rows}


def time_jax(python: Path, size: int, precision: str, seconds: float) -> dict[str, Timing]:
    lines = lines_of(python, HERE / "laplacian_jax.py", "-d", size, "--points", POINTS,
                     "--type", NUMPY_TYPES[precision], "--seconds", seconds)
    return {row["method"]: Timing(row["ms"], row["sum"]) for row in map(json.loads, lines)}


def compare(program: Path, size: int, precision: str, options: argparse.Namespace) -> list[float]:
    """Prints a row for each method, and gives their ratios."""
    turns = [(time_talus(program, size, precision, options.seconds),
              time_jax(options.python, size, precision, options.seconds)) for _ in range(options.rounds)]
    ratios = []
    for method in turns[0][0]:
        talus, jax = (min(turn[side][method] for turn in turns) for side in (0, 1))
        if not math.isclose(talus.total, jax.total, rel_tol=TOLERANCES[precision]):
            sys.exit(f"{method} at d {size} in {precision}: Talus sums to {talus.total}, and JAX to {jax.total}")
        ratios.append(jax.milliseconds / talus.milliseconds)
        print(f"| {size} | {precision} | {method} | {talus.milliseconds:.3f} | {jax.milliseconds:.3f} "
              f"| {ratios[-1]:.2f} |", flush=True)
    return ratios


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--talus", type=Path, default=ROOT / "build/bin/talus")
    parser.add_argument("--python", type=Path, default=sys.executable)
    parser.add_argument("--sizes", type=int, nargs="+", default=[16, 27, 64])
    parser.add_argument("--seconds", type=float, default=0.3, help="for each method in each turn")
    parser.add_argument("--rounds", type=int, default=3)
    options = parser.parse_args()

    with tempfile.TemporaryDirectory() as folder:
        program = Path(folder) / "laplacian"
        lines_of(options.talus, "build", ROOT / "examples/laplacian/Main.talus", "-o", program)
        os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})
        print("| d | type | method | Talus, ms | JAX, ms | JAX ÷ Talus |\n|---|---|---|---|---|---|")
        ratios = {size: [ratio for precision in NUMPY_TYPES for ratio in compare(program, size, precision, options)]
                  for size in options.sizes}
    print()
    for name, is_whole in (("multiples of 16", True), ("other sizes", False)):
        if group := [ratio for size in ratios if (size % 16 == 0) == is_whole for ratio in ratios[size]]:
            print(f"At {name}: geometric mean {statistics.geometric_mean(group):.2f}, least {min(group):.2f}")


if __name__ == "__main__":
    main()
