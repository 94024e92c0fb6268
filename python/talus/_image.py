"""The bytes of a library, loaded. A lazy one has its derivatives compiled as they are needed."""
import atexit
import contextlib
import ctypes
import json
import re
import tempfile
from typing import Any, NamedTuple

from ._compiler import make_library
from ._errors import TalusError

_DESCRIPTION_VERSION = 1


class Library(NamedTuple):
    """The addresses of `M_talus_call` and so on. A library of release 0.1 has 0 for all but the first."""

    call: int
    attach: int
    repeat: int


def _load(content: bytes) -> ctypes.CDLL:
    # Load a copy under a new name: for a path that it has seen, the loader gives the old library, even if rebuilt.
    with contextlib.ExitStack() as cleanup:
        file = cleanup.enter_context(tempfile.NamedTemporaryFile(prefix="talus-", suffix=".so"))
        file.write(content)
        file.flush()
        # Under -g, a stop and a debugger read the file later. A lazy library has all of the runtime, but never -g.
        if b"talus_trace_stops" in content and not content.endswith(b"talus-lazy"):
            atexit.register(cleanup.pop_all().close)
        loaded = ctypes.CDLL(file.name)
    return loaded


class Image:
    def __init__(self, content: bytes) -> None:
        symbol = re.search(rb"\0([^\0]+)_talus_description\0", content)
        if not symbol:
            raise TalusError("this is not a library that 'talus build --shared' made")
        self._content = content
        self._prefix = f"{symbol[1].decode()}_talus_"
        loaded = _load(content)
        describe = loaded[self._prefix + "description"]
        describe.restype = ctypes.c_char_p
        self.description: dict[str, Any] = json.loads(describe())
        if self.description["version"] != _DESCRIPTION_VERSION:
            raise TalusError("another release of Talus made this library; build it again")
        self._library = self._addresses_in(loaded)
        self._is_lazy: bool = self.description.get("lazy", False)
        self._whole = b"" if self._is_lazy else content

    def library_for(self, kind: str, index: int) -> Library:
        """The library that holds this entry. Two threads that ask at once may each get one, which does no harm."""
        if kind == "value" or not self._is_lazy:
            return self._library
        return self._addresses_in(_load(self._complete(f"--entry={index}")))

    def whole(self, known: bytes = b"") -> bytes:
        """A library with every entry. One that is `known` saves compiling it."""
        self._whole = self._whole or known or self._complete()
        return self._whole

    def _complete(self, *flags: str) -> bytes:
        with tempfile.NamedTemporaryFile(prefix="talus-", suffix=".so") as file:
            file.write(self._content)
            file.flush()
            return make_library("complete", [*flags, file.name])[0]

    def _addresses_in(self, loaded: ctypes.CDLL) -> Library:
        return Library(*(ctypes.cast(getattr(loaded, self._prefix + name, 0), ctypes.c_void_p).value or 0
                         for name in Library._fields))
