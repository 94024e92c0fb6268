"""Prints a long or deep program of the kind that the first argument names."""
import sys
from collections.abc import Callable

KINDS: dict[str, Callable[[int], str]] = {
    "sum": lambda n: "let x = 1.0\nprint(" + " + ".join(["x * 2 - 1"] * n) + ")",
    "branches": lambda n: "let x = 1\n" + " else ".join(f"if x == {i} {{ print({i}) }}" for i in range(n)),
    "closure": lambda n: "print(gradient(at: 1) { x in\nvar y = x\n" + "y = y * 2 - sin(x) / 3\n" * n + "return y })",
    "calls": lambda n: "print(1.0" + ".rounded()" * n + ")",
    "aliases": lambda n: "".join(f"typealias A{i} = A{i + 1}\n" for i in range(n)) + f"typealias A{n} = Int",
}

print(KINDS[sys.argv[1]](int(sys.argv[2])))
