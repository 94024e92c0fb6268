#!/usr/bin/python3
"""Compares the math functions and their first three derivatives with mpmath, in relative terms.

Each is taken by several nestings of forward and reverse mode, by a Taylor series and in a vectorized loop, at seeded
points of every size and beside the ends of its domain. An error is counted in units of ε·|exact|, where ε is
`ulpOfOne`. For a derivative, the unit also holds the change that moving each argument by ε of itself would make, up to
a thousand times the first part.
"""
import argparse
import math
import random
import re
import subprocess
import sys
import tempfile
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from functions import ROWS, Interval, Row
from reference import Partials, partials

HERE = Path(__file__).resolve().parent
#: The length of the loops: several vectors, and a part of one.
COPIES = 35


@dataclass(frozen=True)
class Precision:
    name: str
    type: Any
    #: A function of two arguments gets none beyond 10 to this power, or its reciprocal.
    widest_pair: float

    @property
    def limits(self) -> Any:
        return np.finfo(self.type)


PRECISIONS = {"Double": Precision("Double", np.float64, 50), "Float": Precision("Float", np.float32, 6)}


def draw(rng: random.Random, interval: Interval, precision: Precision, widest: float) -> float:
    low, high = interval
    while True:
        kind = rng.choice(["tiny", "huge", "plain", "plain", "far", "edge"])
        end = rng.choice(interval)
        x = rng.choice([-1, 1]) * {"tiny": 10**-rng.uniform(2, widest), "huge": 10**rng.uniform(2, widest),
                                   "plain": 10**rng.uniform(-2, 0.7), "far": 10**rng.uniform(0.7, 3), "edge": 0}[kind]
        if kind == "edge" and end != 0 and math.isfinite(end):
            x = end * (1 + rng.choice([-1, 1]) * float(precision.limits.eps)**rng.uniform(0.1, 1))
        x = float(precision.type(x))
        if low < x < high:
            return x


def points_of(row: Row, precision: Precision, seed: int, count: int) -> list[tuple[float, ...]]:
    rng = random.Random(f"{seed} {row.call}")
    intervals = [row.x, row.y] if row.y else [row.x]
    widest = precision.widest_pair if row.y else -math.log10(precision.limits.tiny)
    points = [tuple(draw(rng, interval, precision, widest) for interval in intervals) for _ in range(count)]
    in_range = [point for point in row.also if max(abs(x) for x in point) < precision.limits.max]
    return points + [tuple(float(precision.type(x)) for x in point) for point in in_range]


def program(rows: list[Row], precision: Precision) -> str:
    def cases(body: str) -> str:
        return "".join(f"    if which == {i} {{ return {body.format(row.call)} }}\n" for i, row in enumerate(rows))

    return (f"typealias Number = {precision.name}\n"
            "func math<T: Real>(_ which: Int, _ x: T, _ y: T) -> T {\n" + cases("{}") + "    return 0\n}\n"
            "func mathOfEach<T: Real>(_ which: Int, _ xs: [T], _ ys: [T]) -> [T] {\n"
            + cases("zip(xs, ys).map {{ x, y in {} }}") + "    return []\n}\n"
            + (HERE / "Inputs/Sweep.talus").read_text())


def error(found: float, exact: Partials, order: tuple[int, ...], point: tuple[float, ...], limits: Any) -> float:
    unit = abs(exact[order])
    if any(order):
        moved = sum(abs(x * exact[tuple(k + (i == axis) for i, k in enumerate(order))]) for axis, x in enumerate(point))
        unit += min(moved, 1000 * unit)
    # Numbers that are nearly subnormal have passed through ones that are.
    unit = max(unit, float(limits.tiny) / float(limits.eps))
    return float(abs(found - exact[order]) / (unit * float(limits.eps))) if math.isfinite(found) else math.inf


def missing_rows() -> list[str]:
    """The functions of scalars that a program can call, that have a slope, and that no row calls."""
    table = (HERE.parents[1] / "ir/MathFunctions.def").read_text()
    names = re.findall(r'^MATH\(\w+, "(\w+)"(?!.*(?:NoForms|Step))', table, re.M)
    special = (HERE.parents[1] / "stdlib/Core/SpecialFunctions.talus").read_text()
    names += re.findall(r"public func (\w+)", special)
    return [name for name in names if not any(row.call.startswith(name + "(") for row in ROWS)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("precision", choices=PRECISIONS)
    parser.add_argument("--talus", default=HERE.parents[1] / "build/bin/talus")
    parser.add_argument("--flag", action="append", default=[], help="one for `talus run`, as in --flag=--oracle")
    parser.add_argument("--only", default="", help="the rows whose calls match this pattern")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--points", type=int, default=24, help="how many to draw for each row")
    options = parser.parse_args()
    if missing := missing_rows():
        sys.exit(f"functions.py has no row for {', '.join(missing)}")

    precision = PRECISIONS[options.precision]
    limits = precision.limits
    rows = [row for row in ROWS if re.search(options.only, row.call)]
    cases = [(i, point) for i, row in enumerate(rows)
             for point in points_of(row, precision, options.seed, options.points)]
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "Main.talus").write_text(program(rows, precision))
        np.save(Path(folder, "points.npy"), [[i, len(point)] + COPIES * [point[0], point[-1]] for i, point in cases])
        output = subprocess.run([Path(options.talus).resolve(), "run", "Main.talus", *options.flag, "--", "points.npy"],
                                cwd=folder, check=True, stdout=subprocess.PIPE, text=True).stdout

    results: dict[int, list[tuple[tuple[int, int], float]]] = defaultdict(list)
    for case, in_x, in_y, *routes in map(str.split, output.splitlines()):
        results[int(case)] += [((int(in_x), int(in_y)), float(route)) for route in routes]
    worst: dict[tuple[int, int], tuple[float, str]] = {}
    for index, (i, point) in enumerate(cases):
        exact = partials(rows[i].reference, point, float(limits.tiny))
        for counts, found in results[index]:
            order = counts[:len(point)]
            # Once a derivative is out of range, so are the terms of the next ones.
            if any(abs(value) > float(limits.max) / 1000 for each, value in exact.items() if sum(each) <= sum(order)):
                continue
            place = f"{rows[i].call} at {point}, derivative {order}: {found} for {float(exact[order])}"
            key = (i, sum(order))
            worst[key] = max(worst.get(key, (0, "")), (error(found, exact, order, point, limits), place))

    faults = []
    values = [{repr(found) for counts, found in routes if not any(counts)} for routes in results.values()]
    if not options.flag and not options.only and all(len(distinct) == 1 for distinct in values):
        faults.append("every loop gave the bits of a single call, so none took the vector forms")
    for i, row in enumerate(rows):
        print(f"{row.call:24}", *(f"{worst[i, order][0]:9.3g}" for order in range(4)))
        bounds = [row.value_bound] + 3 * [row.bound]
        faults += [f"{worst[i, k][1]}, an error of {worst[i, k][0]:.3g}"
                   for k in range(4) if worst[i, k][0] > bounds[k]]
    sys.exit("\n".join(faults) or None)


if __name__ == "__main__":
    main()
