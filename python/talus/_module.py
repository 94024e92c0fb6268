"""A loaded library."""
import collections
import hashlib
import os
import threading
from collections.abc import Callable
from pathlib import Path
from typing import Any

from ._classes import Build, announce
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

    def __init__(self, image: bytes, identity: bytes = b"") -> None:
        self._image = Image(image)
        #: The name of the build. A lazy library hands it on to the whole one that travels in its pickle.
        self._identity = identity or hashlib.sha256(image).digest()[:16]
        description = self._image.description
        self._name: str = description["module"]
        self._omissions: dict[str, str] = dict(description["omissions"])
        self._omitted_types: dict[str, str] = dict(description.get("omitted_types", ()))
        self._constants: dict[str, Function] = {}
        #: Also those with no name, such as default values, since cloudpickle copies a class with all that it holds.
        self._functions: dict[int, Function] = {}
        exports = description["functions"] + description.get("more", [])
        types = read_types(description["types"], {export.get("owner") for export in exports}, self._identity)
        self._build = Build(self._name, {})
        named = {each.name: each for each in types if each.name}
        for described in types:
            if described.name:
                self._build.types.setdefault(described.python_type._talus_key, []).append(described)
        # The module's own types come last, so that they hide others of the same names.
        for described in sorted(types, key=lambda each: each.name.startswith(self._name + ".")):
            if described.name.count(".") == 1:
                setattr(self, described.python_type.__name__, described.python_type)
        for name in self._omissions:
            scope, _, member = name.rpartition(".")
            if (owner := named.get(f"{self._name}.{scope}")) and member.isidentifier():
                _add_member(owner, member, Member("omitted", self._why_omitted(name)))
        self._add_exports(exports, types)
        self.__all__ = [name for name in [*vars(self), *self._constants] if not name.startswith("_")]

    def _add_exports(self, exports: list[dict[str, Any]], types: list[Type]) -> None:
        # Exports of one name are one function. A default value is named `function.parameter`, `case.value`
        # or `.field`.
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
                defaults[owner, subject][python_name(parameter)] = self._function(name, found, {})
        for (owner, name), fields in defaults.items():
            if owner and not name:
                give_defaults(owner.python_type, fields)
            for case in owner.cases if owner else ():
                if case.name == python_name(name):
                    give_defaults(case.type.python_type, fields)
        for (owner, name, role), found in entries.items():
            if role in ("default", "setter"):
                continue
            function = self._function(found[0].function, found, defaults[owner, name])
            if owner and role == "property":
                setter = entries.get((owner, name, "setter"))
                _add_member(owner, name,
                            Property(function, self._function(function.__name__, setter, {}) if setter else None))
            elif owner:
                _add_member(owner, name, Member(role, function))
            elif role == "constant":
                self._constants[name] = function
            else:
                setattr(self, name, function)

    def _function(self, name: str, entries: list[Entry], defaults: dict[str, Callable[[], Any]]) -> Function:
        return self._functions.setdefault(entries[0].index, Function(self, name, entries, defaults))

    def _why_omitted(self, name: str) -> str:
        return f"'{name}' cannot be called from Python, because {self._omissions[name]}"

    def __dir__(self) -> list[str]:
        return [*super().__dir__(), *self._constants]

    def __getattr__(self, name: str) -> Any:
        if name in self._constants:
            return self._constants[name]()
        if name in self._omissions:
            raise AttributeError(self._why_omitted(name))
        if name in self._omitted_types:
            raise AttributeError(f"'{name}' cannot be used from Python, because {self._omitted_types[name]}")
        raise AttributeError(f"the Talus module '{self._name}' has no public function, constant or type '{name}'; if "
                             "it is in an imported module, load that one", name=name, obj=self)

    def __reduce__(self) -> tuple[Any, ...]:
        """The machine code itself travels, so the other side needs neither the source nor a compiler."""
        image = self._image.whole()
        _loaded.setdefault(image, self)
        return _load_image, (image, self._identity)

    def __deepcopy__(self, memo: object) -> "Module":
        return self

    def __repr__(self) -> str:
        return f"<Talus module {self._name}>"


def _read_entry(entry: dict[str, Any], function: str, image: Image, types: list[Type]) -> Entry:
    inputs, outputs = ([Port(name, types[index]) for name, index in entry[side]] for side in ("inputs", "outputs"))
    return Entry(function, entry["kind"], tuple(entry["wrt"]), inputs, outputs, image, entry["index"],
                 entry.get("directions", 0), entry.get("fills", False))


def _add_member(owner: Type, name: str, member: Member) -> None:
    """A case hides a member of its name."""
    cases = getattr(owner.python_type, "__members__", [case.name for case in owner.cases])
    if python_name(name) not in cases:
        setattr(owner.python_type, python_name(name), member)


def _load_image(image: bytes, identity: bytes = b"") -> Module:
    """Pickles name this function, so it must keep its name, module and parameters."""
    with _loading:
        # A process that has the lazy library, as a forked one does, keeps to that.
        module = next((each for each in list(_loaded.values()) if each._identity == identity), None)
        if module:
            module._image.whole(image)
        else:
            module = _loaded[image] = _loaded.get(image) or Module(image, identity)
        announce(module._identity, module._build)
        return module


def load_library(path: str | os.PathLike[str]) -> Module:
    """Loads a library that `talus build --shared` made. It needs no compiler."""
    return _load_image(Path(path).read_bytes())
