"""The cell magic `%%talus`."""
import argparse
import shlex
import sys
from typing import Any

from ._build import compile
from ._errors import CompileError


def _run_cell(shell: Any, line: str, cell: str) -> None:
    parser = argparse.ArgumentParser(prog="%%talus", description="Compiles the cell, and defines its public names.")
    parser.add_argument("name", nargs="?", help="define only this name, for the whole module")
    parser.add_argument("-I", dest="import_folders", action="append", default=[], metavar="DIR")
    parser.add_argument("--cpu")
    try:
        options, flags = parser.parse_known_args(shlex.split(line))
    except SystemExit:
        return
    try:
        # The line of the magic counts, so that messages have the numbers that the notebook shows.
        module = compile("\n" + cell, name=options.name or "Cell", import_folders=options.import_folders,
                         cpu=options.cpu, flags=flags)
    except CompileError as error:
        # IPython shows this in place of a traceback through the package.
        setattr(error, "_render_traceback_", str(error).splitlines)
        raise
    shell.push({options.name: module} if options.name else {name: getattr(module, name) for name in module.__all__})


def load_ipython_extension(shell: Any) -> None:
    """For `%load_ext talus`."""
    def talus(line: str, cell: str) -> None:
        """Compiles the cell, and defines its public names. `%%talus Name` defines only the module."""
        _run_cell(shell, line, cell)

    shell.register_magic_function(talus, "cell")


def join_running_notebook() -> None:
    ipython = sys.modules.get("IPython")
    if shell := ipython and hasattr(ipython, "get_ipython") and ipython.get_ipython():
        load_ipython_extension(shell)
