"""Prints the checker's verdict on two programs whose modes disagree: one by rounding, and one for a real reason."""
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
