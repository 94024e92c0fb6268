#!/usr/bin/python3
"""A Python call for the gradient of a small function, beside numpy.dot, arrays of structs, and memory."""
import timeit
from pathlib import Path
from typing import Any

import numpy as np

from timing import benchmark, interleaved_medians, python_package, report
from workloads import ROSENBROCK

SOURCE = ROSENBROCK + """
public struct Vec3 { public var x: Double; public var y: Double; public var z: Double }
public func points(_ all: [Vec3]) -> [Vec3] { all }
public func matrix(_ all: Matrix<Double>) -> Matrix<Double> { all }
"""


def resident_bytes() -> int:
    return int(Path("/proc/self/statm").read_text().split()[1]) * 4096


def call_many(talus: Any, function: Any, count: int) -> None:
    """One call in ten stops, and one has an argument of the wrong rank."""
    arguments = [np.ones(10)] * 8 + [np.ones(0), np.ones((2, 2))]
    failures = 0
    for i in range(count):
        try:
            function.gradient(arguments[i % 10])
        except (talus.StopError, ValueError):
            failures += 1
    assert failures == count // 5


def main() -> None:
    with benchmark(__doc__, repeats=9) as (compiler, repeats):
        talus = python_package(compiler)
        Path("Model.talus").write_text(SOURCE)
        model = talus.load("Model.talus")
        function = model.rosenbrock
        names = {"gradient": function.gradient, "dot": np.dot, "x": np.linspace(0, 1, 10)}
        gradient, dot = interleaved_medians(
            repeats, lambda: timeit.timeit("gradient(x)", globals=names, number=100_000) * 10,
            lambda: timeit.timeit("dot(x, x)", globals=names, number=100_000) * 10)
        report("numpy.dot of 10 numbers", dot, "us")
        report("gradient of 10 numbers", gradient, "us")
        report("gradient / numpy.dot", gradient / dot, "x", "goal: at most 5")
        table = np.ones((30_000, 3))
        points, matrix = interleaved_medians(repeats, lambda: timeit.timeit(lambda: model.points(table), number=200),
                                             lambda: timeit.timeit(lambda: model.matrix(table), number=200))
        report("30,000 structs in and out / the same as a Matrix", points / matrix, "x", "goal: at most 2")
        call_many(talus, function, 10_000)
        before = resident_bytes()
        call_many(talus, function, 1_000_000)
        report("growth over 1,000,000 calls, a fifth of them failing", (resident_bytes() - before) / 1024, "KiB")


if __name__ == "__main__":
    main()
