"""Talus functions inside JAX, beside the same functions written in JAX. It needs JAX and NumPyro."""
import time
from collections.abc import Callable
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from numpyro.infer.hmc import hmc

from timing import BENCH, benchmark, interleaved_medians, python_package, report
from workloads import ROSENBROCK

SOURCE = ROSENBROCK + """
@differentiable(reverse)
public func waves(_ x: [Double]) -> Double {
    var total = 0.0
    for i in 1..<x.count { total += sin(x[i]) * exp(-x[i - 1] * x[i - 1]) }
    return total
}
"""
Function = Callable[..., Any]


def rosenbrock(x: Any) -> Any:
    return jnp.sum(100 * (x[1:] - x[:-1]**2)**2 + (1 - x[:-1])**2)


def waves(x: Any) -> Any:
    return jnp.sum(jnp.sin(x[1:]) * jnp.exp(-x[:-1]**2))


def log_density(log_scales: Any, observed: Any) -> Any:
    """As in examples/python/Trend.talus."""
    level_noise, slope_noise, noise = jnp.exp(2 * log_scales)

    def step(state: Any, item: Any) -> Any:
        (level, slope, level_variance, covariance, slope_variance, total), (value, weight) = state, item
        level += slope
        level_variance += 2 * covariance + slope_variance + level_noise
        covariance += slope_variance
        slope_variance += slope_noise
        surprise, variance = value - level, level_variance + noise
        level_gain, slope_gain = weight * level_variance / variance, weight * covariance / variance
        return (level + level_gain * surprise, slope + slope_gain * surprise, level_variance * (1 - level_gain),
                covariance * (1 - level_gain), slope_variance - slope_gain * covariance,
                total - weight * (jnp.log(variance) + surprise**2 / variance) / 2), None

    start = (0.0, 0.0, 10.0, 0.0, 1.0, -jnp.sum((log_scales + 1)**2) / 8)
    return jax.lax.scan(step, start, (np.nan_to_num(observed), 1.0 * ~np.isnan(observed)))[0][-1]


def scanned(f: Function) -> Any:
    return jax.grad(lambda x: jax.lax.scan(lambda x, _: (x - 1e-6 * f(x), None), x, length=1000)[0].sum())


def timer(f: Function, x: Any, count: int) -> Callable[[], float]:
    def measure() -> float:
        start = time.perf_counter()
        for _ in range(count):
            f(x).block_until_ready()
        return (time.perf_counter() - start) / count * 1e6
    return measure


def sampler(density: Function, observed: Any) -> Callable[[], float]:
    """It gives the gradients a second of 200 transitions of NUTS, of which half adapt the step."""
    start, transition = hmc(lambda log_scales: -density(log_scales, observed), algo="NUTS")
    state = start(jnp.zeros(3), num_warmup=100, rng_key=jax.random.key(0))
    run = jax.jit(lambda state: jax.lax.scan(lambda s, _: (transition(s), s.num_steps), state, length=200)[1].sum())
    run(state).block_until_ready()

    def measure() -> float:
        began = time.perf_counter()
        return int(run(state)) / (time.perf_counter() - began)
    return measure


def main() -> None:
    jax.config.update("jax_enable_x64", True)
    with benchmark(__doc__, repeats=7) as (compiler, repeats):
        talus = python_package(compiler)
        model, random = talus.compile(SOURCE), np.random.default_rng(0)
        batch = jnp.asarray(random.random((1000, 10)))
        cases: list[tuple[str, Function, Any, int, float]] = [
            ("jit(grad)", jax.grad, batch[0], 2000, 1.5),
            ("jit(vmap(grad)) of 1,000", lambda f: jax.vmap(jax.grad(f)), batch, 100, 1.5),
            ("jit(grad(scan)) of 1,000", scanned, batch[0], 50, 5)]
        for twin in rosenbrock, waves:
            for name, transform, x, count, goal in cases:
                both = [jax.jit(transform(f)) for f in (getattr(model, twin.__name__).as_jax(), twin)]
                np.testing.assert_allclose(both[0](x), both[1](x), rtol=1e-9, atol=1e-12)
                ours, theirs = interleaved_medians(repeats, *(timer(f, x, count) for f in both))
                report(f"{twin.__name__}, {name}: {ours:.0f} us / {theirs:.0f} us", ours / theirs, "x",
                       f"goal: at most {goal}")

        observed = np.cumsum(np.cumsum(random.normal(0, 0.05, 1000)) + random.normal(0, 0.5, 1000))
        observed = np.where(random.random(1000) < 0.3, np.nan, observed + random.normal(0, 1, 1000))
        densities = talus.load(BENCH.parent / "examples/python/Trend.talus").logDensity.as_jax(), log_density
        slopes = [jax.grad(f)(jnp.zeros(3), observed) for f in densities]
        np.testing.assert_allclose(slopes[0], slopes[1], rtol=1e-9)
        ours, theirs = interleaved_medians(repeats, *(sampler(f, observed) for f in densities))
        report(f"NUTS, gradients a second: {ours:.0f} / {theirs:.0f}", ours / theirs, "x", "goal: at least 3")


if __name__ == "__main__":
    main()
