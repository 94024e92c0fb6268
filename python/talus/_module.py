"""A loaded library."""
import ctypes
import json
import os
import re
import tempfile
import threading
from pathlib import Path
from typing import Any

from ._entry import Entry, Port
from ._errors import TalusError
from ._function import Function
from ._types import Type, read_types

_DESCRIPTION_VERSION = 1

# Libraries are never unloaded, so each is loaded once however often it is built or unpickled.
_loaded: dict[bytes, "Module"] = {}
_loading = threading.Lock()


class Module:
    """The public functions of a Talus module, and the classes of the types that they use, as attributes."""

    def __init__(self, image: bytes) -> None:
        self._image = image
        description, address = _open(image)
        self._name: str = description["module"]
        self._omissions: dict[str, str] = dict(description["omissions"])
        types = read_types(description["types"])
        # The module's own types come last, so that they hide others of the same names.
        for described in sorted(types, key=lambda each: each.name.startswith(self._name + ".")):
            if described.name.count(".") == 1:
                setattr(self, described.python_type.__name__, described.python_type)
        for function in description["functions"]:
            entries = [_read_entry(entry, function["name"], address, types) for entry in function["entries"]]
            setattr(self, function["name"], Function(self, function["name"], entries))

    def __getattr__(self, name: str) -> Any:
        if name in self._omissions:
            raise AttributeError(f"'{name}' cannot be called from Python, because {self._omissions[name]}")
        raise AttributeError(f"the Talus module '{self._name}' has no public function '{name}'", name=name, obj=self)

    def __reduce__(self) -> tuple[Any, ...]:
        """The machine code itself travels, so the other side needs neither the source nor a compiler."""
        return _load_image, (self._image,)

    def __repr__(self) -> str:
        return f"<Talus module {self._name}>"


def _read_entry(entry: dict[str, Any], function: str, address: int, types: list[Type]) -> Entry:
    inputs, outputs = ([Port(name, types[index]) for name, index in entry[side]] for side in ("inputs", "outputs"))
    return Entry(function, entry["kind"], tuple(entry["wrt"]), inputs, outputs, address, entry["index"])


def _open(image: bytes) -> tuple[dict[str, Any], int]:
    """The library's description of itself, and the address through which its entries are called."""
    symbol = re.search(rb"\0([^\0]+)_talus_description\0", image)
    if not symbol:
        raise TalusError("this is not a library that 'talus build --shared' made")
    # Load a copy under a new name: for a path that it has seen, the loader gives the old library, even if rebuilt.
    with tempfile.NamedTemporaryFile(prefix="talus-", suffix=".so") as file:
        file.write(image)
        file.flush()
        library = ctypes.CDLL(file.name)
    describe, call = (library[f"{symbol[1].decode()}_talus_{name}"] for name in ("description", "call"))
    describe.restype = ctypes.c_char_p
    description = json.loads(describe())
    if description["version"] != _DESCRIPTION_VERSION:
        raise TalusError("another release of Talus made this library; build it again")
    return description, ctypes.cast(call, ctypes.c_void_p).value or 0


def _load_image(image: bytes) -> Module:
    """Pickles name this function, so it must keep its name, module and parameters."""
    with _loading:
        if image not in _loaded:
            _loaded[image] = Module(image)
        return _loaded[image]


def load_library(path: str | os.PathLike[str]) -> Module:
    """Loads a library that `talus build --shared` made. It needs no compiler."""
    return _load_image(Path(path).read_bytes())
