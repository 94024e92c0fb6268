#!/usr/bin/env python3
"""Builds one long function with its derivatives, beside clang -O3 on the function alone."""
from pathlib import Path

from timing import benchmark, interleaved_medians, report, run, run_clean
from workloads import CLANG, Workload

TIMED = """
var sum = 0.0
let start = now()
for i in 0..<5000 { sum += gradient(at: 0.7 + 1e-9 * Double(i), of: long) }
print(now() - start, sum)
"""


def slowdown(talus: Path, workload: Workload) -> float:
    """The run time of the gradient, over what it is if LLVM optimizes every piece."""
    Path("Timed.talus").write_text(workload.main.read_text() + TIMED)
    run_clean(talus, "build", "Timed.talus", "-o", "usual")
    run([talus, "clean"])
    no_limit = "TALUS_LLVM_OPTIONS=-talus-optimized-pieces=1000000000"
    run(["env", no_limit, talus, "build", "Timed.talus", "-o", "optimized"])
    usual, optimized = interleaved_medians(5, lambda: float(run(["./usual"]).output.split()[-2]),
                                           lambda: float(run(["./optimized"]).output.split()[-2]))
    return usual / optimized


def main() -> None:
    with benchmark(__doc__, repeats=1) as (talus, repeats):
        short, long = Workload("long-function", 3_000), Workload("long-function", 30_000)
        peaks = []

        def build(workload: Workload) -> float:
            done = run_clean(talus, "build", workload.main, "-o", "app")
            workload.check("./app")
            peaks.append(done.peak_bytes)
            return done.seconds

        short_time, long_time, clang = interleaved_medians(
            repeats, lambda: build(short), lambda: build(long),
            lambda: run([*CLANG, long.main.with_suffix(".c"), "-lm", "-o", "plain"]).seconds)
        long.check("./plain")
        report("clang -O3, 30,000 statements, no derivatives", clang, "s")
        report("talus, 3,000 statements", short_time, "s")
        report("talus, 30,000 statements", long_time, "s")
        report("talus / clang", long_time / clang, "x", "goal: at most 0.25")
        report("30,000 / 3,000 statements", long_time / short_time, "x", "goal: at most 15")
        report("peak memory", max(peaks) / 2**30, "GiB", "goal: under 1")
        report("run time of 3,000 statements / fully optimized", slowdown(talus, short), "x", "goal: at most 2")


if __name__ == "__main__":
    main()
