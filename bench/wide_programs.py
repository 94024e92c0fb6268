#!/usr/bin/env python3
"""Builds programs with wide types and wide functions, beside clang++ -O2 on a hello world; and -O0 beside -O."""
import functools
import subprocess
import time
from collections.abc import Callable
from pathlib import Path

from timing import BENCH, benchmark, hello_world, interleaved_medians, report, run_clean


def lines(count: int, line: Callable[[int], str]) -> str:
    return "".join(line(i) + "\n" for i in range(count))


def wide_struct(width: int) -> str:
    return f"""struct P: Differentiable {{
{lines(width, lambda i: f"var a{i} = {i}.5")}}}
func f(_ p: P) -> Double {{
var t = 0.0
{lines(width, lambda i: f"t += p.a{i} * p.a{(i + 1) % width}")}return t
}}
var p = P()
for _ in 0..<CommandLine.arguments.count {{ p.move(by: gradient(at: p, of: f).scaled(by: -0.01)) }}
print(p.a0)
"""


def wide_enum(width: int) -> str:
    return f"""enum E: Differentiable {{
{lines(width, lambda i: f"case c{i}(Double, Double)")}}}
func value(_ e: E) -> Double {{ switch e {{
{lines(width, lambda i: f"case .c{i}(let a, let b): return a * b + {i}")}}} }}
func make(_ k: Int, _ x: Double) -> E {{ switch k {{
{lines(width - 1, lambda i: f"case {i}: return .c{i}(x, x)")}default: return .c{width - 1}(x, x)
}} }}
print(gradient(at: 2.0) {{ x in (0..<(CommandLine.arguments.count * {width})).map {{ make($0, x) }}.map(value).sum() }})
"""


def recursion(width: int) -> str:
    """Each subset of its parameters varies in some call."""
    names = [f"a{i}" for i in range(width)]
    rest = ", ".join(names[1:])
    return f"""func f(_ d: Int, {", ".join(f"_ {name}: Double" for name in names)}) -> Double {{
if d == 0 {{ return {" * ".join(names)} }}
return f(d - 1, {rest}, a0) + f(d - 1, 1.5, {rest})
}}
print(gradient(at: 1.0) {{ x in f(CommandLine.arguments.count{", x" * width}) }})
"""


def seconds_to_build(talus: Path, text: str) -> float:
    Path("Main.talus").write_text(text)
    return run_clean(talus, "build", "Main.talus").seconds


def seconds_to_refuse(talus: Path, depth: int) -> float:
    """A struct of 2^depth numbers."""
    structs = lines(depth, lambda i: f"struct A{i + 1}: Differentiable {{ var l = A{i}(); var r = A{i}() }}")
    path = ".l" * depth
    use = f"print(gradient(at: A{depth}()) {{ $0{path} }}{path})"
    Path("Main.talus").write_text(structs.replace("A0()", "1.0") + use)
    start = time.perf_counter()
    assert "holds more than" in subprocess.run([talus, "build", "Main.talus"], capture_output=True, text=True).stderr
    return time.perf_counter() - start


def main() -> None:
    with benchmark(__doc__, repeats=5) as (talus, repeats):
        cases = {f"{write.__name__} of {width}": [functools.partial(seconds_to_build, talus, write(size))
                                                  for size in (width, 10 * width)]
                 for write, width in ((wide_struct, 400), (wide_enum, 100), (recursion, 12))}
        cases["refusing 24 nested structs"] = [functools.partial(seconds_to_refuse, talus, depth) for depth in (24, 28)]
        for name, builds in cases.items():
            narrow, wide, clang = interleaved_medians(repeats, *builds, hello_world)
            report(f"{name} / clang++", narrow / clang, "x", "goal: at most 4")
            report("  at ten times the width", wide / narrow, "x", "goal: at most 15")
        source = BENCH / "fields/Second.talus"
        quick, optimized = interleaved_medians(repeats, lambda: run_clean(talus, "build", source, "-O0").seconds,
                                               lambda: run_clean(talus, "build", source).seconds)
        report("five simulations, -O / -O0", optimized / quick, "x")


if __name__ == "__main__":
    main()
