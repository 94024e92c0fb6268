"""Runs each command that writes files under rising limits on their size, in the current folder.

It must either write what it does with no limit, or name the cause and leave the old files.
"""
import os
import resource
import shutil
import subprocess
import sys
from pathlib import Path

OUT, CACHE = Path("out"), Path("cache")
Files = dict[str, bytes]


def write_sources(version: int) -> None:
    sources = {"Lib": f"@differentiable(reverse)\npublic func f{version}(_ x: Double) -> Double {{ x * x }}",
               "Main": f"import Lib\nprint(gradient(at: 1.0, of: f{version}))",
               "Save": f'writeMatrix(Matrix(rows: 900, columns: 9, repeating: {version}.5), to: "link.csv")'}
    for module, text in sources.items():
        Path(f"{module}.talus").write_text(text + "\n")


def outputs() -> Files:
    return {path.name: path.read_bytes() for path in OUT.iterdir()}


def set_outputs(files: Files) -> None:
    shutil.rmtree(OUT, ignore_errors=True)
    OUT.mkdir()
    for name, content in files.items():
        (OUT / name).write_bytes(content)


def run(command: str, limit: int = resource.RLIM_INFINITY) -> subprocess.CompletedProcess[str]:
    def set_limit() -> None:
        resource.setrlimit(resource.RLIMIT_FSIZE, (limit, limit))
    return subprocess.run(command.split(), capture_output=True, text=True, preexec_fn=set_limit)


def names_the_cause(messages: str) -> bool:
    # A sanitizer's build links through the C++ compiler, whose own words are passed on.
    if "the linker failed" in messages:
        return "File size limit exceeded" in messages
    return "File too large" in messages and len(set(messages.splitlines())) == 1


def check(command: str, preparation: str | None = None) -> None:
    versions = []
    for version in (1, 2):
        write_sources(version)
        set_outputs({"table.csv": b"1\n"})
        for step in filter(None, (preparation, command)):
            run(step).check_returncode()
        versions.append(outputs())
    old, new = versions
    assert old != new, command
    sizes = [len(content) for name, content in new.items() if content != old[name]]
    limits = [*sorted({0, 1000, 8000, *(size - 1 for size in sizes)}), resource.RLIM_INFINITY]
    # First with all in the cache, so that the outputs meet the limit; then with the cache meeting it.
    for _ in ("warm", "cold"):
        for limit in limits:
            set_outputs(old)
            done = run(command, limit)
            context = f"'{command}' at {limit} bytes gave {done.returncode}: {done.stderr}"
            if done.returncode != 0:
                assert done.returncode in (1, 3) and limit != resource.RLIM_INFINITY, context
                assert names_the_cause(done.stderr), context
            assert outputs() == (old if done.returncode else new), context
            assert not list(CACHE.glob(".*")), context
        shutil.rmtree(CACHE, ignore_errors=True)


def main() -> None:
    os.environ.update(PATH=sys.argv[1] + os.pathsep + os.environ["PATH"], TALUS_CACHE_DIR=str(CACHE))
    Path("link.csv").symlink_to(OUT / "table.csv")
    cases = [("talus build -O0 Main.talus -o out/app --depfile out/app.d", None),
             ("talus build -O0 Lib.talus --shared -o out/libLib.so", None),
             ("talus compile -O0 Lib.talus --shared -o out --depfile out/Lib.d", None),
             ("talus compile -O0 Lib.talus --emit=til -o out/Lib.til", None),
             ("talus link --shared objects/Lib.o -o out/libLib.so", "talus compile -O0 Lib.talus -o objects"),
             ("talus-opt Lib.til -o out/Lib.talusmodule", "talus compile Lib.talus --emit=raw-til -o Lib.til"),
             ("./save", "talus build -O0 Save.talus -o save")]
    for command, preparation in cases:
        check(command, preparation)
    print(len(cases), "commands were right at every limit")


if __name__ == "__main__":
    main()
