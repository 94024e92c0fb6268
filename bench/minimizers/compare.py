#!/usr/bin/env python3
"""Counts the evaluations that `lbfgs` and `levenbergMarquardt` need, beside SciPy's, and the digits that they find of
NIST's certified fits."""
import argparse
import itertools
import math
import statistics
import subprocess
import tempfile
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import scipy.optimize

from problems import Problem, read_nist, standard_problems

METHODS = ("lbfgs", "levenbergMarquardt")


class Search(NamedTuple):
    #: The sum of squares at each evaluation.
    values: list[float]
    converged: bool
    parameters: list[float]


def program_for(problems: list[Problem]) -> str:
    """Each evaluation prints its value, and each search ends in a line with its result."""
    models = list(dict.fromkeys(tuple(problem.formulas) for problem in problems))
    cases = "".join(f"    case {k}: return [{', '.join(formulas)}]\n" for k, formulas in enumerate(models))
    calls = "".join(f"search({models.index(tuple(problem.formulas))}, {problem.table}, {problem.start}, "
                    f"[{', '.join(f'({low})...({high})' for low, high in problem.bounds)}])\n" for problem in problems)
    return f"""import Optimize
func terms(_ model: Int, _ b: [Double], _ x: [Double]) -> [Double] {{
    switch model {{
{cases}    default: return []
    }}
}}
func search(_ model: Int, _ table: [[Double]], _ start: [Double], _ given: [ClosedRange<Double>]) {{
    let bounds = given.isEmpty ? start.map {{ _ in -Double.infinity...Double.infinity }} : given
    let residuals = {{ (b: [Double]) -> [Double] in
        let all = table.flatMap {{ terms(model, b, $0) }}
        print(squaredNorm(all))
        return all
    }}
    let first = lbfgs(from: start, bounds: bounds) {{ squaredNorm(residuals($0)) }}
    print("end", first.converged, first.parameters)
    let second = levenbergMarquardt(from: start, bounds: bounds, residuals: residuals)
    print("end", second.converged, second.parameters)
}}
{calls}"""


def run_talus(talus: Path, problems: list[Problem]) -> dict[str, list[Search]]:
    with tempfile.TemporaryDirectory() as folder:
        source = Path(folder) / "Main.talus"
        source.write_text(program_for(problems))
        output = subprocess.run([talus, "run", source], check=True, stdout=subprocess.PIPE, text=True).stdout
    searches: list[Search] = []
    values: list[float] = []
    for line in output.splitlines():
        if not line.startswith("end"):
            values.append(float(line))
            continue
        _, converged, parameters = line.split(" ", 2)
        # The Jacobian at a point that was just tried is not an evaluation of the function, for SciPy either.
        distinct = [value for value, _ in itertools.groupby(values)] if len(searches) % 2 else values
        searches.append(Search(distinct, converged == "true", list(map(float, parameters[1:-1].split(",")))))
        values = []
    return {method: searches[k::2] for k, method in enumerate(METHODS)}


def run_scipy(method: str, problem: Problem, tight: bool) -> Search:
    names = {"pow": pow, "atan": np.arctan, **{name: getattr(np, name) for name in "exp log sqrt sin cos".split()}}
    code = compile(f"[{', '.join(problem.formulas)}]", problem.name, "eval")
    values: list[float] = []

    def residuals(b: Any) -> Any:
        columns = np.array(problem.table).T
        return np.concatenate([np.atleast_1d(term) for term in eval(code, {**names, "b": b, "x": columns})])

    def jacobian(b: Any) -> Any:
        return np.array([residuals(b + 1e-100j * unit).imag * 1e100 for unit in np.eye(len(b))]).T

    def counted(b: Any) -> Any:
        terms = residuals(b)
        if method == "lbfgs" or not values or values[-1] != terms @ terms:
            values.append(terms @ terms)
        return terms

    def objective(b: Any) -> Any:
        terms = counted(b)
        return terms @ terms, 2 * terms @ jacobian(b)

    start = np.array(problem.start, dtype=float)
    with np.errstate(all="ignore"):
        if method == "lbfgs":
            options = {"ftol": 0, "gtol": 1e-8} if tight else {}
            result = scipy.optimize.minimize(objective, start, jac=True, method="L-BFGS-B", options=options,
                                             bounds=problem.bounds or None)
        else:
            how: dict[str, Any] = {"bounds": np.array(problem.bounds).T} if problem.bounds else {"method": "lm"}
            limits = {"xtol": 1e-10, "ftol": 1e-15, "gtol": 1e-15, "max_nfev": 1000} if tight else {}
            result = scipy.optimize.least_squares(counted, start, jacobian, x_scale="jac", **how, **limits)
    return Search(values, result.success, list(result.x))


def evaluations_to_reach(search: Search, value: float) -> float:
    return next((k + 1 for k, found in enumerate(search.values) if found <= value), math.inf)


def compare_evaluations(talus: Path) -> None:
    problems = standard_problems()
    for method, searches in run_talus(talus, problems).items():
        print(f"\n{method}: evaluations by Talus and SciPy, to reach the value at which SciPy stops, and in all\n"
              f"{'':<30}{'to reach it':>14}{'Talus':>8}{'SciPy':>8}{'tight':>8}   least values")
        rows = []
        for problem, ours in zip(problems, searches):
            theirs, tight = run_scipy(method, problem, False), run_scipy(method, problem, True)
            # Below the last term, a sum of squares is all rounding.
            goal = np.nanmin(theirs.values) * (1 + 1e-9) + 1e-24 * theirs.values[0]
            row = (evaluations_to_reach(ours, goal), evaluations_to_reach(theirs, goal), len(ours.values),
                   len(theirs.values), len(tight.values))
            rows.append(row)
            print(f"{problem.name:<30}{row[0]:>7}{row[1]:>7}{row[2]:>8}{row[3]:>8}{row[4]:>8}  ",
                  *(f"{np.nanmin(search.values):9.2e}" for search in (ours, theirs, tight)),
                  "another minimum, left out" if row[0] == math.inf else "" if ours.converged else "not converged")
        for what, top, bottom in (("at equal accuracy", 0, 1), ("by default", 2, 3), ("SciPy's tight", 2, 4)):
            mean = statistics.geometric_mean(row[top] / row[bottom] for row in rows if row[0] < math.inf)
            print(f"Talus ÷ SciPy, geometric mean, {what}: {mean:.2f}")


def digits(problem: Problem, search: Search) -> float:
    worst = max(abs(found / certified - 1) for found, certified in zip(search.parameters, problem.certified))
    return -math.log10(max(worst, 1e-11)) if math.isfinite(worst) else 0


def compare_fits(talus: Path, folder: Path) -> None:
    problems = [problem for path in sorted(folder.glob("*.dat")) for problem in read_nist(path)]
    if not problems:
        raise SystemExit(f"{folder} holds none of NIST's .dat files")
    for method, searches in run_talus(talus, problems).items():
        theirs = [run_scipy(method, problem, True) for problem in problems]
        for name, results in ((method, searches), ("SciPy", theirs)):
            solved = [digits(*pair) for pair in zip(problems, results) if digits(*pair) >= 4 and pair[1].converged]
            print(f"\n{name} solves {len(solved)} of {len(problems)} to 4 digits or more; the worst of them has",
                  f"{min(solved):.1f}. Evaluations: {sum(len(search.values) for search in results)}")
        for problem, search in zip(problems, searches):
            if digits(problem, search) < 4 or not search.converged:
                print(f"  Talus, {problem.name}: {digits(problem, search):.1f} digits, converged: {search.converged},",
                      f"{len(search.values)} evaluations, value {np.nanmin(search.values):.6g}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("nist", nargs="?", type=Path, help="the folder of NIST's files for nonlinear regression")
    parser.add_argument("--talus", type=Path, default=Path(__file__).resolve().parents[2] / "build/bin/talus")
    arguments = parser.parse_args()
    compare_evaluations(arguments.talus)
    if arguments.nist:
        compare_fits(arguments.talus, arguments.nist)


if __name__ == "__main__":
    main()
