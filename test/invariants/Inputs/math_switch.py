"""Prints a Talus function that calls any one of the math functions, so that a test covers new ones too.

    math_switch.py MathFunctions.def
"""
import re
import sys
from pathlib import Path

rows: list[str] = [line for line in Path(sys.argv[1]).read_text().splitlines() if line.startswith("MATH(")]
calls: dict[str, str] = {}
for row in rows:
    name, parameters = re.findall(r'"(.*?)"', row)
    # A function that no program can call is the slope of another, and is reached through that one's higher orders.
    if "NoForms" not in row:
        calls[name] = f"{name}({', '.join('xy'[:len(parameters.split())])})"

print("let names = [" + ", ".join(f'"{name}"' for name in calls) + "]")
print("func math(_ which: Int, _ x: Double, _ y: Double) -> Double {")
for which, call in enumerate(calls.values()):
    print(f"    if which == {which} {{ return {call} }}")
print("    return 0\n}")
