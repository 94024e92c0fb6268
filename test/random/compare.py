"""Runs a program in several ways, and compares each with the oracle."""
from __future__ import annotations

import math
import os
import platform
import re
import subprocess
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import cost
from program import Layout, Program
from tree import Case

NUDGE = 1e-3
"""As a share of the tolerance."""
DIRECTED_ROUNDINGS = {"x86_64": (0x400, 0x800), "aarch64": (0x400000, 0x800000)}.get(platform.machine(), ())
"""The arguments of C's `fesetround` that round up and down."""
LARGEST_NUMBER = 1e9
TIME_LIMIT = 300

Answers = list[tuple[str, list[float]]]


class Mode(NamedTuple):
    flags: tuple[str, ...]
    layout: Layout = Layout.USUAL

    def interpreted(self) -> Mode:
        return self if self.flags[0].startswith("--") else Mode(("--interpret", *self.flags), self.layout)


ORACLE = Mode(("--oracle",))
PROCESSOR_MODES = {
    "native-sse2": Mode(("-O", "--cpu", "x86-64")),
    "native-avx2": Mode(("-O", "--cpu", "haswell")),
    "interpreted-avx512": Mode(("--interpret", "-O", "--cpu", "skylake-avx512")),
}
MODES = {
    "interpreted": Mode(("--interpret", "-O")),
    "interpreted-O0": Mode(("--interpret", "-O0")),
    "interpreted-split": Mode(("--interpret", "-O"), Layout.SPLIT),
    "native": Mode(("-O",)),
    "native-O0": Mode(("-O0",)),
    "native-split": Mode(("-O",), Layout.SPLIT),
    "native-O0-split": Mode(("-O0",), Layout.SPLIT),
    "cost": Mode(("--count-work", "-O"), Layout.JOINED),
    "cost-O0": Mode(("--count-work", "-O0"), Layout.JOINED),
    **PROCESSOR_MODES,
}
COST_MODES = ("cost", "cost-O0")


class Stopped(Exception):
    """The compiler or the program failed, with this message."""


class Fault(NamedTuple):
    program: Program
    mode: str
    message: str

    def kind(self) -> str:
        """The message without what changes as a program shrinks."""
        return re.sub(r"""'[^']*'|"[^"]*"|\S*[\d%@/]\S*|\s""", "", self.message.splitlines()[0])


def parse(output: str) -> dict[int, Answers]:
    cases: dict[int, Answers] = {}
    answers: Answers = []
    for line in output.splitlines():
        label, *words = re.split(r"[][, ]+", line.rstrip("[]"))
        if label == "case":
            answers = cases[int(words[0])] = []
        else:
            answers.append((label, [float(word) for word in words if word]))
    return cases


def are_close(expected: list[float], actual: list[float], tolerance: float) -> bool:
    allowed = tolerance * max([1.0] + [abs(x) for x in expected])
    return len(expected) == len(actual) and all(abs(a - b) <= allowed for a, b in zip(expected, actual))


def difference(expected: Answers, actual: Answers, tolerance: float) -> str | None:
    if [label for label, _ in expected] != [label for label, _ in actual]:
        return f"other lines are printed\nexpected {expected}\nactual   {actual}"
    gradients = [numbers for label, numbers in expected if label == "gradient"]
    for (label, numbers), (_, others) in zip(expected, actual):
        wanted = gradients[0] if label == "gradient" else numbers
        if not are_close(wanted, others, tolerance):
            return f"the answers differ\nexpected {label} {wanted}\nactual   {label} {others}"
    return None


class Checker:
    def __init__(self, talus: Path, folder: Path) -> None:
        self.talus, self.folder = talus, folder
        self.ill_conditioned: set[int] = set()

    def run(self, program: Program, mode: Mode, nudge: float = 0, rounding: int = 0,
            size: int = 0) -> dict[int, Answers]:
        main = program.write(self.folder / "source", mode.layout)
        command = [str(self.talus), "run", "-j", "1", "--cache-dir", str(self.folder / "cache"), *mode.flags, str(main),
                   "--", str(nudge), str(rounding), str(size)]
        environment = {**os.environ, "TALUS_VERIFY": "1", "TALUS_CHECK_LEAKS": "1", "TALUS_THREADS": "2"}
        try:
            result = subprocess.run(command, env=environment, capture_output=True, text=True, errors="replace",
                                    timeout=TIME_LIMIT)
        except subprocess.TimeoutExpired:
            raise Stopped("it does not end") from None
        if result.returncode != 0:
            lines = result.stderr.splitlines() or [f"status {result.returncode}"]
            start = next((i for i, line in enumerate(lines) if "error" in line), 0)
            raise Stopped("\n".join(lines[start:start + 8]))
        return parse(result.stdout)

    def is_sensitive(self, program: Program, mode: Mode, answers: Answers) -> bool:
        """Whether the answers move when the input is nudged, or when all arithmetic rounds up or down.

        Only the latter shows what `(huge + x) - huge` loses. It is tried in the interpreter alone, since vectorized
        math functions may count on rounding to the nearest.
        """
        case = program.cases[0]

        def moves(before: Answers, after: dict[int, Answers]) -> bool:
            return not all(are_close(old, new, case.tolerance) for (_, old), (_, new) in zip(before, after[case.number])
                           if all(map(math.isfinite, old)))

        try:
            if moves(answers, self.run(program, mode, nudge=NUDGE * case.tolerance)):
                return True
            nearest = self.run(program, mode.interpreted())[case.number]
            return any(moves(nearest, self.run(program, mode.interpreted(), rounding=rounding))
                       for rounding in DIRECTED_ROUNDINGS)
        except Stopped:
            return False

    def faults(self, program: Program, modes: Sequence[str]) -> list[Fault]:
        """At most one for each case, in a program of its own if it fails alone."""
        try:
            expected = self.run(program, ORACLE)
        except Stopped as stop:
            return self.faults_in_halves(program, modes) or [Fault(program, "oracle", str(stop))]
        for number, answers in expected.items():
            if not all(abs(x) < LARGEST_NUMBER for _, numbers in answers for x in numbers):
                self.ill_conditioned.add(number)
        found: list[Fault] = []
        for mode in modes:
            faulty = {case.number for fault in found for case in fault.program.cases}
            cases = [case for case in program.cases if case.number not in faulty | self.ill_conditioned]
            found += self.faults_in_mode(Program(program.size, cases), mode, expected)
        return found

    def faults_in_halves(self, program: Program, modes: Sequence[str]) -> list[Fault]:
        return [fault for half in halves(program) for fault in self.faults(half, modes)]

    def faults_in_mode(self, program: Program, mode: str, expected: dict[int, Answers]) -> list[Fault]:
        if not program.cases:
            return []
        try:
            if mode in COST_MODES:
                return self.dear_gradients(program, mode)
            actual = self.run(program, MODES[mode])
        except Stopped as stop:
            inner = [fault for half in halves(program) for fault in self.faults_in_mode(half, mode, expected)]
            return inner or [Fault(program, mode, str(stop))]
        return self.wrong_answers(program, mode, expected, actual)

    def wrong_answers(self, program: Program, mode: str, expected: dict[int, Answers],
                      actual: dict[int, Answers]) -> list[Fault]:
        found = []
        for case in program.cases:
            alone = Program(program.size, [case])
            wanted, got = expected[case.number], actual.get(case.number, [])
            message = difference(wanted, got, case.tolerance)
            if message and (self.is_sensitive(alone, ORACLE, wanted) or self.is_sensitive(alone, MODES[mode], got)):
                self.ill_conditioned.add(case.number)
            elif message:
                found.append(Fault(alone, mode, message))
        return found

    def dear_gradients(self, program: Program, mode: str) -> list[Fault]:
        def measure(cases: Sequence[Case], size: int) -> dict[int, cost.Work]:
            printed = self.run(cost.measuring(cases), MODES[mode], size=size)
            return {number: cost.Work(*answers[-1][1]) for number, answers in printed.items()}

        return [Fault(Program(program.size, [case]), mode, message)
                for case, message in cost.growing(program.cases, measure)]


def halves(program: Program) -> list[Program]:
    middle = len(program.cases) // 2
    return [Program(program.size, cases) for cases in (program.cases[:middle], program.cases[middle:]) if middle]
