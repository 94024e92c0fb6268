"""Derivatives to many more digits than a Double has, by central differences in arbitrary precision."""
import itertools
from collections.abc import Callable, Sequence
from typing import Any

import mpmath as mp

HIGHEST_ORDER = 4
#: For each order, the weights of the values at -2, -1, 0, 1 and 2 steps. The error is of second order in the step.
STENCILS = [(0, 0, 1, 0, 0), (0, -0.5, 0, 0.5, 0), (0, 1, -2, 1, 0), (-0.5, 1, 0, -1, 0.5), (1, -4, 6, -4, 1)]
#: Well below the distance from any Double to a pole or to the end of a domain, relative to its size.
STEP_BITS = 100

Partials = dict[tuple[int, ...], Any]


def partials(function: Callable[..., Any], point: Sequence[float], negligible: float) -> Partials:
    """Maps how often each argument is differentiated to that derivative. One below `negligible` may be noise."""
    orders = [each for each in itertools.product(range(5), repeat=len(point)) if sum(each) <= HIGHEST_ORDER]
    scales = [min(mp.mag(x), 0) for x in point if x] or [0]
    steps = [mp.ldexp(1, (min(mp.mag(x), 0) if x else min(scales)) - STEP_BITS) for x in point]
    bits = (HIGHEST_ORDER + 2) * STEP_BITS + max(max(mp.mag(x) for x in point), 0)
    while True:
        with mp.workprec(bits):
            values = {place: function(*(x + (i - 2) * step for x, i, step in zip(point, place, steps)))
                      for place in itertools.product(range(5), repeat=len(point))}
            rounding = mp.ldexp(max(abs(value) for value in values.values()), STEP_BITS - bits)
            found = {}
            is_clear = True
            for order in orders:
                unit = mp.fprod(step**k for step, k in zip(steps, order))
                weights = (mp.fprod(each) for each in itertools.product(*(STENCILS[k] for k in order)))
                found[order] = mp.fdot(weights, values.values()) / unit
                is_clear &= rounding / unit <= max(abs(found[order]), negligible)
        if is_clear:
            return found
        bits *= 2
