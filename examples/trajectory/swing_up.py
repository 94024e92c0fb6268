"""Optimizes a trajectory with SciPy, on Talus's sparse Jacobian and Hessians, and draws it.

    python3 swing_up.py [trajectory.png]
"""
import sys
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib import colormaps
from matplotlib.figure import Figure
from scipy.optimize import NonlinearConstraint, minimize

import talus

KNOTS = 101


def draw(knots: Any, path: str) -> None:
    times = np.linspace(0, 2, KNOTS)
    figure = Figure(figsize=(9, 3.4), layout="constrained")
    scene, pushes = figure.subplots(1, 2, width_ratios=(3, 2))
    tips = np.array([knots[:, 0] + 0.5 * np.sin(knots[:, 1]), -0.5 * np.cos(knots[:, 1])])
    scene.plot(*tips, color="lightgray")
    for k in range(0, KNOTS, 5):
        color = colormaps["viridis"](k / KNOTS)
        scene.plot([knots[k, 0], tips[0, k]], [0, tips[1, k]], "-o", markevery=[1], color=color)
        scene.plot(knots[k, 0], 0, "s", color=color)
    scene.set(aspect="equal", xlabel="metres", title="the cart and its pole, from dark to light")
    pushes.plot(times, knots[:, 4])
    pushes.set(xlabel="seconds", ylabel="newtons", title="the push")
    figure.savefig(path, dpi=90)


def main() -> None:
    model = talus.load(Path(__file__).with_name("CartPole.talus"))
    guess = np.outer(np.linspace(0, 1, KNOTS), [1, np.pi, 0, 0, 0]).ravel()
    physics = NonlinearConstraint(model.defects, 0, 0, jac=model.defects.sparse_jacobian,
                                  hess=model.weightedDefects.sparse_hessian)
    best = minimize(model.effort.value_and_gradient, guess, jac=True, hess=model.effort.sparse_hessian,
                    constraints=physics, method="trust-constr", options={"gtol": 1e-6})
    print(f"{best.x.size} variables, {model.defects.sparse_jacobian(best.x).nnz} entries in the Jacobian")
    print(f"effort {best.fun:.1f}, largest defect {best.constr_violation:.6f}")
    draw(best.x.reshape(KNOTS, 5), sys.argv[1] if len(sys.argv) > 1 else "trajectory.png")


if __name__ == "__main__":
    main()
