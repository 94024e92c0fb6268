"""A loaded library."""
import collections
import os
import threading
from collections.abc import Callable
from pathlib import Path
from typing import Any

from ._entry import Entry, Port
from ._function import Function
from ._image import Image
from ._members import Member, Property, give_defaults
from ._types import Type, python_name, read_types

# Libraries are never unloaded, so each is loaded once however often it is built or unpickled.
_loaded: dict[bytes, "Module"] = {}
_loading = threading.Lock()


class Module:
    """The public functions and constants of a Talus module, and the classes of its types, as attributes."""

    def __init__(self, image: bytes) -> None:
        self._image = Image(image)
        description = self._image.description
        self._name: str = description["module"]
        self._omissions: dict[str, str] = dict(description["omissions"])
        self._constants: dict[str, Function] = {}
        exports = description["functions"] + description.get("more", [])
        types = read_types(description["types"], {export.get("owner") for export in exports},
                           lambda name, values: (_make_instance, (self, name, values)))
        self._classes = {each.name: each.python_type for each in types if each.name}
        # The module's own types come last, so that they hide others of the same names.
        for described in sorted(types, key=lambda each: each.name.startswith(self._name + ".")):
            if described.name.count(".") == 1:
                setattr(self, described.python_type.__name__, described.python_type)
        for name in self._omissions:
            scope, _, member = name.rpartition(".")
            if (owner := self._classes.get(f"{self._name}.{scope}")) and member.isidentifier():
                setattr(owner, member, Member("omitted", self._why_omitted(name)))
        self._add_exports(exports, types)
        self.__all__ = [name for name in [*vars(self), *self._constants] if not name.startswith("_")]

    def _add_exports(self, exports: list[dict[str, Any]], types: list[Type]) -> None:
        # Exports of one name are one function. A default value is named `function.parameter`, or `.field`.
        entries: dict[tuple[Type | None, str, str], list[Entry]] = collections.defaultdict(list)
        for export in exports:
            owner = types[export["owner"]] if "owner" in export else None
            entries[owner, export["name"], export.get("role", "function")] += [
                _read_entry(entry, f"{owner}.{python_name(export['name'])}" if owner else export["name"],
                            self._image, types) for entry in export["entries"]]
        defaults: dict[tuple[Type | None, str], dict[str, Callable[[], Any]]] = collections.defaultdict(dict)
        for (owner, name, role), found in entries.items():
            if role == "default":
                subject, _, parameter = name.partition(".")
                defaults[owner, subject][python_name(parameter)] = Function(self, name, found, {})
        for (owner, name), fields in defaults.items():
            if owner and not name:
                give_defaults(owner.python_type, fields)
        for (owner, name, role), found in entries.items():
            if role in ("default", "setter"):
                continue
            function = Function(self, found[0].function, found, defaults[owner, name])
            if owner and role == "property":
                setter = entries.get((owner, name, "setter"))
                setattr(owner.python_type, python_name(name),
                        Property(function, Function(self, function.__name__, setter, {}) if setter else None))
            elif owner:
                setattr(owner.python_type, python_name(name), Member(role, function))
            elif role == "constant":
                self._constants[name] = function
            else:
                setattr(self, name, function)

    def _why_omitted(self, name: str) -> str:
        return f"'{name}' cannot be called from Python, because {self._omissions[name]}"

    def __dir__(self) -> list[str]:
        return [*super().__dir__(), *self._constants]

    def __getattr__(self, name: str) -> Any:
        if name in self._constants:
            return self._constants[name]()
        if name in self._omissions:
            raise AttributeError(self._why_omitted(name))
        raise AttributeError(f"the Talus module '{self._name}' has no public function '{name}'", name=name, obj=self)

    def __reduce__(self) -> tuple[Any, ...]:
        """The machine code itself travels, so the other side needs neither the source nor a compiler."""
        image = self._image.whole()
        _loaded.setdefault(image, self)
        return (_load_whole, (image, self._image.digest)) if self._image.digest else (_load_image, (image,))

    def __deepcopy__(self, memo: object) -> "Module":
        return self

    def __repr__(self) -> str:
        return f"<Talus module {self._name}>"


def _read_entry(entry: dict[str, Any], function: str, image: Image, types: list[Type]) -> Entry:
    inputs, outputs = ([Port(name, types[index]) for name, index in entry[side]] for side in ("inputs", "outputs"))
    return Entry(function, entry["kind"], tuple(entry["wrt"]), inputs, outputs, image, entry["index"],
                 entry.get("directions", 0), entry.get("fills", False))


def _make_instance(module: Module, name: str, values: list[Any]) -> Any:
    """Pickles name this function, so it must keep its name, module and parameters."""
    return module._classes[name](*values)


def _load_image(image: bytes) -> Module:
    """Pickles name this function, so it must keep its name, module and parameters."""
    with _loading:
        if image not in _loaded:
            _loaded[image] = Module(image)
        return _loaded[image]


def _load_whole(image: bytes, digest: bytes) -> Module:
    """Pickles name this function too. A process that has the lazy library, as a forked one does, keeps to that."""
    for module in list(_loaded.values()):
        if module._image.digest == digest:
            module._image.whole(image)
            return module
    return _load_image(image)


def load_library(path: str | os.PathLike[str]) -> Module:
    """Loads a library that `talus build --shared` made. It needs no compiler."""
    return _load_image(Path(path).read_bytes())
