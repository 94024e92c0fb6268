#!/usr/bin/env python3
"""On one core: sparse Jacobians and Hessians against CasADi's, and how their time and memory grow with the size.
Run it with a Python that has CasADi."""
import math
import os
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import casadi as ca
import numpy as np

from timing import BENCH, benchmark, report, run

SIZE = 8000
SIDE = math.isqrt(SIZE // 2)

#: The variables, their values, and for each derivative a function that builds it.
Problem = tuple[Any, Any, dict[str, Callable[[], Any]]]


def collocation() -> Problem:
    def dynamics(s: Any, push: Any) -> Any:
        cart, pole, length, gravity = 1.0, 0.3, 0.5, 9.81
        sine, cosine, spin = ca.sin(s[1]), ca.cos(s[1]), s[3]
        mass = cart + pole * sine * sine
        whirl = length * pole * sine * spin * spin
        return ca.vertcat(s[2], spin, (whirl + push + pole * gravity * cosine * sine) / mass,
                          -(whirl * cosine + push * cosine + (cart + pole) * gravity * sine) / (length * mass))

    z = ca.SX.sym("z", SIZE)
    defects = [z[:4]]
    for k in range(0, SIZE - 5, 5):
        a, b = z[k:k + 4], z[k + 5:k + 9]
        defects.append(b - a - 0.005 * (dynamics(a, z[k + 4]) + dynamics(b, z[k + 9])))
    constraints = ca.vertcat(*defects, z[SIZE - 5:SIZE - 1] - np.array([1, np.pi, 0, 0]))
    start = np.sin(np.arange(float(SIZE)))
    multipliers = ca.Function("constraints", [z], [constraints])(start)
    return z, start, {"jacobian": lambda: ca.jacobian(constraints, z),
                      "hessian": lambda: ca.hessian(ca.dot(multipliers, constraints), z)[0]}


def reaction() -> Problem:
    y = ca.SX.sym("y", 2 * SIDE * SIDE)
    cells = 2 * np.arange(SIDE * SIDE).reshape(SIDE, SIDE)

    def spread(species: int) -> Any:
        a, b, c, d = (y[np.roll(cells, step, axis).ravel() + species] for axis in (0, 1) for step in (1, -1))
        return 10 * (a + b + c + d - 4 * y[species::2])

    u, v = y[0::2], y[1::2]
    rates = ca.vec(ca.horzcat(spread(0) + 1 + u * u * v - 4.4 * u, spread(1) + 3.4 * u - u * u * v).T)
    return y, np.sin(np.arange(2.0 * SIDE * SIDE)), {"jacobian": lambda: ca.jacobian(rates, y)}


def mesh() -> Problem:
    p = ca.SX.sym("p", 2 * SIDE * SIDE)
    k = np.arange(SIDE * SIDE).reshape(SIDE, SIDE)[:-1, :-1].ravel()
    a, b, c = (2 * np.concatenate(pair) for pair in ((k, k + SIDE + 1), (k + 1, k + SIDE), (k + SIDE, k + 1)))
    ux, uy, vx, vy = p[b] - p[a], p[b + 1] - p[a + 1], p[c] - p[a], p[c + 1] - p[a + 1]
    swelling = ca.log(ux * vy - uy * vx)
    energy = ca.sum1(0.5 * (ux * ux + uy * uy + vx * vx + vy * vy) - swelling + 2 * swelling * swelling)
    i = np.arange(2 * SIDE * SIDE)
    start = np.where(i % 2 == 0, i // 2 % SIDE, i // 2 // SIDE) + 0.1 * np.sin(i)
    return p, start, {"hessian": lambda: ca.hessian(energy, p)[0]}


PROBLEMS = {"Collocation": collocation, "Reaction": reaction, "Mesh": mesh}


def run_talus(program: str, size: int) -> tuple[dict[str, list[float]], int]:
    """For each derivative, what Measure.talus prints; and the peak memory."""
    result = run([Path(program).resolve(), str(size)])
    lines = map(str.split, result.output.splitlines())
    return {name: [float(word) for word in words] for name, *words in lines}, result.peak_bytes


def least_milliseconds(call: Callable[[], Any]) -> float:
    times = []
    for _ in range(30):
        start = time.perf_counter()
        call()
        times.append(time.perf_counter() - start)
    return 1000 * min(times)


def compare(program: str, repeats: int) -> None:
    variables, start, derivatives = PROBLEMS[program]()
    has_goal = program == "Collocation"
    for name, derive in derivatives.items():
        began = time.perf_counter()
        function = ca.Function("derivative", [variables], [derive()])
        preparing = 1000 * (time.perf_counter() - began)
        entries = np.zeros(function.nnz_out(0))
        buffer, evaluate = function.buffer()
        buffer.set_arg(0, memoryview(start))
        buffer.set_res(0, entries.data)
        rounds = [[least_milliseconds(evaluate), *run_talus(program, SIZE)[0][name]] for _ in range(repeats)]
        theirs, our_preparing, ours, _, squares, count, colors, _ = np.min(rounds, axis=0)
        if not math.isclose(squares, entries @ entries, rel_tol=1e-9):
            sys.exit(f"{program}'s {name}: the sums of squares differ, {squares} and {entries @ entries}")
        print(f"{program}'s {name}: {count:.0f} entries, {colors:.0f} colours")
        report(f"    evaluating: CasADi ({theirs:.3g} ms) ÷ Talus", theirs / ours, "×", "at least 2" * has_goal)
        report(f"    preparing: CasADi ({preparing:.0f} ms) ÷ Talus", preparing / our_preparing, "×",
               "at least 20" * has_goal)


def measure_growth(program: str, size: int, repeats: int) -> None:
    small, large = zip(*((run_talus(program, size // 10), run_talus(program, size)) for _ in range(repeats)))
    print(f"{program}: {size} variables ÷ {size // 10}")
    for name in small[0][0]:
        for column, step in enumerate(("preparing", "evaluating")):
            before, after = (min(times[name][column] for times, _ in runs) for runs in (small, large))
            report(f"    {step} the {name} ({after:.3g} ms)", after / before, "×", "at most 15")
    # A child's peak starts at this process's size, which hides that of a small run.
    if size >= 10**6:
        report(f"    memory ({large[0][1] >> 20} MiB)", large[0][1] / small[0][1], "×", "at most 15")


def main() -> None:
    with benchmark(__doc__, repeats=3) as (talus, repeats):
        for program in PROBLEMS:
            run([talus, "build", BENCH / f"sparse/{program}.talus", "-o", program])
        os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})
        # This comes before CasADi's graphs have made this process large.
        for program in PROBLEMS:
            for size in (10**5, 10**6):
                measure_growth(program, size, repeats)
        for program in PROBLEMS:
            compare(program, repeats)


if __name__ == "__main__":
    main()
