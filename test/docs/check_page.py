#!/usr/bin/env python3
"""Runs the programs in pages of the manual, and checks them against their comments.

    check_page.py TALUS PAGE...

Each block marked `swift` is a program, unless it is marked `swift fragment`. One that starts with `// Name.talus` is
that module, which the page's later blocks may import.

    print(x)    // 1.5      the next line of output, in which … stands for any text
    // prints: 1.5          likewise, on a line of its own
    f(x)    // error: text  compiling fails, with this text
    f(x)    // stops: text  the program stops, with this text
"""
import re
import subprocess
import sys
import tempfile
from pathlib import Path

BLOCK = re.compile(r"^```swift\n(.*?)^```", re.M | re.S)
MODULE = re.compile(r"// (\w+\.talus)\n")
OUTPUT = re.compile(r"^(?:.*\bprint\(.*\s//(?! error:| stops:)|\s*// prints:) (.*)$", re.M)
FAILURE = re.compile(r"// (error|stops): (.*)")
STATUSES = {"error": 1, "stops": 3}


def matches(line: str, expected: str) -> bool:
    pattern = ".*".join(re.escape(part) for part in " ".join(expected.split()).split("…"))
    return re.fullmatch(pattern, " ".join(line.split())) is not None


def fault_of(talus: str, folder: Path, source: str) -> str | None:
    module = MODULE.match(source)
    name = module.group(1) if module else "Main.talus"
    (folder / name).write_text(source)
    command = [talus, "run" if name == "Main.talus" else "check", name]
    result = subprocess.run(command, cwd=folder, capture_output=True, text=True, timeout=300)

    failure = FAILURE.search(source)
    if result.returncode != (STATUSES[failure.group(1)] if failure else 0):
        return f"exit status {result.returncode}\n{result.stderr}"
    # The message quotes the source line, comment and all, which must not count.
    if failure and failure.group(2) not in FAILURE.sub("", result.stderr):
        return f"the message lacks '{failure.group(2)}'\n{result.stderr}"
    lines, expected = result.stdout.splitlines(), OUTPUT.findall(source)
    if len(lines) != len(expected) or not all(map(matches, lines, expected)):
        return f"expected {expected}\nbut got  {lines}"
    return None


def faults_of(talus: str, page: Path) -> list[str]:
    text = page.read_text()
    faults = []
    with tempfile.TemporaryDirectory() as folder:
        for block in BLOCK.finditer(text):
            if fault := fault_of(talus, Path(folder), block.group(1)):
                line = text.count("\n", 0, block.start()) + 1
                faults.append(f"{page}:{line}: {fault}")
    return faults


def main() -> int:
    talus, *pages = sys.argv[1:]
    faults = [fault for page in pages for fault in faults_of(talus, Path(page))]
    print(*faults, sep="\n")
    return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(main())
