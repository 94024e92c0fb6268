"""Finds the cases whose gradient's work grows faster than their function's, as `talus run --count-work` counts it."""
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import NamedTuple

from program import Program
from tree import Case, Node

SIZES = (16, 64, 256, 1024)
GROWTHS = (1.15, 1.5)
"""By how much the ratio of work must grow, twice in a row. Once may be chance, as the branches taken differ."""
LINEAR_GROWTH = 8
"""From one size to the next, the work of a function that is near linear grows less than this."""


class Work(NamedTuple):
    of_function: float
    of_gradient: float

    def ratio(self) -> float:
        return self.of_gradient / self.of_function


def measuring(cases: Sequence[Case]) -> Program:
    """A program that prints each case's `Work`, at the size that is its last argument."""
    def measured(case: Case) -> Case:
        point, name = case.queries.parts[0], case.functions[-1].name
        # The optimizer cannot tell that y is x, so the gradient reuses nothing. A result that is checked is computed.
        lines = (f"let y = scattered(x, {case.number})\nlet start = now()\n"
                 f"precondition({name}(x) + weigh(x.flattened()) != 1e300)\nlet middle = now()\n"
                 f"precondition(weigh(gradient(at: y, of: {name}).flattened()) != 1e300)\n"
                 'print("work", middle - start, now() - middle)\n')
        return replace(case, queries=Node("", (point, lines)))

    return Program("Int(CommandLine.arguments.last!)!", [measured(case) for case in cases])


def growing(cases: Sequence[Case], measure: Callable[[Sequence[Case], int], dict[int, Work]]) -> list[tuple[Case, str]]:
    """Each such case, with a message. A case goes on to the next size only while that could show something."""
    suspects = [case for case in cases if case.used_functions()]
    works: dict[int, list[Work]] = {case.number: [] for case in suspects}
    found = []
    for size in SIZES:
        measured, suspects = suspects, []
        for number, work in (measure(measured, size) if measured else {}).items():
            works[number].append(work)
        for case in measured:
            past = works[case.number]
            growths = [after.ratio() / before.ratio() for before, after in zip(past, past[1:])]
            if len(growths) >= 2 and all(growth > least for growth, least in zip(growths[-2:], GROWTHS)):
                ratios = ", ".join(f"{work.ratio():.1f} at n = {n}" for n, work in zip(SIZES, past))
                found.append((case, f"the gradient's work grows faster than the function's\nthe ratio is {ratios}"))
            elif not growths or (past[-1].of_function < LINEAR_GROWTH * past[-2].of_function
                                 and (len(growths) == 1 or growths[-1] > GROWTHS[0])):
                suspects.append(case)
    return found
