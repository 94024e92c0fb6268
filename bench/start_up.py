#!/usr/bin/env python3
"""`talus run` of a small program with an empty cache, beside clang++ -O2 on a hello world with <iostream>, and beside
the compiler that TALUS_BASELINE names, if it is set."""
from functools import partial
from pathlib import Path

from timing import baseline, benchmark, hello_world, interleaved_medians, report, run, run_clean

SOURCES = {
    "Spring.talus": """public struct Spring: Differentiable {
    public var stiffness: Double
    public var restLength: Double
}

@differentiable(reverse)
public func energy(_ spring: Spring, at points: [Double]) -> Double {
    var total = 0.0
    for i in 1..<points.count {
        let stretch = points[i] - points[i - 1] - spring.restLength
        total += 0.5 * spring.stiffness * stretch * stretch
    }
    return total
}
""",
    "Main.talus": """import Spring
let spring = Spring(stiffness: 2, restLength: 1)
print(gradient(at: [0, 1.5, 2]) { energy(spring, at: $0) })
""",
}


def cold_run(talus: Path) -> float:
    return run_clean(talus, "run", "Main.talus").seconds


def main() -> None:
    earlier = baseline()
    with benchmark(__doc__, repeats=9) as (talus, repeats):
        for name, text in SOURCES.items():
            Path(name).write_text(text)
        assert run([talus, "run", "Main.talus"]).output == "[-1.0, 2.0, -1.0]\n"
        cold, warm, clang = interleaved_medians(
            repeats, partial(cold_run, talus), lambda: run([talus, "run", "Main.talus"]).seconds, hello_world)
        report("clang++ -O2, hello world", clang, "s")
        report("talus run, empty cache", cold, "s")
        report("talus run, cached", warm, "s")
        report("empty cache / clang++", cold / clang, "x", "goal: at most 1")
        if earlier:
            ours, theirs = interleaved_medians(repeats, partial(cold_run, talus), partial(cold_run, earlier))
            report("the baseline, empty cache", theirs, "s")
            report("empty cache / the baseline's", ours / theirs, "x", "goal: at most 1.1")


if __name__ == "__main__":
    main()
