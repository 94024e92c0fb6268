#!/usr/bin/env python3
"""Builds one long function with its derivatives, beside clang -O3 on the function alone."""
from timing import benchmark, interleaved_medians, report, run, run_clean
from workloads import CLANG, Workload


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
        report("talus / clang", long_time / clang, "x", "goal: at most 2")
        report("30,000 / 3,000 statements", long_time / short_time, "x", "goal: at most 15")
        report("peak memory", max(peaks) / 2**30, "GiB", "goal: under 2")


if __name__ == "__main__":
    main()
