"""Runs the compiler."""
import shutil
import subprocess
import tempfile
from pathlib import Path

from . import _native
from ._errors import CompileError, TalusError


def find_compiler() -> str:
    """The compiler that came with the package, or else the one on the PATH."""
    package = Path(_native.__file__).resolve().parent
    # A wheel holds the toolchain. In a build folder or an installed tree, the package is lib/talus/python/talus.
    candidates = [package / "_toolchain/bin/talus"]
    if package.match("lib/talus/python/talus"):
        candidates.append(package.parents[3] / "bin/talus")
    found = next((str(path) for path in candidates if path.is_file()), None) or shutil.which("talus")
    if found is None:
        raise TalusError("no compiler came with this package, and there is no 'talus' on the PATH")
    return found


def make_library(command: str, words: list[str], working_folder: str | None = None) -> tuple[bytes, str]:
    """The library that `talus COMMAND WORDS` makes, and its warnings."""
    with tempfile.TemporaryDirectory(prefix="talus-") as folder:
        library = Path(folder) / "library.so"
        done = subprocess.run([find_compiler(), command, "-o", str(library), *words], capture_output=True, text=True,
                              errors="replace", cwd=working_folder)
        if done.returncode != 0:
            raise CompileError(done.stderr.rstrip())
        return library.read_bytes(), done.stderr.rstrip()
