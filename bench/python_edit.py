#!/usr/bin/python3
"""Python's first gradient after an edit of one function in a module of 20, beside clang++ -O2 on a hello world."""
import itertools
import time

from timing import benchmark, hello_world, interleaved_medians, python_package, report
from workloads import Workload


def main() -> None:
    with benchmark(__doc__, repeats=9) as (compiler, repeats):
        talus = python_package(compiler)

        source = Workload("project", 1).folder / "M0.talus"
        original = source.read_text()
        numbers = itertools.count()

        def first_gradient(text: str) -> float:
            source.write_text(text)
            start = time.perf_counter()
            talus.load(source).m0f0.gradient(0.7)
            return time.perf_counter() - start

        def after_edit() -> float:
            parts = original.split("* 0.25")
            number = next(numbers)
            place = 1 + number * 47 % (len(parts) - 1)
            return first_gradient("* 0.25".join(parts[:place]) + f"* 0.25{number}1" + "* 0.25".join(parts[place:]))

        report("empty cache", first_gradient(original), "s")
        edited, commented, clang = interleaved_medians(
            repeats, after_edit, lambda: first_gradient(f"// {next(numbers)}\n{original}"), hello_world)
        report("clang++ -O2, hello world", clang, "s")
        report("after an edit / clang++", edited / clang, "x", "goal: at most 1")
        report("after a new comment / clang++", commented / clang, "x")


if __name__ == "__main__":
    main()
