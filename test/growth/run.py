#!/usr/bin/python3
"""Checks that each pattern's gradient is right, and that its work grows no faster than the function's.

A pattern is a file that defines `func f(_ x: [Double]) -> Double`. It may import what is in Inputs/modules.
"""
import argparse
import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

HERE = Path(__file__).resolve().parent
CHECKED_SIZE = 23
MEASURED_SIZES = (100, 1000)
ALLOWED_GROWTH = 1.25
"""A gradient that copies an array in each pass of a loop has a ratio that grows nearly as the size does."""
TOLERANCE = 1e-9

# For each size it prints the function's work, the gradient's work, and the two results.
MAIN = """
func measuredValue(_ x: [Double]) -> Double { f(x) }
func measuredGradient(_ x: [Double]) -> [Double] { gradient(at: x, of: f) }
for size in CommandLine.arguments.dropFirst() {
    let point = (0..<Int(size)!).map { 0.5 + 0.4 * sin(Double($0)) }
    let start = now()
    let value = measuredValue(point)
    let middle = now()
    let slopes = measuredGradient(point)
    print([[middle - start, now() - middle], [value], slopes])
}
"""


class Failure(Exception):
    pass


def run(talus: Path, source: Path, flags: list[str], sizes: list[int]) -> list[list[list[float]]]:
    command = [str(talus), "run", "-j", "1", "--cache-dir", str(source.parent / "cache"), *flags,
               "-I", str(HERE / "Inputs/modules"), str(source), "--", *map(str, sizes)]
    result = subprocess.run(command, env={**os.environ, "TALUS_VERIFY": "1"}, capture_output=True, text=True)
    if result.returncode != 0:
        raise Failure(f"{' '.join(flags)} ends with status {result.returncode}\n{result.stderr.strip()}")
    try:
        return [json.loads(line) for line in result.stdout.splitlines()]
    except ValueError:
        raise Failure(f"{' '.join(flags)} prints what is not a list of finite numbers") from None


def are_close(expected: list[float], actual: list[float]) -> bool:
    allowed = TOLERANCE * max([1.0] + [abs(x) for x in expected])
    return len(expected) == len(actual) and all(abs(a - b) <= allowed for a, b in zip(expected, actual))


def check(talus: Path, pattern: Path, folder: Path) -> str:
    """Gives the ratios as text, or raises a `Failure`."""
    source = folder / "Main.talus"
    source.write_text(pattern.read_text() + MAIN)
    [(_, value, slopes)] = run(talus, source, ["--oracle"], [CHECKED_SIZE])
    report, grows = [], False
    for level in ("-O", "-O0"):
        checked, *measured = run(talus, source, ["--count-work", level], [CHECKED_SIZE, *MEASURED_SIZES])
        if not (are_close(value, checked[1]) and are_close(slopes, checked[2])):
            raise Failure(f"{level} differs from the oracle\nexpected {value} {slopes}\nactual   {checked[1:]}")
        small, large = (of_gradient / of_function for (of_function, of_gradient), _, _ in measured)
        report.append(f"{level} {small:.1f} to {large:.1f}")
        grows |= large > ALLOWED_GROWTH * small
    if grows:
        raise Failure(f"the ratio of work grows: {', '.join(report)}")
    return ", ".join(report)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--talus", type=Path, default=HERE.parents[1] / "build/bin/talus")
    parser.add_argument("paths", type=Path, nargs="*", default=[HERE / "Inputs"], help="patterns, or folders of them")
    arguments = parser.parse_args()
    patterns = [file for path in arguments.paths
                for file in (sorted(path.glob("*.talus")) if path.is_dir() else [path])]
    failed = 0
    with tempfile.TemporaryDirectory(prefix="talus-growth-") as folder:
        for pattern in patterns:
            try:
                print(f"{pattern.stem}: {check(arguments.talus, pattern, Path(folder))}", flush=True)
            except (Failure, OSError) as failure:
                print(f"{pattern.stem} FAILS: {failure}", flush=True)
                failed += 1
    print(f"{len(patterns) - failed} pass, {failed} fail")
    return 1 if failed or not patterns else 0


if __name__ == "__main__":
    sys.exit(main())
