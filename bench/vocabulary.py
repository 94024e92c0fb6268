#!/usr/bin/env python3
"""On one core: `eigh`, `svd`, `qr`, `expm` and `fft` against NumPy and SciPy, and their gradients against JAX's; and
loops over a tensor against the same loops over a flat array. Run it with a Python that has JAX."""
import math
import os
import statistics
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

from timing import BENCH, benchmark, report, run

SIZES = {"eigh": (8, 400), "svd": (8, 400), "qr": (8, 400), "expm": (8, 400), "fft": (64, 10007, 2**18)}


def least_seconds(call: Callable[[], Any]) -> float:
    times: list[float] = []
    deadline = time.perf_counter() + 0.2
    while len(times) < 3 or time.perf_counter() < deadline:
        start = time.perf_counter()
        call()
        times.append(time.perf_counter() - start)
    return min(times)


def peers(name: str, n: int) -> tuple[Callable[[], Any], Callable[[], Any], float]:
    """The function, the gradient, and the sum over the gradient that Transforms.talus prints."""
    # These start their threads as they load, so they come after the process has been pinned.
    import jax
    import jax.numpy as jnp
    import numpy as np
    import scipy.linalg
    jax.config.update("jax_enable_x64", True)

    def samples(count: int) -> Any:
        return np.sin(np.arange(count) ** 2 % 10007 * 12.9898)

    w = samples(n) if name == "fft" else samples(n * n).reshape(n, n)
    x = w + 1j * w[::-1] if name == "fft" else np.ascontiguousarray(3 * w.T / math.sqrt(n))

    def loss(a: Any, w: Any) -> Any:
        if name == "fft":
            y = jnp.fft.fft(a)
            return (y.real ** 2 + y.imag ** 2) @ w
        if name == "eigh":
            values, vectors = jnp.linalg.eigh(jnp.tril(a) + jnp.tril(a, -1).T, symmetrize_input=False)
            return values @ w[0] + (vectors ** 2 * w).sum()
        if name == "svd":
            u, values, vt = jnp.linalg.svd(a, full_matrices=False)
            return values @ w[0] + ((u ** 2 + vt.T ** 2) * w).sum()
        return sum((m ** 2 * w).sum() for m in (jnp.linalg.qr(a) if name == "qr" else [jax.scipy.linalg.expm(a)]))

    functions: dict[str, Callable[[Any], Any]] = {
        "eigh": np.linalg.eigh, "svd": lambda a: np.linalg.svd(a, full_matrices=False), "qr": np.linalg.qr,
        "expm": scipy.linalg.expm, "fft": np.fft.fft}
    gradient, arguments = jax.jit(jax.grad(loss)), (jnp.asarray(x), jnp.asarray(w))
    scalars = np.conj(np.asarray(gradient(*arguments))).ravel().view(float)
    return (lambda: functions[name](x), lambda: gradient(*arguments).block_until_ready(),
            float(scalars @ samples(len(scalars))))


def numbers(program: str, *arguments: object) -> list[float]:
    return [float(word) for word in run([Path(program).resolve(), *map(str, arguments)]).output.split()]


def least_of(rounds: list[list[float]]) -> list[float]:
    return [min(column) for column in zip(*rounds)]


def compare_transforms(repeats: int) -> None:
    ratios = []
    for name, sizes in SIZES.items():
        for n in sizes:
            function, gradient, checksum = peers(name, n)
            ours, our_gradient, our_checksum, theirs, their_gradient = least_of(
                [[*numbers("Transforms", name, n), least_seconds(function), least_seconds(gradient)]
                 for _ in range(repeats)])
            if not math.isclose(our_checksum, checksum, rel_tol=1e-6):
                sys.exit(f"{name} of {n}: the gradients differ, with the sums {our_checksum} and {checksum}")
            ratios.append(our_gradient / their_gradient)
            report(f"{name} of {n}: Talus ÷ NumPy or SciPy ({theirs * 1e3:.3g} ms)", ours / theirs, "×", "at most 1.2")
            report(f"    its gradient ÷ JAX's ({their_gradient * 1e3:.3g} ms)", ratios[-1], "×")
    report("gradients ÷ JAX's, geometric mean", statistics.geometric_mean(ratios), "×", "at most 1")


def compare_loops(repeats: int) -> None:
    for side in (16, 64):
        times = least_of([numbers("Loops", side) for _ in range(repeats)])
        names = ("a sum over a stencil", "its gradient", "a stencil into a copy", "its gradient")
        for name, tensor, flat in zip(names, times[::2], times[1::2]):
            report(f"{side}³, {name}: tensor ÷ flat array", tensor / flat, "×", "at most 1.1")


def main() -> None:
    with benchmark(__doc__, repeats=5) as (talus, repeats):
        for name in ("Transforms", "Loops"):
            run([talus, "build", BENCH / f"vocabulary/{name}.talus", "-o", name])
        os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})
        compare_loops(repeats)
        compare_transforms(repeats)


if __name__ == "__main__":
    main()
