#!/usr/bin/env python3
"""Times calls of pullbacks against gradients, and layers of hand-written rules against their function, on one core."""
import functools
import os
import shutil
import statistics
from pathlib import Path

from timing import BENCH, benchmark, interleaved_medians, report, run, run_clean

LAYER = """
func body{k}(_ x: Double) -> Double {{ sin(layer{inner}(x)) + x }}
func layer{k}(_ x: Double) -> Double {{ body{k}(x) }}
@derivative(of: layer{k})
func rule{k}(_ x: Double) -> (value: Double, {closure}: (Double) -> Double) {{ {operator}(at: x, of: body{k}) }}
"""
MAIN = """
func total(_ f: (Double) -> Double) -> Double {{
    var x = now()
    for _ in 0..<100 {{ x = 0.5 + 0.01 * cos(f(x)) }}
    return x
}}
let (plain, derived) = medianSeconds({{ total(layer{k}) }}, {{ total {{ {derivative}(at: $0, of: layer{k}) }} }})
print("layers", plain, derived)
"""


def ratios(program: str, repeats: int) -> dict[str, float]:
    """The program prints a name and two times on each line. Gives the median of the second ÷ the first."""
    found: dict[str, list[float]] = {}
    for _ in range(repeats):
        for name, first, second in map(str.split, run([f"./{program}"]).output.splitlines()):
            found.setdefault(name, []).append(float(second) / float(first))
    return {name: statistics.median(values) for name, values in found.items()}


def seconds_to_build(talus: Path, closure: str, derivative: str, count: int) -> float:
    operator = "valueWith" + closure.title()
    layers = (LAYER.format(k=k, inner=k - 1, closure=closure, operator=operator) for k in range(1, count + 1))
    Path("Layers.talus").write_text("import Timing\nfunc layer0(_ x: Double) -> Double { x * x }\n"
                                    + "".join(layers) + MAIN.format(k=count, derivative=derivative))
    return run_clean(talus, "build", "Layers.talus", "-o", f"layers{count}").seconds


def main() -> None:
    with benchmark(__doc__, repeats=3) as (talus, repeats):
        shutil.copy(BENCH / "pullbacks" / "Calls.talus", ".")
        shutil.copy(BENCH / "higher_orders" / "Timing.talus", ".")
        os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})
        run([talus, "build", "Calls.talus", "-o", "calls"])
        for name, ratio in ratios("calls", repeats).items():
            report(f"{name}: a call of the pullback ÷ the gradient", ratio, "×", "at most 1")
        for closure, derivative in ("pullback", "gradient"), ("differential", "derivative"):
            build = functools.partial(seconds_to_build, talus, closure, derivative)
            few, many = interleaved_medians(repeats, functools.partial(build, 20), functools.partial(build, 40))
            report(f"20 layers of {closure}s: {derivative} ÷ function", ratios("layers20", repeats)["layers"], "×",
                   "at most 5")
            report(f"40 layers of {closure}s ÷ 20, to compile", many / few, "×", "at most 2")


if __name__ == "__main__":
    main()
