"""The inputs of the comparison, from a fixed seed."""
import random
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

Inputs = dict[str, Any]


@dataclass(frozen=True)
class Workload:
    name: str
    module: str
    # None where the eval times only derivatives.
    function: str | None
    derivative: str
    make: Callable[[random.Random], Inputs]


def uniform(rng: random.Random, count: int) -> list[float]:
    return [rng.random() for _ in range(count)]


def normal(rng: random.Random, rows: int, columns: int) -> list[list[float]]:
    return [[rng.gauss(0, 1) for _ in range(columns)] for _ in range(rows)]


def llsq(n: int, m: int) -> Workload:
    return Workload(f"llsq, n {n:,}, m {m}", "llsq", "primal", "gradient", lambda rng: {"x": uniform(rng, m), "n": n})


def lse(n: int) -> Workload:
    return Workload(f"lse, n {n:,}", "lse", "primal", "gradient", lambda rng: {"x": uniform(rng, n)})


def det(size: int) -> Workload:
    return Workload(f"det, {size}", "det", "primal", "gradient",
                    lambda rng: {"A": uniform(rng, size * size), "ell": size})


def ode(n: int, steps: int) -> Workload:
    return Workload(f"ode, n {n:,}, s {steps}", "ode", "primal", "gradient",
                    lambda rng: {"x": uniform(rng, n), "s": steps})


def kmeans(k: int, n: int, d: int) -> Workload:
    def make(rng: random.Random) -> Inputs:
        points = [uniform(rng, d) for _ in range(n)]
        return {"points": points, "centroids": points[-k:]}
    return Workload(f"kmeans, k {k:,}, n {n:,}, d {d}", "kmeans", "cost", "dir", make)


def gmm(d: int, k: int, n: int) -> Workload:
    def make(rng: random.Random) -> Inputs:
        return {"d": d, "k": k, "n": n, "m": 0, "gamma": 1.0, "x": normal(rng, n, d), "alpha": normal(rng, 1, k)[0],
                "mu": [uniform(rng, d) for _ in range(k)], "q": normal(rng, k, d),
                "l": normal(rng, k, d * (d - 1) // 2)}
    return Workload(f"gmm, d {d}, k {k}, n {n:,}", "gmm", "objective", "jacobian", make)


def ba(cameras: int, points: int, observations: int) -> Workload:
    def make(rng: random.Random) -> Inputs:
        return {"n": cameras, "m": points, "p": observations, "cam": uniform(rng, 11), "w": rng.random(),
                "x": [5 + x for x in uniform(rng, 3)], "feat": uniform(rng, 2)}
    return Workload(f"ba, {observations:,} observations", "ba", "objective", "jacobian", make)


def nested(module: str, modes: str, inputs: Inputs) -> Workload:
    return Workload(f"{module}, {modes}", module, None, modes, lambda _: inputs)


def workloads(scale: int) -> list[Workload]:
    """With `scale` times the work; a determinant has about ten times the work at the next size."""
    larger = len(str(scale)) - 1
    return [
        llsq(1024 * scale, 128), llsq(16392 * scale, 128),
        lse(20_000 * scale), lse(1_280_000 * scale),
        det(8 + larger), det(10 + larger),
        ode(1000 * scale, 100), ode(100_000 * scale, 10),
        kmeans(100, 10_000 * scale, 8), kmeans(1000, 10_000 * scale, 16),
        gmm(10, 25, 1000 * scale), gmm(64, 25, 1000 * scale),
        ba(49, 7776, 31_843 * scale), ba(257, 65_132, 225_911 * scale),
        *(nested("particle", modes, {"w": 0.0}) for modes in ("ff", "fr", "rf", "rr")),
        *(nested("saddle", modes, {"start": [1.0, 1.0]}) for modes in ("ff", "fr", "rf", "rr")),
    ]
