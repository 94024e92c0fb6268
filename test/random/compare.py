"""Runs a program in several ways, and compares each with the oracle."""
import math
import os
import re
import subprocess
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from program import Program

TOLERANCE = 1e-9
NUDGE = 1e-12
LARGEST_NUMBER = 1e9
TIME_LIMIT = 300

Answers = list[tuple[str, list[float]]]


class Mode(NamedTuple):
    flags: tuple[str, ...]
    is_split: bool = False


ORACLE = Mode(("--oracle",))
MODES = {
    "interpreted": Mode(("--interpret", "-O")),
    "interpreted-O0": Mode(("--interpret", "-O0")),
    "interpreted-split": Mode(("--interpret", "-O"), True),
    "native": Mode(("-O",)),
    "native-O0": Mode(("-O0",)),
    "native-split": Mode(("-O",), True),
    "native-O0-split": Mode(("-O0",), True),
}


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


def are_close(expected: list[float], actual: list[float]) -> bool:
    allowed = TOLERANCE * max([1.0] + [abs(x) for x in expected])
    return len(expected) == len(actual) and all(abs(a - b) <= allowed for a, b in zip(expected, actual))


def difference(expected: Answers, actual: Answers) -> str | None:
    if [label for label, _ in expected] != [label for label, _ in actual]:
        return f"other lines are printed\nexpected {expected}\nactual   {actual}"
    gradients = [numbers for label, numbers in expected if label == "gradient"]
    for (label, numbers), (_, others) in zip(expected, actual):
        wanted = gradients[0] if label == "gradient" else numbers
        if not are_close(wanted, others):
            return f"the answers differ\nexpected {label} {wanted}\nactual   {label} {others}"
    return None


class Checker:
    def __init__(self, talus: Path, folder: Path) -> None:
        self.talus, self.folder = talus, folder
        self.ill_conditioned: set[int] = set()

    def run(self, program: Program, mode: Mode, nudge: float = 0) -> dict[int, Answers]:
        main = program.write(self.folder / "source", mode.is_split)
        command = [str(self.talus), "run", "-j", "1", "--cache-dir", str(self.folder / "cache"), *mode.flags, str(main),
                   "--", str(nudge)]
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
        """Whether rounding could explain a difference, because a tiny nudge of the input changes the answers."""
        nudged = self.run(program, mode, NUDGE)[program.cases[0].number]
        pairs = [(old, new) for (_, old), (_, new) in zip(answers, nudged) if all(map(math.isfinite, old))]
        return not all(are_close(old, new) for old, new in pairs)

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
        try:
            actual = self.run(program, MODES[mode])
        except Stopped as stop:
            inner = [fault for half in halves(program) for fault in self.faults_in_mode(half, mode, expected)]
            return inner or [Fault(program, mode, str(stop))]
        found = []
        for case in program.cases:
            alone = Program(program.size, [case])
            wanted, got = expected[case.number], actual.get(case.number, [])
            message = difference(wanted, got)
            if message and (self.is_sensitive(alone, ORACLE, wanted) or self.is_sensitive(alone, MODES[mode], got)):
                self.ill_conditioned.add(case.number)
            elif message:
                found.append(Fault(alone, mode, message))
        return found


def halves(program: Program) -> list[Program]:
    middle = len(program.cases) // 2
    return [Program(program.size, cases) for cases in (program.cases[:middle], program.cases[middle:]) if middle]
