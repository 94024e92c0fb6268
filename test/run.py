#!/usr/bin/python3
"""Runs the tests of a finished build: all of them, or those under the given paths."""
import argparse
import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

from harness.diagnostic_coverage import coverage_faults

TESTS = Path(__file__).resolve().parent
LLVM = Path(os.environ.get("TALUS_LLVM_ROOT", "/usr/lib/llvm-19"))


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("paths", nargs="*", type=Path, help="tests, or folders of them")
    parser.add_argument("--build", type=Path, default=TESTS.parent / "build", help="the build folder")
    parser.add_argument("-j", "--jobs", type=int, default=len(os.sched_getaffinity(0)))
    parser.add_argument("--filter", default=".", help="only the tests whose names match this regular expression")
    parser.add_argument("--modes", default="-O,-O0", help="how test/programs run, as in --modes=-O0,--interpret")
    parser.add_argument("--brief", action="store_true", help="one line for each failure")
    parser.add_argument("--heavy-python", type=Path, help="a Python that has JAX, PyTorch and Dask")
    return parser.parse_args()


def run_lit(arguments: argparse.Namespace, scratch: Path) -> tuple[int, int]:
    """The numbers of tests that passed and that failed."""
    results = scratch / "results.json"
    parameters = {"build": arguments.build.resolve(), "llvm_tools": LLVM / "bin", "modes": arguments.modes}
    if arguments.heavy_python:
        parameters["heavy_python"] = arguments.heavy_python.absolute()
    command = [sys.executable, str(LLVM / "build/utils/lit/lit.py"), "--succinct", "--no-progress-bar",
               f"--workers={arguments.jobs}", f"--filter={arguments.filter}", f"--output={results}",
               *([] if arguments.brief else ["--verbose"]),
               *(f"--param={name}={value}" for name, value in parameters.items()),
               *map(str, arguments.paths or [TESTS])]
    environment = {**os.environ, "PYTHONPATH": str(TESTS), "TALUS_CACHE_DIR": str(scratch / "cache"),
                   "TALUS_DIAGNOSTIC_LOG": str(scratch / "diagnostics.log"),
                   # A report ends a tool with status 1, which a test of an error would take for a pass.
                   "ASAN_OPTIONS": f"log_path={scratch}/report:allocator_may_return_null=1"}
    status = subprocess.run(command, env=environment, stdout=subprocess.DEVNULL if arguments.brief else None).returncode
    tests = json.loads(results.read_text())["tests"] if results.exists() else []
    failures = [test for test in tests if test["code"] not in ("PASS", "XFAIL", "UNSUPPORTED", "EXCLUDED")]
    if arguments.brief:
        for test in failures:
            print("FAIL", test["name"].removeprefix("Talus :: "), " ".join(test["output"].split())[:200])
    return sum(test["code"] == "PASS" for test in tests), max(len(failures), int(status != 0))


def main() -> int:
    arguments = parse_arguments()
    with tempfile.TemporaryDirectory(prefix="talus-test-") as folder:
        log = Path(folder) / "diagnostics.log"
        log.touch()
        passed, failed = run_lit(arguments, Path(folder))
        for report in Path(folder).glob("report.*"):
            if "SUMMARY" in (text := report.read_text(errors="replace")):
                print("FAIL sanitizer:", text)
                failed += 1
        if not arguments.paths and arguments.filter == ".":
            faults = coverage_faults(TESTS.parent, log)
            for fault in faults:
                print("FAIL diagnostic coverage:", fault)
            passed, failed = passed + (not faults), failed + bool(faults)
    print(f"{passed} passed, {failed} failed")
    return 1 if failed else 0


if __name__ == "__main__":
    sys.exit(main())
