#!/usr/bin/env python3
"""Builds and rebuilds 100 modules with their derivatives, beside clang -O3 on the functions alone, on two cores."""
import itertools
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from timing import baseline, benchmark, interleaved_medians, report, run, run_clean
from workloads import CLANG, Workload

EDITS = itertools.count(2)


def build_with_clang(project: Workload) -> float:
    start = time.perf_counter()
    with ThreadPoolExecutor(2) as pool:
        list(pool.map(lambda source: run([*CLANG, "-c", source, "-o", source.with_suffix(".o")]),
                      project.folder.glob("*.c")))
    run([*CLANG, *project.folder.glob("*.o"), "-lm", "-o", "plain"])
    return time.perf_counter() - start


def rebuild(talus: Path, project: Workload, expected: list[str]) -> float:
    done = run([talus, "build", project.main, "-o", "app", "-j2", "--verbose"])
    compiled = [line.split()[1] for line in done.output.splitlines() if line.startswith("compiled")]
    assert compiled == expected, f"compiled {compiled}, not {expected}"
    return done.seconds


def rebuild_after_edit(talus: Path, project: Workload) -> float:
    leaf = project.folder / "M99.talus"
    original = leaf.read_text()
    leaf.write_text(original.replace("var total = 0.0", f"var total = 0.0\n    total += {next(EDITS)} * x", 1))
    seconds = rebuild(talus, project, ["M99"])
    leaf.write_text(original)
    return seconds


def main() -> None:
    earlier = baseline()
    with benchmark(__doc__, repeats=3) as (talus, repeats):
        project = Workload("project", 100)

        def build(jobs: str) -> float:
            seconds = run_clean(talus, "build", project.main, "-o", "app", jobs).seconds
            project.check("./app")
            return seconds

        clang, serial, clean, unchanged, edited = interleaved_medians(
            repeats, lambda: build_with_clang(project), lambda: build("-j1"), lambda: build("-j2"),
            lambda: rebuild(talus, project, []), lambda: rebuild_after_edit(talus, project))
        project.check("./plain")
        report("clang -O3, two jobs, no derivatives", clang, "s")
        report("talus -j2, clean", clean, "s")
        report("clean / clang", clean / clang, "x", "goal: at most 2")
        report("-j1 / -j2", serial / clean, "x", "goal: at least 1.7")
        report("edit of a leaf's body / clean", 100 * edited / clean, "%")
        report("no change / clean", 100 * unchanged / clean, "%")
        if earlier:
            theirs = run_clean(earlier, "build", project.main, "-o", "app", "-j2").seconds
            report("clean / the baseline's", clean / theirs, "x")
            report("edit / the baseline's clean build", 100 * edited / theirs, "%", "goal: at most 1.5")


if __name__ == "__main__":
    main()
