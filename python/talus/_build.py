"""Runs the compiler."""
import os
import shutil
import subprocess
import sys
import tempfile
import warnings
from collections.abc import Iterable
from pathlib import Path

from . import _native
from ._errors import CompileError, TalusError
from ._module import Module, load_library

PathLike = str | os.PathLike[str]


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


def load(source: PathLike, *, import_folders: Iterable[PathLike] = (), cpu: str | None = None,
         flags: Iterable[str] = ()) -> Module:
    """Builds a module through the cache, and gives its public functions and their types.

    `cpu` is the oldest processor on which the module, once pickled, must run. `flags` go to `talus build`.
    """
    return _build(source, import_folders, cpu, flags)


def compile(text: str, *, name: str = "Inline", import_folders: Iterable[PathLike] = (), cpu: str | None = None,
            flags: Iterable[str] = ()) -> Module:
    """Like `load`, for the source text of the module `name`. Imports are also sought in the working folder."""
    if not isinstance(text, str):
        raise TypeError(f"compile takes source text, not {type(text).__name__}; 'load' takes a path")
    if not name.isidentifier():
        raise ValueError(f"the name of a module must be an identifier, not {name!r}")
    with tempfile.TemporaryDirectory(prefix="talus-") as folder:
        source = Path(folder) / f"{name}.talus"
        source.write_text(text, encoding="utf-8")
        # The compiler runs in that folder, so that messages have the file's bare name.
        folders = [Path(path).absolute() for path in (*import_folders, ".")]
        return _build(source.name, folders, cpu, _absolute(["--project", ".", *flags]), folder)


def _absolute(flags: Iterable[str]) -> list[str]:
    words: list[str] = []
    for flag in flags:
        if words and words[-1] in ("-I", "-L", "--cache-dir", "--project"):
            flag = os.path.abspath(flag)
        elif flag.startswith(("-I", "-L")) and len(flag) > 2:
            flag = flag[:2] + os.path.abspath(flag[2:])
        words.append(flag)
    return words


def _build(source: PathLike, import_folders: Iterable[PathLike], cpu: str | None, flags: Iterable[str],
           working_folder: str | None = None) -> Module:
    with tempfile.TemporaryDirectory(prefix="talus-") as folder:
        library = Path(folder) / "library.so"
        command = [find_compiler(), "build", "--shared", "-o", str(library), *(["--cpu", cpu] if cpu else []), *flags,
                   *(f"-I{os.fspath(path)}" for path in import_folders), "--", os.fspath(source)]
        done = subprocess.run(command, capture_output=True, text=True, errors="replace", cwd=working_folder)
        if done.returncode != 0:
            raise CompileError(done.stderr.rstrip())
        if done.stderr:
            warnings.warn(done.stderr.rstrip(), stacklevel=3)
        return load_library(library)


def run_compiler() -> None:
    """The `talus` command of the wheel."""
    os.execv(find_compiler(), ["talus", *sys.argv[1:]])
