"""Checks that the tests provoke every message that the compiler declares."""
import re
from pathlib import Path

DECLARATION = re.compile(r"^\s*TALUS_DIAGNOSTIC\(\s*(\w+)\s*,", re.M)
COMPILER_FOLDERS = ("support", "ir", "frontend", "passes", "serialization", "backend", "driver")


def coverage_faults(root: Path, log: Path) -> list[str]:
    """`log` holds the name of each diagnostic that was reported, one on a line."""
    provoked = set(log.read_text().split())
    declared: dict[str, Path] = {}
    faults = []
    for file in sorted(file for folder in COMPILER_FOLDERS for file in (root / folder).rglob("*")):
        if file.suffix not in (".cpp", ".h", ".def"):
            continue
        for name in DECLARATION.findall(file.read_text()):
            if name in declared:
                faults.append(f"{file}: {name} is declared in {declared[name]} too")
            elif name not in provoked:
                faults.append(f"{file}: no test provokes {name}")
            declared[name] = file
    return faults
