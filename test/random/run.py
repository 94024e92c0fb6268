#!/usr/bin/python3
"""Checks random programs against the oracle, and shrinks those that fail."""
import argparse
import sys
import tempfile
from pathlib import Path

from compare import COST_MODES, MODES, ORACLE, PROCESSOR_MODES, Checker, Fault
from features import FEATURES, Feature
from program import Program, generate, generate_linear, generate_nests
from reducer import reduce


def parse_features(names: str) -> list[Feature]:
    try:
        return [FEATURES[name] for name in names.split(",") if name]
    except KeyError as unknown:
        raise argparse.ArgumentTypeError(f"there is no feature {unknown}") from None


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--talus", type=Path, default=Path(__file__).resolve().parents[2] / "build/bin/talus")
    parser.add_argument("--first", type=int, default=0, help="the seed of the first case")
    parser.add_argument("--count", type=int, default=100, help="how many cases")
    parser.add_argument("--batch", type=int, default=20, help="how many cases share one source file")
    parser.add_argument("--only", type=int, help="of those cases, run only this one")
    parser.add_argument("--features", type=parse_features,
                        help=f"what every case has beyond the core, among {','.join(FEATURES)}; by default each draws")
    parser.add_argument("--long", action="store_true", help="give every case long arrays")
    kinds = parser.add_mutually_exclusive_group()
    kinds.add_argument("--linear", action="store_true", help="make programs of linear time, as the modes of cost need")
    kinds.add_argument("--nests", action="store_true", help="make loop nests over long arrays, for the vectorizer")
    parser.add_argument("--always", default="interpreted", help=f"the modes of every batch, among {','.join(MODES)}")
    parser.add_argument("--in-turn", help="modes of which each batch takes one; by default, all that apply")
    parser.add_argument("--reduce", action="store_true", help="shrink each failing case")
    parser.add_argument("--stop", action="store_true", help="stop after the first batch that fails")
    parser.add_argument("--keep", type=Path, help="a folder for the failing programs")
    arguments = parser.parse_args()
    if arguments.in_turn is None:
        arguments.in_turn = ",".join(mode for mode in list(MODES)[1:]
                                     if (mode in COST_MODES) == arguments.linear and mode not in PROCESSOR_MODES)
    for mode in filter(None, f"{arguments.always},{arguments.in_turn}".split(",")):
        if mode not in MODES:
            parser.error(f"there is no mode '{mode}'")
        if mode in COST_MODES and not arguments.linear:
            parser.error(f"the mode '{mode}' needs --linear")
    if arguments.linear and not all(feature.is_linear for feature in arguments.features or []):
        parser.error(f"--linear takes only the features {','.join(n for n, f in FEATURES.items() if f.is_linear)}")
    return arguments


def report(fault: Fault, keep: Path | None) -> None:
    number = fault.program.cases[0].number
    print(f"case {number} fails in mode {fault.mode}: {fault.message}", flush=True)
    if keep:
        main = fault.program.write(keep / str(number), MODES.get(fault.mode, ORACLE).layout)
        print(f"it is kept in {main}", flush=True)


def check_batch(arguments: argparse.Namespace, first: int) -> tuple[int, int, int]:
    """The numbers of cases that agree, that fail, and that are too ill-conditioned to tell."""
    program = (generate_linear(first, arguments.batch, arguments.features) if arguments.linear
               else generate_nests(first, arguments.batch, arguments.features) if arguments.nests
               else generate(first, arguments.batch, arguments.features, arguments.long))
    program = Program(program.size, [case for case in program.cases if arguments.only in (None, case.number)])
    in_turn = arguments.in_turn.split(",")
    modes = [mode for mode in (*arguments.always.split(","), in_turn[first // arguments.batch % len(in_turn)]) if mode]
    with tempfile.TemporaryDirectory(prefix="talus-random-") as folder:
        checker = Checker(arguments.talus, Path(folder))
        faults = checker.faults(program, modes)
        failing = {case.number for fault in faults for case in fault.program.cases}
        skipped = len(checker.ill_conditioned - failing)
        for fault in faults:
            report(reduce(checker, fault) if arguments.reduce else fault, arguments.keep)
    return len(program.cases) - len(failing) - skipped, len(failing), skipped


def main() -> int:
    arguments = parse_arguments()
    agreed = failed = skipped = 0
    for first in range(arguments.first, arguments.first + arguments.count, arguments.batch):
        counts = check_batch(arguments, first)
        agreed, failed, skipped = agreed + counts[0], failed + counts[1], skipped + counts[2]
        print(f"{agreed} agree, {failed} fail, {skipped} ill-conditioned", flush=True)
        if failed and arguments.stop:
            break
    return 1 if failed or not agreed else 0


if __name__ == "__main__":
    sys.exit(main())
