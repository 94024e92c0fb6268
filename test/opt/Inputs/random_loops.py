"""Checks that random programs of loops over arrays print the same at -O as interpreted at -O0.

    random_loops.py TALUS FOLDER FIRST_SEED COUNT
"""
import math
import random
import re
import subprocess
import sys
from pathlib import Path

FUNCTIONS = 4
PRELUDE = """\
func bump(_ a: inout [Double], _ by: Double) { for i in a.indices { a[i] = a[i] * 0.5 + by } }
func shifted(_ a: [Double]) -> [Double] {
    var out = Array(repeating: 0.0, count: a.count)
    for i in 0..<a.count { out[i] = a[(i + 1) % a.count] }
    return out
}
func twice(_ f: (Double) -> Double, _ x: Double) -> Double { f(f(x)) }
"""
OPENING = """\
    let n = x.count
    var a = x, b = x.map { cos($0) }, c = Array(repeating: 0.25, count: n)
    var m = (0..<n).map { i in x / Double(i + 1) }
    var flat = Array(repeating: 0.5, count: n * n)
    var v = [x[0], 0.5, -x[0]]
    var s = x[0], t = 0.5, k = 0
"""
CLOSING = "    return s + t + a.sum() + b[0] + dot(c, x) + m[n - 1].sum() + flat.sum() + v[0] * v[1] + v[2] + Double(k)"


class Writer:
    """`indices` are subscripts that are valid for n elements, and `small` those valid for 3."""

    def __init__(self, seed: int) -> None:
        self.random = random.Random(seed)
        self.pick = self.random.choice
        self.names = 0

    def fresh(self) -> str:
        self.names += 1
        return f"i{self.names}"

    def place(self, indices: list[str], small: list[str]) -> str:
        def index() -> str:
            return self.pick(indices[-3:])
        return self.pick([self.pick("st"), f"{self.pick('abc')}[{index()}]", f"{self.pick('abc')}[{index()}]",
                          f"m[{index()}][{index()}]", f"flat[({index()}) * n + ({index()})]", f"v[{self.pick(small)}]"])

    def scalar(self, indices: list[str], small: list[str], depth: int = 2) -> str:
        if depth == 0 or self.random.random() < 0.25:
            return self.pick([self.place(indices, small)] * 5 + ["0.75", "Double(k % 3)"])
        left, right = (self.scalar(indices, small, depth - 1) for _ in range(2))
        return self.pick([f"({left} + {right}) * 0.5", f"({left} - 0.3 * {right})", f"sin({left} * {right})",
                          f"({left} > 0.3123 ? {right} : 0.1)"])

    def array(self, depth: int = 2) -> str:
        if depth == 0:
            return self.pick(["a", "b", "c", "x", "m[0]"])
        left, right = self.array(depth - 1), self.array(self.random.randrange(depth))
        return self.pick([f"({left} + {right}) * 0.5", f"sin({left} * s)", f"({left}).map {{ $0 * 0.5 + t }}",
                          f"shifted({left})", "flat[(n * n - n)..<(n * n)]", f"Array(({left}).reversed())",
                          f"({left} - {right} * 0.25)"])

    def loop(self, indices: list[str], small: list[str], depth: int) -> list[str]:
        i = self.fresh()
        header, inner, inner_small, footer = self.pick([
            (f"for {i} in 0..<n {{", [f"n - 1 - {i}", i, i], [], ""),
            (f"for {i} in 0..<n {{", [i, i], [], ""),
            (f"for {i} in 1..<n {{", [f"{i} - 1", i], [], ""),
            (f"for {i} in ({self.pick(indices)})..<n {{", [i, i], [], ""),
            (f"for {i} in (0..<n).reversed() {{", [i, i], [], ""),
            (f"for {i} in 0..<(n / 2) {{", [f"2 * {i}", f"2 * {i} + 1"], [], ""),
            (f"for {i} in 0..<3 {{", [], [i, i, f"2 - {i}"], ""),
            (f"for {i} in 0..<n {{", [i], [], f"if a[{i}] > 0.6123 {{ break }}"),
            (f"var {i} = 0; while {i} < n {{", [i, i], [], f"{i} += 1"),
            (f"var {i} = n - 1; while {i} >= 0 {{", [i, i], [], f"{i} -= 1"),
        ])
        return [header, *self.block(indices + inner, inner_small or small, depth - 1), footer, "}"]

    def statement(self, indices: list[str], small: list[str], depth: int) -> list[str]:
        def scalar() -> str:
            return self.scalar(indices, small)
        if depth > 0 and self.random.random() < 0.25 * depth:
            return self.loop(indices, small, depth)
        if self.random.random() < 0.7:
            return [f"{self.place(indices, small)} {self.pick(['=', '+= 0.1 *'])} {scalar()}"]
        i, target = self.fresh(), self.pick("abc")
        return self.pick([
            [f"{target} = {self.array()}"],
            [f"s = sin(0.02 * ({self.array()}).sum())"],
            [f"bump(&{target}, t)"],
            [f"var {i} = x; for j in {self.pick('01')}..<n {{ {i}[j] = x[j] * a[n - 1 - j] }}; {target} = {i}"],
            [f"for {i} in 0..<n {{ var sum = x[{i}]; for j in 0..<n {{ sum = sum * 0.5 + m[{i}][j] * x[j] }}",
             f"{target}[{i}] = sin(sum + 0.5 * {target}[0]) }}"],
            [f"k += {self.pick(['1', '2', 'n'])}"],
            ["v = v.map { sin($0 + s) }"],
            [f"let {i} = a; a = b; b = {i}"],
            [f"var {i}: [Double] = []; for j in 0..<n {{ {i}.append(sin(a[j] + t)) }}; {target} = {i}"],
            [f"var {i} = Array(repeating: s, count: n); {i}[{self.pick(indices)}] += t; t = sin(0.02 * dot({i}, b))"],
            [f"let {i}: (Double) -> Double = s > 0.2123 ? {{ sin($0) * t }} : {{ $0 * 0.5 + a[0] }}",
             f"t = sin(twice({i}, s))"],
            [f"if {scalar()} > 0.3123 {{", *self.block(indices, small, 0), "}"],
        ])

    def block(self, indices: list[str], small: list[str], depth: int) -> list[str]:
        count = self.random.randint(1, 2) + depth // 2
        return [line for _ in range(count) for line in self.statement(indices, small, depth)]

    def program(self) -> str:
        lines = [PRELUDE]
        for number in range(FUNCTIONS):
            body = self.block(["0", "n - 1"], ["0", "1", "2"], 3)
            lines += [f"func f{number}(_ x: [Double]) -> Double {{", OPENING, *body, CLOSING, "}"]
        lines.append("for size in [1, 2, 9] {\n    let x = (0..<size).map { sin(Double($0) + 0.4) }")
        lines += [f"    print(f{number}(x), gradient(at: x, of: f{number}))" for number in range(FUNCTIONS)]
        return "\n".join([*lines, "}", ""])


def numbers(talus: str, source: Path, flags: list[str]) -> list[float]:
    run = subprocess.run([talus, "run", *flags, str(source)], capture_output=True, text=True, timeout=120)
    if run.returncode != 0:
        sys.exit(f"{source} {' '.join(flags)}: {run.stderr[:2000]}")
    return [float(word) for word in re.findall(r"[^\s,\[\]]+", run.stdout)]


def main() -> None:
    talus, folder, first, count = sys.argv[1], Path(sys.argv[2]), int(sys.argv[3]), int(sys.argv[4])
    folder.mkdir(parents=True, exist_ok=True)
    for seed in range(first, first + count):
        source = folder / f"Seed{seed}.talus"
        source.write_text(Writer(seed).program())
        wanted, got = numbers(talus, source, ["-O0", "--interpret"]), numbers(talus, source, ["-O"])
        agree = len(got) == len(wanted) > 0 and all(
            math.isclose(left, right, rel_tol=1e-6, abs_tol=1e-8) for left, right in zip(got, wanted))
        if not agree:
            sys.exit(f"{source}: -O and the interpreter disagree")


if __name__ == "__main__":
    main()
