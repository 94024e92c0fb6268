#!/usr/bin/env python3
"""Times the gradients of the programs in fields/ on one core: against Enzyme's, if its plugin for lld is given in
ENZYME_PLUGIN, and else against the function alone in C++."""
import math
import os
import statistics
import sys
from pathlib import Path
from typing import NamedTuple

from timing import BENCH, benchmark, report, run

PROGRAMS = BENCH / "fields"
SETS = ("First", "Second", "Third")
#: Enzyme does best on scalar code, which the link then vectorizes.
BEFORE_ENZYME = ("-DWITH_ENZYME", "-fno-vectorize", "-fno-slp-vectorize", "-fno-unroll-loops", "-flto")


class Result(NamedTuple):
    function_time: float
    gradient_time: float
    value: float
    derivative: float


def build_peers(name: str, plugin: str | None) -> list[Path]:
    """The C++ program, with and without -ffast-math."""
    enzyme = [*BEFORE_ENZYME, "-fuse-ld=lld-19", f"-Wl,--load-pass-plugin={plugin}"] if plugin else []
    peers = [Path(f"{name}{mode}").resolve() for mode in ("-fno-math-errno", "-ffast-math")]
    for peer in peers:
        mode = peer.name.removeprefix(name)
        run(["clang++-19", "-O3", "-march=native", mode, *enzyme, PROGRAMS / f"{name}.cpp", "-o", peer])
    return peers


def results_of(programs: list[Path]) -> dict[str, list[Result]]:
    results: dict[str, list[Result]] = {}
    for program in programs:
        for name, *numbers in map(str.split, run([program]).output.splitlines()):
            results.setdefault(name, []).append(Result(*map(float, numbers[:4])))
    return results


def compare(talus: Path, name: str, repeats: int, plugin: str | None) -> None:
    run([talus, "build", PROGRAMS / f"{name}.talus", "-o", name])
    programs = [Path(name).resolve(), *build_peers(name, plugin)]
    ratios = []
    for program, results in results_of(programs * repeats).items():
        ours = results[::len(programs)]
        theirs = [result for i, result in enumerate(results) if i % len(programs)]
        if not (math.isclose(ours[0].value, theirs[0].value, rel_tol=1e-9)
                and math.isclose(ours[0].derivative, theirs[0].derivative, rel_tol=1e-8 if plugin else 1e-3)):
            sys.exit(f"{program}: Talus gives {ours[0]}, and C++ {theirs[0]}")
        gradient = min(result.gradient_time for result in ours)
        peer = min(result.gradient_time if plugin else result.function_time for result in theirs)
        ratios.append(peer / gradient)
        report(f"{program}: {'Enzyme' if plugin else 'C++ function'} ÷ gradient ({gradient:.3g} ms)", ratios[-1], "×")
    report(f"{name}: geometric mean", statistics.geometric_mean(ratios), "×", "at least 2.5" if plugin else "")


def main() -> None:
    with benchmark(__doc__, repeats=3) as (talus, repeats):
        os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})
        for name in SETS:
            compare(talus, name, repeats, os.environ.get("ENZYME_PLUGIN"))


if __name__ == "__main__":
    main()
