#!/usr/bin/python3
"""Formats a copy of each source in the repository, and random programs, and checks that only their layout changed."""
import argparse
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
sys.path.insert(0, str(ROOT / "test/random"))
from program import Layout, generate  # noqa: E402

LOCATION = re.compile(r' loc (?:"[^"]*":)?\d+:\d+')


def squeezed(path: Path) -> str:
    """All code, strings and comments, in their order. This shares nothing with the formatter's own check."""
    return re.sub(r"[\s;]", "", path.read_text(encoding="utf-8-sig", errors="replace"))


def line_comments(path: Path) -> list[str]:
    """What follows `//` on each line, which shows if code has slipped into a comment or text out of one."""
    return [found.rstrip() for found in re.findall(r"//.*", path.read_text(errors="replace"))]


def raw_til(talus: Path, tree: Path, arguments: list[str]) -> str | None:
    done = subprocess.run([talus, "compile", "--emit=raw-til", *arguments], cwd=tree, capture_output=True, text=True)
    return LOCATION.sub("", done.stdout) if done.returncode == 0 else None


def refused_by(talus: Path, tree: Path, *flags: str) -> set[str]:
    done = subprocess.run([talus, "format", *flags, "."], cwd=tree, capture_output=True, text=True, errors="replace")
    if "internal error" in done.stderr:
        sys.exit(done.stderr)
    return set(re.findall(r"^(\S+\.talus):\d+:\d+: error", done.stderr, re.M))


def compilations(talus: Path, names: list[str]) -> list[list[str]]:
    """The arguments that compile each module."""
    modules = [[name] for name in names if not name.startswith("stdlib/")]
    library: dict[str, list[str]] = {"Core": [str(talus.parents[1] / "stdlib/MathForms.talus")]}
    for name in names:
        if name.startswith("stdlib/"):
            library.setdefault(Path(name.split("/")[1]).stem, []).append(name)
    return modules + [["--stdlib", module, *files] for module, files in library.items()]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--talus", type=Path, default=ROOT / "build/bin/talus")
    parser.add_argument("--random", type=int, default=20, help="how many random programs, of 20 cases each")
    parser.add_argument("--til-every", type=int, default=1, help="compare the TIL of one module in so many")
    arguments = parser.parse_args()
    talus = arguments.talus.resolve()
    with tempfile.TemporaryDirectory() as folder:
        before, after = Path(folder, "before"), Path(folder, "after")
        for part in ("bench", "examples", "stdlib", "test"):
            for source in (ROOT / part).rglob("*.talus"):
                (before / source.relative_to(ROOT)).parent.mkdir(parents=True, exist_ok=True)
                shutil.copy(source, before / source.relative_to(ROOT))
        for number in range(arguments.random):
            generate(20 * number, 20).write(before / f"0-random/{number}", Layout.JOINED)
        shutil.copytree(before, after)
        names = sorted(str(path.relative_to(before)) for path in before.rglob("*.talus"))

        refused = refused_by(talus, after)
        unsettled = refused_by(talus, after, "--check") - refused
        faults = [f"{name} changes when it is formatted again" for name in unsettled]
        changed = [name for name in names if (before / name).read_bytes() != (after / name).read_bytes()]
        for name in changed:
            if name in refused or any(view(before / name) != view(after / name) for view in (squeezed, line_comments)):
                faults.append(f"{name} has lost or gained text")
        compared = 0
        # Each refused file is compiled too, to see that the compiler refuses it.
        for module in compilations(talus, names)[::arguments.til_every]:
            til = raw_til(talus, before, module)
            compared += til is not None
            if til is not None and (module[-1] in refused or til != raw_til(talus, after, module)):
                faults.append(f"{module[-1]} was refused, or gives other TIL")
    print(*faults, sep="\n")
    print(f"{len(names)} files: {len(changed)} changed, {len(refused)} refused; compared the TIL of {compared} modules")
    return 1 if faults or not changed or not compared else 0


if __name__ == "__main__":
    sys.exit(main())
