"""Builds modules from source."""
import os
import shlex
import sys
import tempfile
import warnings
from collections.abc import Iterable
from pathlib import Path

from ._compiler import find_compiler, make_library
from ._module import Module, _load_image

PathLike = str | os.PathLike[str]
Folders = PathLike | Iterable[PathLike]


def load(source: PathLike, *, import_folders: Folders = (), cpu: str | None = None,
         flags: str | Iterable[str] = ()) -> Module:
    """Builds a module through the cache, and gives its public functions and their types.

    `cpu` is the oldest processor on which the module, once pickled, must run. `flags` go to `talus build`; one
    string is split as a shell would split it.
    """
    return _build(source, _folders(import_folders), cpu, _words(flags))


def compile(text: str, *, name: str = "Inline", import_folders: Folders = (), cpu: str | None = None,
            flags: str | Iterable[str] = ()) -> Module:
    """Like `load`, for the source text of the module `name`. Imports are also sought in the working folder."""
    if not isinstance(text, str):
        raise TypeError(f"compile takes source text, not {type(text).__name__}; 'load' takes a path")
    if not name.isidentifier():
        raise ValueError(f"the name of a module must be an identifier, not {name!r}")
    with tempfile.TemporaryDirectory(prefix="talus-") as folder:
        source = Path(folder) / f"{name}.talus"
        source.write_text(text, encoding="utf-8")
        # The compiler runs in that folder, so that messages have the file's bare name.
        folders = [Path(path).absolute() for path in (*_folders(import_folders), ".")]
        return _build(source.name, folders, cpu, _absolute(["--project", ".", *_words(flags)]), folder)


def _folders(given: Folders) -> Iterable[PathLike]:
    return [given] if isinstance(given, str | os.PathLike) else given


def _words(flags: str | Iterable[str]) -> Iterable[str]:
    return shlex.split(flags) if isinstance(flags, str) else flags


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
    words = ["--shared", "--lazy", *(["--cpu", cpu] if cpu else []), *flags,
             *(f"-I{os.fspath(path)}" for path in import_folders), "--", os.fspath(source)]
    image, messages = make_library("build", words, working_folder)
    if messages:
        warnings.warn(messages, stacklevel=3)
    return _load_image(image)


def run_compiler() -> None:
    """The `talus` command of the wheel."""
    os.execv(find_compiler(), ["talus", *sys.argv[1:]])
