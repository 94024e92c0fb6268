"""Writes a Talus program of random branches, loops and early exits, and what it must print.

    random_control_flow.py SEED PROGRAM EXPECTED

Each function is written in Python too, and Python's answers are the expected ones.
"""
import random
import sys
from pathlib import Path

FUNCTIONS = 12
INPUTS = (0, 1, 2, 5, 11, 30)


class FunctionWriter:
    def __init__(self, rng: random.Random) -> None:
        self.rng = rng
        self.talus: list[str] = []
        self.python: list[str] = []
        self.names = 0

    def line(self, depth: int, talus: str, python: str) -> None:
        self.talus.append("    " * depth + talus)
        self.python.append("    " * depth + python)

    def fresh(self) -> str:
        self.names += 1
        return f"v{self.names}"

    def number(self, scope: list[str]) -> str:
        left, right = self.rng.choice(scope), self.rng.choice(scope)
        return f"({left} * {self.rng.randint(1, 9)} + a[{right} % 3] + {self.rng.randint(0, 9)}) % 101"

    def condition(self, scope: list[str]) -> tuple[str, str]:
        left, right = (f"{self.rng.choice(scope)} % {self.rng.randint(2, 7)} == 0" for _ in range(2))
        return self.rng.choice([(left, left), (f"{left} && {right}", f"{left} and {right}"),
                                (f"{left} || {right}", f"{left} or {right}")])

    def leave(self, depth: int, scope: list[str], in_loop: bool) -> None:
        text = self.rng.choice([f"return {self.number(scope)}"] + ["break", "continue"] * in_loop)
        self.line(depth, text, text)

    def block(self, depth: int, scope: list[str], in_loop: bool, length: int) -> None:
        scope = list(scope)
        for _ in range(length):
            kinds = [self.assign, self.declare] + [self.branch, self.branch, self.guard, self.loop] * (depth < 4)
            self.rng.choice(kinds)(depth, scope, in_loop)

    def body(self, depth: int, scope: list[str], in_loop: bool) -> None:
        self.block(depth + 1, scope, in_loop, self.rng.randint(1, 3))
        if self.rng.random() < 0.15:
            self.leave(depth + 1, scope, in_loop)

    def assign(self, depth: int, scope: list[str], _in_loop: bool) -> None:
        text = f"{self.rng.choice(['x', 'y', 'a[x % 3]'])} = {self.number(scope)}"
        self.line(depth, text, text)

    def declare(self, depth: int, scope: list[str], _in_loop: bool) -> None:
        name, value = self.fresh(), self.number(scope)
        self.line(depth, f"{self.rng.choice(['let', 'var'])} {name} = {value}", f"{name} = {value}")
        scope.append(name)

    def branch(self, depth: int, scope: list[str], in_loop: bool) -> None:
        talus, python = self.condition(scope)
        self.line(depth, f"if {talus} {{", f"if {python}:")
        self.body(depth, scope, in_loop)
        if self.rng.random() < 0.4:
            self.line(depth, "} else {", "else:")
            self.body(depth, scope, in_loop)
        self.line(depth, "}", "")

    def guard(self, depth: int, scope: list[str], in_loop: bool) -> None:
        test = f"{self.number(scope)} > {4 * depth}"
        self.line(depth, f"guard {test} else {{", f"if not {test}:")
        self.leave(depth + 1, scope, in_loop)
        self.line(depth, "}", "")

    def loop(self, depth: int, scope: list[str], _in_loop: bool) -> None:
        name, bound = self.fresh(), f"{self.rng.choice(scope)} % 4"
        kind = self.rng.choice(["for", "while", "repeat"])
        if kind == "for":
            self.line(depth, f"for {name} in 0..<{bound} {{", f"for {name} in range({bound}):")
        else:
            self.line(depth, f"var {name} = 0", f"{name} = 0")
            always = f"{name} == 0 or " * (kind == "repeat")
            self.line(depth, f"while {name} < {bound} {{" if kind == "while" else "repeat {",
                      f"while {always}{name} < {bound}:")
            self.line(depth + 1, f"{name} += 1", f"{name} += 1")
        self.body(depth, [*scope, name], True)
        self.line(depth, f"}} while {name} < {bound}" if kind == "repeat" else "}", "")

    def function(self, name: str) -> None:
        self.line(0, f"func {name}(_ a: inout [Int], _ n: Int) -> Int {{", f"def {name}(a, n):")
        self.line(1, "var x = n", "x = n")
        self.line(1, "var y = 1", "y = 1")
        self.block(1, ["x", "y", "n"], False, self.rng.choice([3, 8, 30]))
        self.line(1, "return x + y", "return x + y")
        self.line(0, "}", "")


def main(seed: str, program: str, expected: str) -> None:
    writer = FunctionWriter(random.Random(int(seed)))
    names = [f"f{i}" for i in range(FUNCTIONS)]
    for name in names:
        writer.function(name)
    functions: dict = {}
    exec("\n".join(writer.python), functions)
    calls = [f"for n in {list(INPUTS)} {{ var a = [1, 2, 3]; let r = {name}(&a, n); print(r, a) }}" for name in names]
    Path(program).write_text("\n".join(writer.talus + calls) + "\n")
    lines = []
    for name in names:
        for n in INPUTS:
            array = [1, 2, 3]
            lines.append(f"{functions[name](array, n)} {array}\n")
    Path(expected).write_text("".join(lines))


if __name__ == "__main__":
    main(*sys.argv[1:])
