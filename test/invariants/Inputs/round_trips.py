"""Runs passes one at a time, and checks after each that the module survives being written as text and as a module file.
Fails unless every pass that talus-opt lists has had something to do.

    round_trips.py TALUS_OPT INPUT.til=PASS,PASS,... ...

The results, which have been written and read again after every pass, are left in INPUT.last.til and
INPUT.last.talusmodule.
"""
import difflib
import subprocess
import sys
from pathlib import Path

TALUS_OPT = sys.argv[1]


def talus_opt(*arguments: str | Path) -> subprocess.CompletedProcess[str]:
    run = subprocess.run([TALUS_OPT, "-I", ".", *arguments], capture_output=True, text=True)
    if run.returncode != 0:
        sys.exit(f"{run.args} failed:\n{run.stderr}")
    return run


def require_same(written: str, read: str, what: str) -> None:
    if read != written:
        sys.exit(f"{what}:\n" + "".join(difflib.unified_diff(written.splitlines(True), read.splitlines(True))))


def run_passes(source: Path, passes: list[str]) -> set[str]:
    """Gives the passes that changed the module or warned of something."""
    text, binary = source.with_suffix(".last.til"), source.with_suffix(".last.talusmodule")
    text.write_text(talus_opt(source).stdout)
    talus_opt(source, "-o", binary)
    active = set()
    for name in passes:
        before = text.read_text()
        run = talus_opt(text, f"--passes={name}")
        if run.stdout != before or "warning:" in run.stderr:
            active.add(name)
        text.write_text(run.stdout)
        require_same(run.stdout, talus_opt(text).stdout, f"after '{name}', the text reads back differently")
        # The two forms go their own ways, so what one of them loses also shows in what later passes make of it.
        talus_opt(binary, f"--passes={name}", "-o", binary)
        require_same(run.stdout, talus_opt(binary).stdout, f"after '{name}', the module file differs from the text")
    return active


def main() -> None:
    idle = {line.split()[0] for line in talus_opt("--list-passes").stdout.splitlines()}
    for argument in sys.argv[2:]:
        source, passes = argument.split("=")
        idle -= run_passes(Path(source), passes.split(","))
    if idle:
        sys.exit(f"these passes did not run, or had nothing to do: {', '.join(sorted(idle))}")


if __name__ == "__main__":
    main()
