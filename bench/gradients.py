#!/usr/bin/env python3
"""Times the gradients in gradients/: against the function alone in C++, with checkpoints, and on two threads."""
import math
import os
import re
import statistics
import sys
from pathlib import Path

from timing import BENCH, benchmark, interleaved_medians, report, run

PROGRAMS = BENCH / "gradients"
NAMES = ("Diffusion", "HiddenMarkov", "NBody", "OptionPrice", "Tridiagonal",
         "Convolution", "Factorization", "Garch", "SurfaceArea", "TimeWarping")


def build(talus: Path, name: str) -> Path:
    run([talus, "build", PROGRAMS / f"{name}.talus", "-o", name])
    return Path(name).resolve()


def numbers(program: Path) -> list[float]:
    return [float(word) for word in run([program]).output.split()]


def against_cpp(talus: Path, name: str, repeats: int, goal: str = "") -> float:
    ours, theirs = build(talus, name), Path(f"{name}-cpp").resolve()
    run(["clang++-19", "-O3", "-march=native", PROGRAMS / f"{name}.cpp", "-o", theirs])
    if not math.isclose(numbers(ours)[1], numbers(theirs)[1], rel_tol=1e-9):
        sys.exit(f"{name}: Talus and C++ compute different functions")
    gradient, function = interleaved_medians(repeats, lambda: numbers(ours)[0], lambda: numbers(theirs)[0])
    report(f"{name}: gradient ÷ function in C++ ({function * 1e3:.3g} ms)", gradient / function, "×", goal)
    return gradient / function


def on_threads(program: Path, count: int) -> float:
    os.environ["TALUS_THREADS"] = str(count)
    return numbers(program)[0]


def main() -> None:
    with benchmark(__doc__, repeats=3) as (talus, repeats):
        threads = build(talus, "Threads")
        one, two = interleaved_medians(repeats, lambda: on_threads(threads, 1), lambda: on_threads(threads, 2))
        report("parallelSum: gradient on one thread ÷ on two", one / two, "×", "at least 1.7")

        os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})
        against_cpp(talus, "LogSumExp", repeats, "at most 2")
        assembly = run([talus, "compile", BENCH / "gradbench/evals/Lse.talus", "--emit=asm"]).output
        gradient = assembly[assembly.index('softMaximumGradient(_:)":'):]
        report("LogSumExp: vector instructions in the gradient", len(re.findall(r"\bv\w+pd\b.*%[yz]mm", gradient)), "")

        mean = statistics.geometric_mean(against_cpp(talus, name, repeats) for name in NAMES)
        report("geometric mean of those ten", mean, "×", "at most 2.5")

        loop, slope, peak = numbers(build(talus, "Checkpoint"))
        report("checkpoints over 10⁷ steps: gradient ÷ loop", slope / loop, "×", "at most 6")
        report("checkpoints over 10⁷ steps: memory held", peak / 2**20, "MiB", "under 10")


if __name__ == "__main__":
    main()
