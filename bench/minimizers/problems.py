"""Least-squares problems as formulas that both Python and Talus can read."""
import math
import re
from pathlib import Path
from typing import NamedTuple


class Problem(NamedTuple):
    name: str
    #: Each is an expression in the parameters `b` and in one row of the table, `x`.
    formulas: list[str]
    table: list[list[float]]
    start: list[float]
    #: The parameters that NIST certifies.
    certified: list[float] = []
    bounds: list[tuple[float, float]] = []


def with_pow(formula: str) -> str:
    """Rewrites Fortran's `a**b`, where each side is a name, a number or in brackets."""
    while "**" in formula:
        left, right = formula.split("**", 1)
        base = operand_length(left[::-1], ")", "(")
        exponent = operand_length(right, "(", ")")
        formula = f"{left[:-base]}pow({left[-base:]},{right[:exponent]}){right[exponent:]}"
    return formula


def operand_length(text: str, opening: str, closing: str) -> int:
    if text[0] != opening:
        return len(re.split(r"[^\w.]", text)[0])
    return next(end for end in range(1, len(text) + 1) if text.count(opening, 0, end) == text.count(closing, 0, end))


def read_nist(path: Path) -> list[Problem]:
    """One problem for each of the file's two starting values."""
    text = path.read_text()
    model = re.search(r"^\s*(y|log\[y\])\s*=(.*?)\+\s*e\s*$", text, re.MULTILINE | re.DOTALL)
    if not model:
        raise SystemExit(f"{path} has no model")
    formula = re.sub(r"\s", "", f"({model[2]})-{model[1]}").replace("[", "(").replace("]", ")")
    formula = with_pow(formula).replace("arctan", "atan").replace("pi", repr(math.pi))
    formula = re.sub(r"(?<!\d)\.", "0.", formula)
    formula = re.sub(r"\bx(\d?)\b", lambda found: f"x[{found[1] or 1}]", formula)
    formula = re.sub(r"\bb(\d)", lambda found: f"b[{int(found[1]) - 1}]", re.sub(r"\by\b", "x[0]", formula))
    values = [list(map(float, row.split())) for row in re.findall(r"^\s*b\d\s*=(.*)$", text, re.MULTILINE)]
    if path.stem == "Roszman1":
        # Some copies certify b1 for the next branch of the arctangent.
        values[0][2] %= 1
    table = [list(map(float, line.split())) for line in text.splitlines()[60:] if line.strip()]
    return [Problem(f"{path.stem} from start {k + 1}", [formula], table, [row[k] for row in values],
                    [row[2] for row in values]) for k in (0, 1)]


def standard_problems() -> list[Problem]:
    """From the collection of Moré, Garbow and Hillstrom."""
    def plain(name: str, start: list[float], *formulas: str) -> Problem:
        return Problem(name, list(formulas), [[0.0]], start)

    def sampled(name: str, start: list[float], times: list[float], formula: str) -> Problem:
        return Problem(name, [formula], [[t] for t in times], start)

    def padded(i: int) -> str:
        return f"b[{i}]" if 0 <= i < 10 else "0"

    def valley(n: int) -> list[str]:
        return [term for i in range(n - 1) for term in (f"10*(b[{i + 1}]-b[{i}]*b[{i}])", f"1-b[{i}]")]

    tenths, ten = [i / 10 for i in range(1, 14)], range(10)
    weighted = "+".join(f"{i + 1}*(b[{i}]-1)" for i in ten)
    cosines = "+".join(f"cos(b[{i}])" for i in ten)
    wood = ("10*(b[1]-b[0]*b[0])", "1-b[0]", "sqrt(90.0)*(b[3]-b[2]*b[2])", "1-b[2]", "sqrt(10.0)*(b[1]+b[3]-2)",
            "(b[1]-b[3])/sqrt(10.0)")
    return [
        plain("Rosenbrock", [-1.2, 1], *valley(2)),
        plain("Rosenbrock, chained 20", [-1.2, 1] * 10, *valley(20)),
        plain("Freudenstein and Roth", [0.5, -2], "b[0]-13+((5-b[1])*b[1]-2)*b[1]", "b[0]-29+((b[1]+1)*b[1]-14)*b[1]"),
        plain("Powell, badly scaled", [0, 1], "1e4*b[0]*b[1]-1", "exp(-b[0])+exp(-b[1])-1.0001"),
        plain("Brown, badly scaled", [1, 1], "b[0]-1e6", "b[1]-2e-6", "b[0]*b[1]-2"),
        plain("Beale", [1, 1], *(f"{y}-b[0]*(1-pow(b[1],{i + 1}))" for i, y in enumerate((1.5, 2.25, 2.625)))),
        sampled("Jennrich and Sampson", [0.3, 0.4], [i + 1.0 for i in ten], "2+2*x[0]-exp(x[0]*b[0])-exp(x[0]*b[1])"),
        sampled("Box", [0, 10, 20], tenths[:10], "exp(-x[0]*b[0])-exp(-x[0]*b[1])-b[2]*(exp(-x[0])-exp(-10*x[0]))"),
        plain("Powell, singular", [3, -1, 0, 1], "b[0]+10*b[1]", "sqrt(5.0)*(b[2]-b[3])", "pow(b[1]-2*b[2],2)",
              "sqrt(10.0)*pow(b[0]-b[3],2)"),
        plain("Wood", [-3, -1, -3, -1], *wood),
        sampled("Brown and Dennis", [25, 5, -5, -1], [i / 5 for i in range(1, 21)],
                "pow(b[0]+x[0]*b[1]-exp(x[0]),2)+pow(b[2]+b[3]*sin(x[0])-cos(x[0]),2)"),
        plain("penalty I", [i + 1 for i in ten], *(f"sqrt(1e-5)*(b[{i}]-1)" for i in ten),
              "+".join(f"b[{i}]*b[{i}]" for i in ten) + "-0.25"),
        plain("variably dimensioned", [1 - (i + 1) / 10 for i in ten], *(f"b[{i}]-1" for i in ten), weighted,
              f"pow({weighted},2)"),
        plain("trigonometric", [0.1] * 10, *(f"10-({cosines})+{i + 1}*(1-cos(b[{i}]))-sin(b[{i}])" for i in ten)),
        plain("Broyden, tridiagonal", [-1] * 10,
              *(f"(3-2*b[{i}])*b[{i}]-{padded(i - 1)}-2*{padded(i + 1)}+1" for i in ten)),
        plain("Rosenbrock, bounded", [-1.2, 1], *valley(2))._replace(bounds=[(-2, 0.5), (-2, 2)]),
        plain("Rosenbrock, chained, bounded", [3] * 20, *valley(20))._replace(bounds=[(2, 4)] * 20),
        plain("Wood, bounded", [-3, -1, -3, -1], *wood)._replace(bounds=[(-4, 0.8), (-2, 2), (-4, 2), (-2, 0.9)]),
    ]
