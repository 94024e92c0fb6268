"""Finds the cases whose gradient's work grows faster than their function's, as `talus run --count-work` counts it."""
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import NamedTuple

from program import Program
from tree import Case, Node

SIZES = (16, 64, 256, 1024)
SUSPECT_GROWTH = 1.15
"""A ratio of work that grows this much from the second size to the third may do so by chance, as other branches are
taken. The last size decides."""
FAULTY_GROWTH = 1.5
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


def stays_suspect(works: list[Work]) -> bool:
    """Whether a case with this work at the first sizes should go on to the next, or is at fault if there is none."""
    if len(works) == 1:
        return True
    before, after = works[-2:]
    least_growth = (0, SUSPECT_GROWTH, FAULTY_GROWTH)[len(works) - 2]
    return after.of_function < LINEAR_GROWTH * before.of_function and after.ratio() > least_growth * before.ratio()


def growing(cases: Sequence[Case], measure: Callable[[Sequence[Case], int], dict[int, Work]]) -> list[tuple[Case, str]]:
    """Each such case, with a message."""
    suspects = [case for case in cases if case.used_functions()]
    works: dict[int, list[Work]] = {case.number: [] for case in suspects}
    for size in SIZES:
        for number, work in (measure(suspects, size) if suspects else {}).items():
            works[number].append(work)
        suspects = [case for case in suspects if stays_suspect(works[case.number])]
    return [(case, "the gradient's work grows faster than the function's\nthe ratio is "
             + ", ".join(f"{work.ratio():.1f} at n = {size}" for size, work in zip(SIZES, works[case.number])))
            for case in suspects]
