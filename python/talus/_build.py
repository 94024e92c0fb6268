"""Runs the compiler."""
import os
import shutil
import subprocess
import sys
import tempfile
import warnings
from collections.abc import Iterable
from pathlib import Path

from ._errors import CompileError, TalusError
from ._module import Module, load_library

PathLike = str | os.PathLike[str]


def find_compiler() -> str:
    """The compiler that came with the package, or else the one on the PATH."""
    package = Path(__file__).resolve().parent
    # A wheel holds the toolchain. In a build folder or an installed tree, the package is lib/talus/python/talus.
    candidates = [package / "_toolchain/bin/talus"]
    if package.match("lib/talus/python/talus"):
        candidates.append(package.parents[3] / "bin/talus")
    found = next((str(path) for path in candidates if path.is_file()), None) or shutil.which("talus")
    if found is None:
        raise TalusError("no compiler came with this package, and there is no 'talus' on the PATH")
    return found


def load(source: PathLike, *, import_folders: Iterable[PathLike] = (), cpu: str | None = None,
         flags: Iterable[str] = ()) -> Module:
    """Builds a module through the cache, and gives its public functions and their types.

    `cpu` is the oldest processor on which the module, once pickled, must run. `flags` go to `talus build`.
    """
    with tempfile.TemporaryDirectory(prefix="talus-") as folder:
        library = Path(folder) / "library.so"
        command = [find_compiler(), "build", "--shared", "-o", str(library), "--cpu", cpu or "native", *flags,
                   *(f"-I{os.fspath(path)}" for path in import_folders), "--", os.fspath(source)]
        done = subprocess.run(command, capture_output=True, text=True, errors="replace")
        if done.returncode != 0:
            raise CompileError(done.stderr.rstrip())
        if done.stderr:
            warnings.warn(done.stderr.rstrip(), stacklevel=2)
        return load_library(library)


def run_compiler() -> None:
    """The `talus` command of the wheel."""
    os.execv(find_compiler(), ["talus", *sys.argv[1:]])
