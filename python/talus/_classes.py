"""The classes of structs and enums, which are made at run time.

A type is known by its `Key`. A build that gives it members or default values has a class of its own for it, since
another build may give it others. All the classes of one key pass for each other.

A value's pickle holds only its key and the name of its build. So a class may be made before its build is loaded, and
gets its members then. Until that happens, it borrows those of the latest build of its module.
"""
import abc
import dataclasses
import difflib
import enum
import functools
import warnings
from collections.abc import Iterable
from typing import Any, NamedTuple

#: `struct`, `enum` or `variant`; the name with its module; and the fields, the cases, or each case with its fields.
Key = tuple[str, str, tuple[Any, ...]]
#: The build of the classes that have no members.
SHARED = b""


class Build(NamedTuple):
    module: str
    #: Several if it is generic.
    types: dict[Key, list[Any]]


#: The latest is last.
_builds: dict[bytes, Build] = {}


def announce(identity: bytes, build: Build) -> None:
    """Makes it the latest build."""
    global _builds
    _builds = {**{other: each for other, each in _builds.items() if other != identity}, identity: build}


def key_of(value: Any) -> Key | None:
    key: Key | None = getattr(type(value), "_talus_key", None)
    return key


def builds_for(value: Any) -> list[Build]:
    """Those that have its type: its own, and then the others from the latest on."""
    own: bytes = value._talus_build
    order = sorted(reversed(_builds.items()), key=lambda each: each[0] != own)
    return [build for _, build in order if value._talus_key in build.types]


def _find_member(value: Any, name: str) -> Any:
    """From the build that declares the value's type. Raises if there is no such member."""
    message = f"'{type(value).__qualname__}' has no attribute '{name}'"
    if not name.startswith("_"):
        module = value._talus_key[1].partition(".")[0]
        home = next((build for build in builds_for(value) if build.module == module), None)
        if home is None:
            message += f"; its members come with the module '{module}', which this process has not loaded"
        elif (member := vars(home.types[value._talus_key][0].python_type).get(name)) is not None:
            return member
    raise AttributeError(message, name=name, obj=value)


def _borrow(value: Any, name: str) -> Any:
    member = _find_member(value, name)
    return member.__get__(value, type(value)) if hasattr(member, "__get__") else member


def _has_items(value: Any) -> bool:
    rank: int = getattr(value, "ndim", 0)
    return isinstance(value, list | tuple) or rank > 0


def _is_equal(left: Any, right: Any) -> bool:
    """Arrays are equal if their shapes and all their elements are."""
    if left is right:
        return True
    if isinstance(left, list | tuple) or isinstance(right, list | tuple):
        return _has_items(left) and _has_items(right) and len(left) == len(right) and all(map(_is_equal, left, right))
    if getattr(left, "shape", ()) != getattr(right, "shape", ()):
        return False
    same = left == right
    return bool(same.all() if hasattr(same, "all") else same)


class _Alike(abc.ABCMeta):
    def __instancecheck__(cls: Any, value: Any) -> bool:
        if "_talus_key" not in vars(cls):
            return type.__instancecheck__(cls, value)
        return key_of(value) == cls._talus_key and cls._talus_case in (None, value._talus_case)


class _Value(metaclass=_Alike):
    __slots__ = ()
    __match_args__: tuple[str, ...]
    _talus_key: Key
    _talus_build: bytes
    _talus_case: int | None = None
    __getattr__ = _borrow

    def _talus_fields(self) -> list[Any]:
        return [getattr(self, name) for name in self.__match_args__]

    def __eq__(self, other: Any) -> Any:
        if key_of(other) != self._talus_key:
            return NotImplemented
        return self._talus_case == other._talus_case and _is_equal(self._talus_fields(), other._talus_fields())

    def __reduce__(self) -> tuple[Any, ...]:
        return make_value, (self._talus_key, self._talus_build, self._talus_case, self._talus_fields())


class Struct(_Value):
    def __setattr__(self, name: str, value: Any) -> None:
        is_subclass = "_talus_key" not in vars(type(self))
        if not (name in self.__match_args__ or name in vars(self) or name.startswith("_") or is_subclass):
            try:
                assign = _find_member(self, name).__set__
            except AttributeError:
                # Not an error, since a program may keep notes of its own on a struct.
                guesses = difflib.get_close_matches(name, self.__match_args__, 1)
                warnings.warn(f"'{type(self).__qualname__}' has no field '{name}', so Talus will not see it"
                              + "".join(f"; did you mean '{guess}'?" for guess in guesses), stacklevel=2)
            else:
                return assign(self, value)  # type: ignore[no-any-return]
        object.__setattr__(self, name, value)


class Variant(_Value):
    """An enum with payloads. Each case is a subclass."""

    __slots__ = ()
    _talus_cases: list[type]

    def __init__(self) -> None:
        if self._talus_case is None:
            raise TypeError(f"'{type(self).__qualname__}' is an enum; make one of its cases: "
                            + ", ".join(case for case, _ in self._talus_key[2]))


def _dataclass(name: str, fields: Iterable[str], base: type, namespace: dict[str, Any], **options: bool) -> Any:
    # With no `field()`, an attribute of the base that has a field's name would become its default value.
    declared: list[Any] = [(each, Any, dataclasses.field()) for each in fields]
    made = dataclasses.make_dataclass(name.rpartition(".")[2], declared, bases=(base,), namespace=namespace, eq=False,
                                      **options)
    made.__module__, made.__qualname__ = "talus", name.partition(".")[2]
    return made


def _struct_class(name: str, fields: tuple[str, ...], marks: dict[str, Any]) -> Any:
    made = _dataclass(name, fields, Struct, marks, init=False)
    # A dataclass's own would call `__setattr__` for each field, which takes several times as long.
    scope: dict[str, Any] = {}
    exec(f"def __init__(__self, {', '.join(fields)}):\n __fields = __self.__dict__\n"
         + "".join(f" __fields['{field}'] = {field}\n" for field in fields), scope)
    made.__init__ = scope["__init__"]
    made.__init__.__qualname__ = f"{made.__qualname__}.__init__"
    return made


def _enum_class(name: str, cases: tuple[str, ...], marks: dict[str, Any]) -> Any:
    make_enum: Any = enum.IntEnum
    made = make_enum(name.rpartition(".")[2], cases, start=0)
    for mark, value in marks.items():
        setattr(made, mark, value)
    made.__reduce_ex__ = lambda self, _: (make_value, (self._talus_key, self._talus_build, None, [int(self)]))
    made.__getattr__ = _borrow
    return made


def _only_instance(case: Any) -> Any:
    instance = case()
    case.__new__ = lambda _: instance
    case.__repr__ = lambda _: case.__qualname__
    case.__hash__ = lambda _: hash(case.__qualname__)
    return instance


def _variant_class(name: str, cases: tuple[tuple[str, tuple[str, ...]], ...], marks: dict[str, Any]) -> Any:
    made: Any = _Alike(name.rpartition(".")[2], (Variant,),
                       {**marks, "__slots__": (), "__module__": "talus", "__qualname__": name.partition(".")[2]})
    made._talus_cases = [_dataclass(f"{name}.{case}", fields, made, {**marks, "_talus_case": tag}, slots=True)
                         for tag, (case, fields) in enumerate(cases)]
    for (case, fields), subclass in zip(cases, made._talus_cases):
        setattr(made, case, subclass if fields else _only_instance(subclass))
    return made


@functools.cache
def class_for(key: Key, build: bytes) -> Any:
    kind, name, parts = key
    make: Any = _struct_class if kind == "struct" else _enum_class if kind == "enum" else _variant_class
    return make(name, parts, {"_talus_key": key, "_talus_build": build})


def make_value(key: Key, build: bytes, case: int | None, fields: list[Any]) -> Any:
    """Pickles name this function, so it must keep its name, module and parameters."""
    made = class_for(key, build)
    return (made if case is None else made._talus_cases[case])(*fields)
