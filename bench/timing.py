"""What the benchmarks of the toolchain share."""
import argparse
import importlib
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from types import ModuleType
from typing import NamedTuple

BENCH = Path(__file__).resolve().parent
Command = Sequence[str | Path]


class Run(NamedTuple):
    seconds: float
    #: Of the largest process.
    peak_bytes: int
    output: str


def run(command: Command) -> Run:
    start = time.perf_counter()
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True) as process:
        assert process.stdout
        output = process.stdout.read()
        _, status, usage = os.wait4(process.pid, 0)
    seconds = time.perf_counter() - start
    if status != 0:
        sys.exit(f"{' '.join(map(str, command))} failed:\n{output}")
    return Run(seconds, usage.ru_maxrss * 1024, output)


def interleaved_medians(repeats: int, *measures: Callable[[], float]) -> list[float]:
    """Takes turns, so that a change in the machine's load falls on all alike."""
    rounds = [[measure() for measure in measures] for _ in range(repeats)]
    return [statistics.median(times) for times in zip(*rounds)]


def report(what: str, value: float, unit: str, goal: str = "") -> None:
    print(f"{what:<58} {value:>9.3f} {unit:<4} {goal}".rstrip(), flush=True)


@contextmanager
def benchmark(description: str | None, repeats: int) -> Iterator[tuple[Path, int]]:
    """Reads the command line, and gives the compiler and the number of repeats, inside an empty folder."""
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--talus", type=Path, default=BENCH.parent / "build/bin/talus")
    parser.add_argument("--repeats", type=int, default=repeats)
    arguments = parser.parse_args()
    talus = arguments.talus.resolve()
    with tempfile.TemporaryDirectory(prefix="talus-bench-") as folder:
        os.chdir(folder)
        os.environ["TALUS_CACHE_DIR"] = str(Path(folder) / "cache")
        yield talus, arguments.repeats


def run_clean(talus: Path, *arguments: str | Path) -> Run:
    """Runs talus with an empty cache."""
    run([talus, "clean"])
    return run([talus, *arguments])


def hello_world() -> float:
    """The time of clang++ -O2 on a hello world with <iostream>, which is the unit for short builds."""
    Path("hello.cpp").write_text('#include <iostream>\nint main() { std::cout << "Hello, world\\n"; }\n')
    return run(["clang++-19", "-O2", "hello.cpp", "-o", "hello"]).seconds


def baseline() -> Path | None:
    """The compiler of an earlier release, if TALUS_BASELINE names one. Ask before `benchmark` changes the folder."""
    return Path(os.environ["TALUS_BASELINE"]).resolve() if "TALUS_BASELINE" in os.environ else None


def python_package(talus: Path) -> ModuleType:
    """The package that was built with this compiler."""
    sys.path.insert(0, str(talus.parents[1] / "lib/talus/python"))
    return importlib.import_module("talus")
