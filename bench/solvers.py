#!/usr/bin/env python3
"""On one core: gradients through roots against finding them, and through differential equations against Diffrax's at
equal accuracy. Run it with a Python that has Diffrax; its release 0.5.1 needs a JAX before 0.4.34."""
import os
import statistics
import sys
import time
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

from timing import BENCH, benchmark, report, run

#: Each side takes the loosest tolerance at which the gradient's relative error is at most this.
ACCURACY = 1e-6
TOLERANCES = [10 ** (-k / 2) for k in range(8, 23)]
#: Talus's method, and those that Diffrax may choose from. Its implicit ones are dense, and slower on the last problem.
METHODS = {"Lotka-Volterra": ("explicit", ["Tsit5", "Dopri8"]), "Robertson": ("stiff", ["Kvaerno5"]),
           "Brusselator": ("stiff", ["Tsit5"])}


def diffrax_gradient(problem: str, method: str) -> Callable[[float], Any]:
    """The gradient of Equations.talus's loss, as a function of the tolerance."""
    # A rejected step may fail to solve, which must not end the search for a tolerance.
    os.environ["EQX_ON_ERROR"] = "nan"
    # These start their threads as they load, so they come after the process has been pinned.
    import diffrax
    import jax
    import jax.numpy as jnp
    jax.config.update("jax_enable_x64", True)

    def predators(_: Any, y: Any, p: Any) -> Any:
        return jnp.stack([y[0] * (p[0] - p[1] * y[1]), y[1] * (p[3] * y[0] - p[2])])

    def robertson(_: Any, y: Any, p: Any) -> Any:
        decay, pairing, back = p[0] * y[0], p[1] * y[1] ** 2, p[2] * y[1] * y[2]
        return jnp.stack([back - decay, decay - back - pairing, pairing])

    def brusselator(_: Any, y: Any, p: Any) -> Any:
        u, v = y[:500], y[500:]
        bend_u, bend_v = (jnp.diff(jnp.pad(w, 1, constant_values=edge), 2) for w, edge in ((u, 1.0), (v, 3.0)))
        return jnp.concatenate([p[0] + u * u * v - (p[1] + 1) * u + p[2] * 501 ** 2 * bend_u,
                                p[1] * u - u * u * v + p[2] * 501 ** 2 * bend_v])

    def loss(p: Any, tolerance: Any) -> Any:
        if problem == "Lotka-Volterra":
            slope, start, times, rates, floor = predators, p[4:], jnp.linspace(0, 10, 21), p, 1.0
        elif problem == "Robertson":
            times = jnp.array([0, 0.1, 1, 10, 100, 1e3, 1e4, 1e5])
            slope, start, rates, floor = robertson, jnp.array([1.0, 0, 0]), jnp.exp(p), 1e-3
        else:
            start = jnp.concatenate([1 + jnp.sin(2 * jnp.pi * jnp.arange(1, 501) / 501), jnp.full(500, 3.0)])
            slope, times, rates, floor = brusselator, jnp.linspace(0, 2, 5), p, 1.0
        # With a checkpoint for each step, nothing is run twice.
        steps = 2 ** 15 if (problem, method) == ("Brusselator", "Tsit5") else 2 ** 10
        solution = diffrax.diffeqsolve(
            diffrax.ODETerm(slope), getattr(diffrax, method)(), times[0], times[-1], 1e-5, start, rates,
            saveat=diffrax.SaveAt(ts=times), stepsize_controller=diffrax.PIDController(tolerance, floor * tolerance),
            adjoint=diffrax.RecursiveCheckpointAdjoint(checkpoints=steps), max_steps=steps, throw=False)
        return (solution.ys ** 2).sum()

    point = {"Lotka-Volterra": jnp.array([1.5, 1, 3, 1, 1, 1]), "Robertson": jnp.log(jnp.array([0.04, 3e7, 1e4])),
             "Brusselator": jnp.array([1, 3, 0.02])}[problem]
    gradient = jax.jit(jax.grad(loss))
    return lambda tolerance: gradient(point, tolerance).block_until_ready()


def least_seconds(call: Callable[[], Any]) -> float:
    times: list[float] = []
    deadline = time.perf_counter() + 0.3
    while time.perf_counter() < deadline:
        start = time.perf_counter()
        call()
        times.append(time.perf_counter() - start)
    return min(times)


def run_talus(problem: str, method: str, tolerance: float) -> list[float]:
    return [float(word) for word in run([Path("Equations").resolve(), problem, method, str(tolerance)]).output.split()]


def loosest(gradient: Callable[[float], Iterable[float]], reference: list[float]) -> float:
    size = max(abs(slope) for slope in reference)
    for tolerance in TOLERANCES:
        if all(abs(found - known) <= ACCURACY * size for found, known in zip(gradient(tolerance), reference)):
            return tolerance
    sys.exit("a gradient never reached the accuracy")


def compare_equation(problem: str, repeats: int) -> float:
    our_method, their_methods = METHODS[problem]
    # Diffrax must come as close to this as Talus does, so it is checked too.
    reference = run_talus(problem, our_method, 1e-10)[3:]
    tolerance = loosest(lambda tolerance: run_talus(problem, our_method, tolerance)[3:], reference)
    runs = [run_talus(problem, our_method, tolerance) for _ in range(repeats)]
    plain, ours, steps = (min(numbers[k] for numbers in runs) for k in range(3))
    report(f"{problem}: Talus, {our_method}, {tolerance:.0e}, {steps:.0f} steps", ours * 1e3, "ms",
           f"{ours / plain:.1f} times the loss")
    theirs = []
    for method in their_methods:
        gradient = diffrax_gradient(problem, method)
        tolerance = loosest(gradient, reference)
        theirs.append(min(least_seconds(lambda: gradient(tolerance)) for _ in range(repeats)))
        report(f"{problem}: Diffrax, {method}, {tolerance:.0e}", theirs[-1] * 1e3, "ms")
    report(f"{problem}: Diffrax ÷ Talus", min(theirs) / ours, "×")
    return min(theirs) / ours


def compare_roots() -> None:
    for line in run([Path("Roots").resolve()]).output.splitlines():
        name, finding, gradient, few, near_bytes, many, far_bytes = line.split()
        report(f"{name} root ({float(finding) * 1e3:.3g} ms): gradient ÷ finding it", float(gradient) / float(finding),
               "×", "at most 2")
        report(f"    its memory after {many} iterations ÷ after {few}", int(far_bytes) / int(near_bytes), "×", "1")


def main() -> None:
    with benchmark(__doc__, repeats=3) as (talus, repeats):
        for name in ("Roots", "Equations"):
            run([talus, "build", BENCH / f"solvers/{name}.talus", "-I", BENCH / "vocabulary", "-o", name])
        os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})
        compare_roots()
        ratios = [compare_equation(problem, repeats) for problem in METHODS]
        report("Diffrax ÷ Talus, geometric mean", statistics.geometric_mean(ratios), "×", "at least 3")


if __name__ == "__main__":
    main()
