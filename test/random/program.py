"""Lays cases out as source files."""
import random
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from generator import MODULE_COUNT, Generator
from tree import Case

BASE = Path(__file__).resolve().parent / "Inputs" / "Base.talus"


def indented(text: str) -> str:
    lines, depth = [], 0
    for line in text.splitlines():
        lines.append("    " * (depth - line.startswith(("}", "case "))) + line)
        depth += line.count("{") - line.count("}")
    return "\n".join(lines) + "\n"


@dataclass(frozen=True)
class Program:
    """Independent cases that are compiled together, with one length of array."""
    size: str
    cases: Sequence[Case]

    def write(self, folder: Path, is_split: bool) -> Path:
        """Writes the modules, and gives the file to run. The cases' functions are in one module unless split."""
        names = [f"Part{index}" for index in range(MODULE_COUNT - 1)] * is_split + ["Main"]
        texts = ["".join(f"import {name}\n" for name in ["Base", *names[:index]]) for index in range(len(names))]
        for case in self.cases:
            for function in case.used_functions():
                module = function.module if is_split else 0
                texts[module] += f"{function.export}\n" * (names[module] != "Main") + function.declaration.text()
            texts[-1] += (f'func case{case.number}() {{\nprint("case {case.number}")\n{case.queries.text()}}}\n'
                          f"case{case.number}()\n")
        folder.mkdir(parents=True, exist_ok=True)
        (folder / "Base.talus").write_text(f"public let n = {self.size}\n{BASE.read_text()}")
        for name, text in zip(names, texts):
            (folder / f"{name}.talus").write_text(indented(text))
        return folder / "Main.talus"


def generate(first: int, count: int) -> Program:
    """The optimizer unrolls loops of a length that it knows, and interleaves those of at least 4."""
    size = random.Random(first).choice(["2", "4", *(f'Int("{length}")!' for length in (2, 3, 5, 5, 5, 5, 6, 6))])
    return Program(size, [Generator(number).case() for number in range(first, first + count)])
