"""Runs a whole program and checks it against the directives in its comments.

A case is a .talus file, or a folder with a Main.talus:

    // expect: 6 12        the next printed line holds these numbers (and true, false, nan, inf)
    // tolerance: 1e-6     relative, and absolute below 1, for this case; the default is 1e-9
    // args: a b           the program's arguments; it runs in the case's folder
    // flags: -l name      further flags for talus
    // error: words        compiling fails, with an error or note at this line, and says these words
    // stops: words        the program exits with status 3, names this line, and says these words

Of `words`, each must appear in some letter case; a|b means either.
"""
import math
import re
import subprocess
from pathlib import Path
from typing import NamedTuple

VALUE = re.compile(r"(?<![\w.])-?(?:\d+\.?\d*(?:e[-+]?\d+)?|inf|nan|true|false)(?!\w)", re.I)
SECONDS = 120


class Directive(NamedTuple):
    file: str
    line: int
    text: str


def directives(case: Path, name: str) -> list[Directive]:
    files = sorted(case.parent.glob("*.talus")) if case.name == "Main.talus" else [case]
    return [Directive(file.name, number, found.group(1).strip())
            for file in files
            for number, line in enumerate(file.read_text(errors="replace").splitlines(), 1)
            if (found := re.search(rf"// {name}:(.*)", line))]


def same_value(got: str, want: str, tolerance: float) -> bool:
    if {got, want} & {"true", "false", "nan"}:
        return got.lstrip("-") == want
    return math.isclose(float(got), float(want), rel_tol=tolerance, abs_tol=tolerance)


def output_fault(case: Path, stdout: str) -> str | None:
    tolerance = next((float(directive.text) for directive in directives(case, "tolerance")), 1e-9)
    expected, printed = directives(case, "expect"), stdout.splitlines()
    for directive, line in zip(expected, printed):
        got, want = VALUE.findall(line.lower()), VALUE.findall(directive.text.lower())
        if len(got) != len(want) or not all(same_value(g, w, tolerance) for g, w in zip(got, want)):
            return f"line {directive.line}: expected {directive.text}, printed {line[:200]}"
    if len(printed) != len(expected):
        return f"expected {len(expected)} lines, printed {len(printed)}"
    return None


def message_fault(wanted: list[Directive], stderr: str) -> str | None:
    # Quoted source lines hold the wanted words themselves, so they do not count.
    said = "\n".join(line for line in stderr.lower().splitlines() if not re.search(r"// (error|stops):", line))
    text = re.sub(r"\S+\.talus\S*", "", said)
    for file, line, words in wanted:
        if not re.search(rf"{re.escape(file.lower())}:{line}\b", said):
            return f"no message at {file}:{line}:\n{stderr[:1500]}"
        for word in words.lower().split():
            if not any(choice in text for choice in word.split("|")):
                return f"the message lacks '{word}':\n{stderr[:1500]}"
    return None


def fault(talus: str, case: Path, mode: str, environment: dict[str, str]) -> str | None:
    """What is wrong with one run of the case, if anything."""
    errors, stops = directives(case, "error"), directives(case, "stops")
    if not (errors or stops or directives(case, "expect")):
        return "the case expects nothing"
    arguments = [word for directive in directives(case, "args") for word in directive.text.split()]
    flags = [word for directive in directives(case, "flags") for word in directive.text.split()]
    command = [talus, "run", mode, *flags, case.name, "--", *arguments]
    try:
        done = subprocess.run(command, cwd=case.parent, env=environment,
                              stdin=subprocess.DEVNULL, capture_output=True, text=True, errors="replace",
                              timeout=SECONDS)
    except subprocess.TimeoutExpired:
        return f"no answer in {SECONDS} s"
    status = 1 if errors else 3 if stops else 0
    if done.returncode != status:
        return f"exit status {done.returncode}, not {status}:\n{done.stderr[:1500]}"
    if "internal error" in done.stderr:
        return done.stderr[:1500]
    return message_fault(errors + stops, done.stderr) or output_fault(case, done.stdout)
