"""Fits a Talus model with SciPy, using its exact gradient and Hessian, and plots the fit.

    python3 fit_with_scipy.py [fit.png]
"""
import sys
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure
from scipy.optimize import minimize

import talus


def main() -> None:
    model = talus.load(Path(__file__).with_name("Decay.talus"))
    times = np.linspace(0, 10, 200)
    observed = model.curve([2.0, 0.3, 3.0, 0.5], times) + np.random.default_rng(1).normal(0, 0.05, times.size)

    error = model.squaredError
    fit = minimize(error.value_and_gradient, [1.0, 0.5, 2.8, 0.0], args=(times, observed), jac=True,
                   hess=error.hessian, method="trust-exact")
    for name, value in zip(("amplitude", "decay", "frequency", "phase"), fit.x):
        print(f"{name} {value:.1f}")

    figure = Figure(figsize=(7, 4), layout="constrained")
    axes = figure.subplots()
    axes.plot(times, observed, ".", color="gray", label="generated data")
    axes.plot(times, model.curve(fit.x, times), label="fit")
    axes.set(xlabel="time", ylabel="signal", title="A damped oscillation, fitted through Talus's derivatives")
    axes.legend()
    figure.savefig(sys.argv[1] if len(sys.argv) > 1 else "fit.png")


if __name__ == "__main__":
    main()
