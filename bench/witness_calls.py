#!/usr/bin/env python3
"""The cost of one call of a small function's derivative: direct, through a devirtualized witness, and resilient."""
import functools
from pathlib import Path

from timing import benchmark, interleaved_medians, report, run

# `direct` is the JVP of `step` written by hand, and is called as any function of another module is.
LIBRARY = """@differentiable(reverse)
public func step(_ x: Double) -> Double { x * x }

public func direct(_ x: Double, _ dx: Double) -> (Double, Double) { (x * x, dx * x + x * dx) }
"""
CLIENT = """import Library
let calls = 100_000_000
var total = 0
let start = now()
for i in 0..<calls { if CALL > 5 { total += 1 } }
print((now() - start) / Double(calls) * 1e9, total)
"""
DERIVATIVE = "derivative(at: Double(i), of: step)"
VARIANTS: dict[str, tuple[str, list[str]]] = {
    "direct": ("direct(Double(i), 1).1", []),
    "devirtualized": (DERIVATIVE, []),
    "resilient": (DERIVATIVE, ["--resilient"]),
}


def nanoseconds(program: str) -> float:
    time, total = run([f"./{program}"]).output.split()
    assert total == "99999997"
    return float(time)


def main() -> None:
    with benchmark(__doc__, repeats=9) as (talus, repeats):
        Path("Library.talus").write_text(LIBRARY)
        for name, (call, flags) in VARIANTS.items():
            Path("Main.talus").write_text(CLIENT.replace("CALL", call))
            run([talus, "build", "Main.talus", "-o", name, *flags])
        measures = [functools.partial(nanoseconds, name) for name in VARIANTS]
        times = interleaved_medians(repeats, *measures)
        for name, time in zip(VARIANTS, times):
            report(name, time, "ns", f"{time / times[0]:.2f} x direct")


if __name__ == "__main__":
    main()
