"""Prints the checker's verdicts: where modes disagree by rounding or for a real reason, and on costs."""
import sys
import tempfile
from pathlib import Path

from compare import Checker
from program import Program
from tree import Case, Function, Node

CANCELLING = "func f(_ x: Double) -> Double { x * 0.3 + x * 1e11 - x * 1e11 }\n"
CONTRADICTORY = """func f(_ x: Double) -> Double { sin(x) }
@derivative(of: f) func pull(_ x: Double) -> (value: Double, pullback: (Double) -> Double) { (f(x), { $0 * 1.0001 }) }
@derivative(of: f) func push(_ x: Double) -> (value: Double, differential: (Double) -> Double) { (f(x), { $0 }) }
"""
QUERY = Node("", ('show("gradient", gradient(at: scattered(0.5, 1), of: f))\n',))

for label, text in (("cancelling", CANCELLING), ("contradictory", CONTRADICTORY)):
    case = Case(0, (Function("f", Node("", (text,)), "", 0),), QUERY, ("Base.talus",), 1e-9)
    with tempfile.TemporaryDirectory() as folder:
        checker = Checker(Path(sys.argv[1]), Path(folder))
        faults = checker.faults(Program("2", [case]), ["interpreted-O0"])
        print(f"{label}: {len(faults)} faults, {len(checker.ill_conditioned)} ill-conditioned")

PATTERNS = Path(__file__).resolve().parents[2] / "growth/Inputs"
LONG_QUERY = Node("", ("let x = scattered(ramp(n), 1)\n", 'show("gradient", gradient(at: x, of: f))\n'))

for pattern in (PATTERNS / "prefix_in_place.talus", PATTERNS / "dearer/rule_fills_an_array.talus"):
    case = Case(0, (Function("f", Node("", (pattern.read_text(),)), "", 0),), LONG_QUERY, ("Base.talus",), 1e-9)
    with tempfile.TemporaryDirectory() as folder:
        faults = Checker(Path(sys.argv[1]), Path(folder)).faults(Program("2", [case]), ["cost"])
        print(f"{pattern.stem}: {[fault.message.splitlines()[0] for fault in faults]}")
