#!/usr/bin/env python3
"""Run tools that speak GradBench's protocol on the same inputs in turn, on one core, and compare them.

Prints a table of median times, and each tool's geometric mean against the first. Exits with 1 if answers differ.
"""
import argparse
import json
import math
import os
import random
import re
import statistics
import subprocess
import sys
from pathlib import Path
from typing import Any

from chart import draw
from workloads import Inputs, workloads

# Milliseconds by workload and tool.
Times = dict[str, dict[str, float]]


class Peer:
    def __init__(self, path: Path) -> None:
        self.process = subprocess.Popen([path.resolve()], stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)
        self.sent = 0
        self.defined: dict[str, bool] = {}
        self.name: str = self.ask(kind="start").get("tool", path.stem)

    def ask(self, **message: Any) -> dict[str, Any]:
        assert self.process.stdin and self.process.stdout
        print(json.dumps({"id": self.sent} | message), file=self.process.stdin, flush=True)
        self.sent += 1
        line = self.process.stdout.readline()
        if not line:
            sys.exit(f"{self.process.args!r} ended without an answer")
        reply: dict[str, Any] = json.loads(line)
        return reply

    def evaluate(self, module: str, function: str, inputs: Inputs) -> tuple[Any, float] | None:
        """The answer and the median milliseconds, or None if the tool lacks the function."""
        if module not in self.defined:
            self.defined[module] = self.ask(kind="define", module=module)["success"]
        if not self.defined[module]:
            return None
        reply = self.ask(kind="evaluate", module=module, function=function, input=inputs)
        if not reply["success"]:
            print(f"{self.name} failed on {module} {function}: {reply.get('error')}", file=sys.stderr)
            return None
        times = [timing["nanoseconds"] for timing in reply["timings"] if timing["name"] == "evaluate"]
        return reply["output"], statistics.median(times) / 1e6


def agree(a: Any, b: Any) -> bool:
    if isinstance(a, dict):
        return isinstance(b, dict) and a.keys() == b.keys() and all(agree(a[key], b[key]) for key in a)
    if isinstance(a, list):
        return isinstance(b, list) and len(a) == len(b) and all(map(agree, a, b))
    return isinstance(b, (int, float)) and math.isclose(a, b, rel_tol=1e-6, abs_tol=1e-8)


def measure(peers: list[Peer], module: str, function: str, inputs: Inputs) -> tuple[dict[str, float], bool]:
    results = {peer.name: result for peer in peers if (result := peer.evaluate(module, function, inputs))}
    answers = [answer for answer, _ in results.values()]
    return {name: time for name, (_, time) in results.items()}, all(agree(answers[0], other) for other in answers)


def table(title: str, times: Times, names: list[str]) -> str:
    lines = [f"| {title}, ms | " + " | ".join(names) + " |", "|---" * (len(names) + 1) + "|"]
    for workload, row in times.items():
        cells = [f"{row[name]:.3g}" if name in row else "" for name in names]
        lines.append(f"| {workload} | " + " | ".join(cells) + " |")
    ratios = [[row[name] / row[names[0]] for row in times.values() if {name, names[0]} <= row.keys()] for name in names]
    means = [f"{statistics.geometric_mean(column):.2f}" if column else "" for column in ratios]
    return "\n".join([*lines, f"| **÷ {names[0]}, geometric mean** | " + " | ".join(means) + " |", ""])


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tools", nargs="+", type=Path, help="executables; the others are compared with the first")
    parser.add_argument("--only", default="", help="a pattern for the names of the workloads")
    parser.add_argument("--seconds", type=float, default=0.5, help="the least time for each measurement")
    parser.add_argument("--scale", type=int, default=1, help="multiplies the work")
    parser.add_argument("-o", "--output", type=Path, help="a folder for gradbench.md and gradbench.svg")
    args = parser.parse_args()
    os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})
    peers = [Peer(path) for path in args.tools]
    derivatives: Times = {}
    functions: Times = {}
    status = 0
    for workload in workloads(args.scale):
        if not re.search(args.only, workload.name):
            continue
        inputs = workload.make(random.Random(1)) | {"min_runs": 3, "min_seconds": args.seconds}
        for times, function in ((functions, workload.function), (derivatives, workload.derivative)):
            if function:
                times[workload.name], agreed = measure(peers, workload.module, function, inputs)
                if not agreed:
                    print(f"the answers differ: {workload.name}, {function}", file=sys.stderr)
                    status = 1
    names = [peer.name for peer in peers]
    report = table("derivative", derivatives, names) + "\n" + table("function alone", functions, names)
    print(report, end="")
    if args.output:
        args.output.mkdir(parents=True, exist_ok=True)
        (args.output / "gradbench.md").write_text(report)
        (args.output / "gradbench.svg").write_text(draw(derivatives, names))
    return status


if __name__ == "__main__":
    sys.exit(main())
