#!/usr/bin/python3
"""Kills builds at random moments, and checks that the next build in the same cache is right."""
import argparse
import os
import random
import signal
import subprocess
import sys
import tempfile
import time
from pathlib import Path

SOURCES = {
    "Inner": "@differentiable(reverse)\npublic func inner(_ x: Double) -> Double {{ {} * x * x }}\n",
    "Outer": "import Inner\n@inlinable public func outer(_ x: Double) -> Double {{ inner(x) + {} * x }}\n",
    "Main": "import Outer\nprint(gradient(at: 1.0, of: outer) + {})\n",
}


class Project:
    """Three modules, each with a number that shows in the program's output."""

    def __init__(self, talus: Path, folder: Path) -> None:
        self.folder, self.program = folder, folder / "app"
        self.command = [str(talus), "build", str(folder / "Main.talus"), "-o", str(self.program),
                        "--cache-dir", str(folder / "cache")]
        self.numbers: dict[str, int] = {}
        for module in SOURCES:
            self.edit(module, 1)

    def edit(self, module: str, number: int) -> None:
        self.numbers[module] = number
        (self.folder / f"{module}.talus").write_text(SOURCES[module].format(number))

    def expected(self) -> str:
        return f"{sum(self.numbers.values()) + self.numbers['Inner']}.0\n"

    def output(self) -> str:
        return subprocess.run([self.program], capture_output=True, text=True, check=True).stdout

    def build(self) -> float:
        """The seconds that it took."""
        start = time.monotonic()
        subprocess.run(self.command, check=True)
        return time.monotonic() - start

    def kill_build(self, delay: float, spares_workers: bool) -> bool:
        """Whether the build was still running. Workers that are spared go on beside the next build."""
        with subprocess.Popen(self.command, start_new_session=True, stderr=subprocess.DEVNULL) as build:
            time.sleep(delay)
            (os.kill if spares_workers else os.killpg)(build.pid, signal.SIGKILL)
        return build.returncode == -signal.SIGKILL


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("talus", type=Path)
    parser.add_argument("--kills", type=int, default=200)
    arguments = parser.parse_args()
    chance = random.Random(0)
    with tempfile.TemporaryDirectory(prefix="talus-kill-", ignore_cleanup_errors=True) as folder:
        project = Project(arguments.talus, Path(folder))
        duration, kills = project.build(), 0
        while kills < arguments.kills:
            before = project.expected()
            for module in chance.sample(list(SOURCES), chance.randint(1, len(SOURCES))):
                project.edit(module, chance.randrange(1000))
            was_killed = project.kill_build(chance.uniform(0, duration), chance.random() < 0.3)
            kills, duration = kills + was_killed, duration * (1.02 if was_killed else 0.9)
            if project.output() not in (before, project.expected()):
                sys.exit(f"kill {kills} left a program that is neither the old one nor the new one")
            project.build()
            if project.output() != project.expected():
                sys.exit(f"the build after kill {kills} is wrong")
    print(f"{kills} builds were killed, and each next build was right")
    return 0


if __name__ == "__main__":
    sys.exit(main())
