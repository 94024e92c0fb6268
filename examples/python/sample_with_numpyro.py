"""Samples a Talus log density with NumPyro's NUTS, and plots the posterior beside the true values.

    python3 sample_with_numpyro.py [posterior.png]
"""
import sys
from pathlib import Path

import jax
import numpy as np
from matplotlib.figure import Figure
from numpyro.infer import MCMC, NUTS

import talus

TRUE_SCALES = {"level": 0.5, "slope": 0.05, "observation": 1.0}


def main() -> None:
    jax.config.update("jax_enable_x64", True)
    random = np.random.default_rng(1)
    level_steps, slope_steps, errors = (random.normal(0, scale, 1000) for scale in TRUE_SCALES.values())
    observed = np.cumsum(np.cumsum(slope_steps) + level_steps) + errors
    observed[random.random(observed.size) < 0.3] = np.nan

    log_density = talus.load(Path(__file__).with_name("Trend.talus")).logDensity.as_jax()
    sampler = MCMC(NUTS(potential_fn=lambda log_scales: -log_density(log_scales, observed)),
                   num_warmup=500, num_samples=2000, progress_bar=False)
    sampler.run(jax.random.key(0), init_params=jax.numpy.zeros(3))
    scales = np.exp(sampler.get_samples())

    figure = Figure(figsize=(9, 3), layout="constrained")
    figure.suptitle("The deviations of a trend with gaps, sampled by NUTS on a Kalman filter in Talus")
    for index, ((name, truth), samples) in enumerate(zip(TRUE_SCALES.items(), scales.T)):
        low, high = np.quantile(samples, [0.005, 0.995])
        print(f"{name}: {low:.3f} to {high:.3f}, which {'holds' if low < truth < high else 'misses'} {truth}")
        axes = figure.add_subplot(1, 3, index + 1, xlabel=name, yticks=[])
        axes.hist(samples, bins=40, label="posterior")
        axes.axvline(truth, color="black", label="true")
    axes.legend()
    figure.savefig(sys.argv[1] if len(sys.argv) > 1 else "posterior.png")


if __name__ == "__main__":
    main()
