#!/usr/bin/env python3
"""Times Hessian-vector products against gradients, and Taylor series of order 16 against order 4, on one core."""
import functools
import os
import shutil
import statistics
from pathlib import Path

from timing import BENCH, benchmark, interleaved_medians, report, run, run_clean

ORDERS = (4, 16)


def figures(program: str) -> dict[str, list[float]]:
    rows = map(str.split, run([f"./{program}"]).output.splitlines())
    return {name: [float(word) for word in words] for name, *words in rows}


def products(talus: Path, repeats: int) -> None:
    run([talus, "build", "Products.talus", "-o", "products"])
    turns = [figures("products") for _ in range(repeats)]
    for name in turns[0]:
        ratio = statistics.median(turn[name][1] / turn[name][0] for turn in turns)
        report(f"{name}: Hessian-vector product ÷ gradient", ratio, "×", "at most 2.5")


def seconds_to_build(talus: Path, order: int) -> float:
    return run_clean(talus, "build", f"Order{order}.talus", "-o", f"order{order}").seconds


def series(talus: Path, repeats: int) -> None:
    for order in ORDERS:
        Path(f"Order{order}.talus").write_text(Path("Series.talus").read_text().replace("order: 4", f"order: {order}"))
    low, high = interleaved_medians(repeats, *(functools.partial(seconds_to_build, talus, order) for order in ORDERS))
    report("taylor: order 16 ÷ order 4, to compile", high / low, "×", "at most 16")
    turns = [[figures(f"order{order}") for order in ORDERS] for _ in range(repeats)]
    for name in turns[0][0]:
        ratio = statistics.median(sixteen[name][0] / four[name][0] for four, sixteen in turns)
        report(f"taylor of {name}: order 16 ÷ order 4, to run", ratio, "×", "at most 16")


def main() -> None:
    with benchmark(__doc__, repeats=3) as (talus, repeats):
        shutil.copytree(BENCH / "higher_orders", ".", dirs_exist_ok=True)
        os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})
        products(talus, repeats)
        series(talus, repeats)


if __name__ == "__main__":
    main()
