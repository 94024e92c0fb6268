"""Lays cases out as source files."""
import random
from collections.abc import Sequence
from dataclasses import dataclass
from enum import Enum, auto
from pathlib import Path

from features import FEATURES, Feature
from generator import MODULE_COUNT, Generator
from grammar import EXPORT
from linear import LinearGenerator
from nests import NestGenerator
from tree import Case

INPUTS = Path(__file__).resolve().parent / "Inputs"

# The optimizer unrolls loops of a length that it knows, and runs those of at least 4 in lanes.
SHORT_SIZES = ["2", "4", *(f'Int("{length}")!' for length in (2, 3, 5, 5, 5, 5, 6, 6))]
# These fill vectorized loops and a chunk of 16 directions, and most leave a remainder.
LONG_SIZES = ["17", *(f'Int("{length}")!' for length in (9, 16, 17, 19, 21, 35))]
LONG_SHARE = 0.08
# Whole groups of lanes, and groups with every kind of remainder.
NEST_SIZES = ["16", "19", *(f'Int("{length}")!' for length in (9, 14, 16, 17, 23, 32, 37, 45))]


class Layout(Enum):
    JOINED = auto()
    """All is in one module."""
    USUAL = auto()
    """The support is in one module, and the cases in another."""
    SPLIT = auto()
    """The cases' functions are spread over several modules."""


def indented(text: str) -> str:
    lines, depth = [], 0
    for line in text.splitlines():
        lines.append("    " * (depth - line.startswith(("}", "case "))) + line.lstrip())
        depth += line.count("{") - line.count("}")
    return "\n".join(lines) + "\n"


@dataclass(frozen=True)
class Program:
    """Independent cases that are compiled together, with one length of array."""
    size: str
    cases: Sequence[Case]

    def write(self, folder: Path, layout: Layout) -> Path:
        """Writes the modules, and gives the file to run."""
        is_split = layout is Layout.SPLIT
        names = [f"Part{index}" for index in range(MODULE_COUNT - 1)] * is_split + ["Main"]
        texts = ["".join(f"import {name}\n" for name in ["Base", *names[:index]]) for index in range(len(names))]
        texts = ["import Sparse\n" + text for text in texts]
        for case in self.cases:
            for function in case.used_functions():
                module = function.module if is_split else 0
                export = f"{function.export}\n" * (names[module] != "Main")
                texts[module] += function.declaration.text.replace(EXPORT, export)
            texts[-1] += (f'func case{case.number}() {{\nprint("case {case.number}")\n{case.queries.text}}}\n'
                          f"case{case.number}()\n")
        folder.mkdir(parents=True, exist_ok=True)
        support = dict.fromkeys(name for case in self.cases for name in case.support)
        base = [f"public let n = {self.size}\n", *((INPUTS / name).read_text() for name in support)]
        if layout is Layout.JOINED:
            texts[0] = texts[0].replace("import Base\n", "\n".join(base), 1)
        else:
            (folder / "Base.talus").write_text("\n".join(base))
        for name, text in zip(names, texts):
            (folder / f"{name}.talus").write_text(indented(text))
        return folder / "Main.talus"


def draw_features(number: int) -> list[Feature]:
    chooser = random.Random(f"features {number}")
    return [feature for feature in FEATURES.values() if chooser.random() < feature.share]


def generate(first: int, count: int, features: Sequence[Feature] | None = None, is_long: bool = False) -> Program:
    """Unless the features are given, each case draws its own, and some programs have long arrays."""
    is_long = is_long or features is None and random.Random(f"long {first}").random() < LONG_SHARE
    size = random.Random(first).choice(LONG_SIZES if is_long else SHORT_SIZES)
    return Program(size, [Generator(number, draw_features(number) if features is None else features, is_long).case()
                          for number in range(first, first + count)])


def generate_linear(first: int, count: int, features: Sequence[Feature] | None = None) -> Program:
    def draw(number: int) -> list[Feature]:
        chooser = random.Random(f"features {number}")
        return chooser.sample([feature for feature in FEATURES.values() if feature.is_linear], chooser.randint(1, 2))

    return Program('Int("7")!', [LinearGenerator(number, draw(number) if features is None else features, False).case()
                                 for number in range(first, first + count)])


def generate_nests(first: int, count: int, features: Sequence[Feature] | None = None) -> Program:
    def draw(number: int) -> list[Feature]:
        return [FEATURES["floats"]] if random.Random(f"features {number}").random() < 0.1 else []

    return Program(random.Random(first).choice(NEST_SIZES),
                   [NestGenerator(number, draw(number) if features is None else features, True).case()
                    for number in range(first, first + count)])
