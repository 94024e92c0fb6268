"""The types of a library's arguments and results, and their Python forms."""
import dataclasses
import enum
import functools
import keyword
import operator
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

import numpy as np

from ._sparse import fields_from_scipy


class Kind(enum.IntEnum):
    """In the order that the native module expects."""

    DOUBLE = 0
    FLOAT = 1
    INT = 2
    BOOL = 3
    STRING = 4
    ENUM = 5
    ARRAY = 6
    MATRIX = 7
    STRUCT = 8
    TUPLE = 9
    COMPLEX_DOUBLE = 10
    COMPLEX_FLOAT = 11
    TENSOR = 12


_DTYPES = {Kind.DOUBLE: "float64", Kind.FLOAT: "float32", Kind.INT: "int64", Kind.BOOL: "bool",
           Kind.COMPLEX_DOUBLE: "complex128", Kind.COMPLEX_FLOAT: "complex64"}
# For each `dtype.kind`, the kinds that may be converted to it: an integer to a float, but not the reverse.
_SOURCES = {"c": "cfiu", "f": "fiu", "i": "iu", "b": "b"}


class Field(NamedTuple):
    name: str
    type: "Type"
    offset: int
    in_tangent: bool


@dataclasses.dataclass(frozen=True)
class Type:
    kind: Kind
    size: int
    is_differentiable: bool = False
    #: `Module.Name` for a struct or an enum, and otherwise empty.
    name: str = ""
    element: "Type | None" = None
    fields: tuple[Field, ...] = ()
    #: The class of a struct or an enum, or the NumPy type of a scalar.
    python_type: Any = None

    def __str__(self) -> str:
        if self.element:
            return f"[{self.element}]" if self.kind == Kind.ARRAY else f"{self.kind.name.capitalize()}<{self.element}>"
        if self.kind in (Kind.COMPLEX_DOUBLE, Kind.COMPLEX_FLOAT):
            return "Complex<Double>" if self.kind == Kind.COMPLEX_DOUBLE else "Complex<Float>"
        if self.kind == Kind.TUPLE:
            return f"({', '.join(str(field.type) for field in self.fields)})"
        return self.name.partition(".")[2] or self.kind.name.capitalize()

    @functools.cached_property
    def dtype(self) -> Any:
        """The NumPy type of a scalar, or of an array, matrix or tensor of them. None for any other type."""
        scalar = self.element or self
        return scalar.python_type if scalar.kind in _DTYPES else None

    @property
    def rank(self) -> int | None:
        """None for a tensor, which may have any."""
        return {Kind.ARRAY: 1, Kind.MATRIX: 2, Kind.TENSOR: None}.get(self.kind, 0)

    def coerce(self, value: Any) -> Any:
        """The value in the form that the native module takes. Its parts are left as they are."""
        if self.dtype is not None:
            return self._coerce_numbers(value)
        if self.kind == Kind.STRING and isinstance(value, str):
            if b"\0" in value.encode():
                raise ValueError("must not hold a null character")
            return value
        if self.kind == Kind.ENUM and isinstance(value, str | int):
            return self._coerce_case(value)
        if self.kind == Kind.STRUCT:
            return self._coerce_struct(value)
        if self.kind in (Kind.ARRAY, Kind.TUPLE) and not isinstance(value, str | Mapping) and np.iterable(value):
            items = tuple(value)
            if self.kind == Kind.TUPLE and len(items) != len(self.fields):
                raise ValueError(f"must have {len(self.fields)} elements, not {len(items)}")
            return items
        raise self._wrong_type(value)

    def _wrong_type(self, value: Any) -> TypeError:
        given = f"an array of {value.dtype}" if isinstance(value, np.ndarray) else type(value).__name__
        return TypeError(f"must be {self}, not {given}")

    def _coerce_numbers(self, value: Any) -> Any:
        try:
            array = np.asarray(value)
        except ValueError:
            raise ValueError(f"must be {self}, but its rows differ in length") from None
        if array.dtype.kind not in _SOURCES[self.dtype.kind] and array.size != 0:
            raise self._wrong_type(array if array.ndim else value)
        if self.rank not in (None, array.ndim):
            raise ValueError(f"must be {self}, of rank {self.rank}, but its shape is {array.shape}")
        if self.dtype.kind == "i" and array.dtype.kind == "u" and (array > np.iinfo(np.int64).max).any():
            raise ValueError("is too large for an Int")
        converted = np.require(array, self.dtype, ["C_CONTIGUOUS", "ALIGNED"])
        return converted if self.element else converted.item()

    def _coerce_case(self, value: str | int) -> Any:
        try:
            return self.python_type[value] if isinstance(value, str) else self.python_type(operator.index(value))
        except (KeyError, ValueError):
            raise ValueError(f"must be a case of {self}, not {value!r}") from None

    def _coerce_struct(self, value: Any) -> Any:
        """Any object with the fields as attributes or keys will do."""
        if self.name == "Core.SparseMatrix" and hasattr(value, "tocsr"):
            return self.python_type(*fields_from_scipy(value))
        values = []
        for field in self.fields:
            try:
                values.append(value[field.name] if isinstance(value, Mapping) else getattr(value, field.name))
            except (KeyError, AttributeError):
                raise TypeError(f"{self._wrong_type(value)}, which lacks '{field.name}'") from None
        return self.python_type(*values)

    def parts(self, value: Any) -> Iterator[tuple[str, "Type", Any]]:
        """The path, type and value of each field or element of a coerced value. An array of scalars has none."""
        if self.element and self.dtype is None:
            yield from ((f"[{index}]", self.element, item) for index, item in enumerate(value))
        for index, field in enumerate(self.fields):
            if self.kind == Kind.TUPLE:
                yield f"[{index}]", field.type, value[index]
            else:
                yield f".{field.name}", field.type, getattr(value, field.name)

    def assemble(self, parts: list[Any]) -> Any:
        """The value that has these parts."""
        if self.kind == Kind.STRUCT:
            return self.python_type(*parts)
        return tuple(parts) if self.kind == Kind.TUPLE else parts


def python_name(name: str) -> str:
    return name + "_" if keyword.iskeyword(name) else name


# The classes of structs and enums are made at run time, so pickle cannot find them by name. An instance is pickled as
# a call of `_make_struct` or `_make_case`, which must therefore keep their names, module and parameters.

@functools.cache
def _struct_class(name: str, fields: tuple[str, ...]) -> type:
    def reduce(self: Any) -> tuple[Any, ...]:
        return _make_struct, (name, fields, [getattr(self, field) for field in fields])

    made = dataclasses.make_dataclass(name.rpartition(".")[2], fields, namespace={"__reduce__": reduce})
    made.__qualname__ = name.partition(".")[2]
    return made


def _make_struct(name: str, fields: tuple[str, ...], values: list[Any]) -> Any:
    return _struct_class(name, fields)(*values)


@functools.cache
def _enum_class(name: str, cases: tuple[str, ...]) -> Any:
    make_enum: Any = enum.IntEnum
    made = make_enum(name.rpartition(".")[2], cases, start=0)
    made.__reduce_ex__ = lambda self, _: (_make_case, (name, cases, int(self)))
    return made


def _make_case(name: str, cases: tuple[str, ...], index: int) -> Any:
    return _enum_class(name, cases)(index)


def read_types(descriptions: list[dict[str, Any]]) -> list[Type]:
    """A description names the types of its parts by their indices in the list, and those come before it."""
    types: list[Type] = []
    for described in descriptions:
        kind, name = Kind[described["kind"].upper()], described.get("name", "")
        fields = tuple(Field(python_name(field["name"]), types[field["type"]], field["offset"], field["in_tangent"])
                       for field in described.get("fields", ()))
        python_type: Any = np.dtype(_DTYPES[kind]) if kind in _DTYPES else None
        if kind == Kind.STRUCT:
            python_type = _struct_class(name, tuple(field.name for field in fields))
        elif kind == Kind.ENUM:
            python_type = _enum_class(name, tuple(described["cases"]))
        element = types[described["element"]] if "element" in described else None
        types.append(Type(kind, described["size"], described["differentiable"], name, element, fields, python_type))
    classes = {each.name: each.python_type for each in types if each.name}
    for name, nested in classes.items():
        outer, _, last = name.rpartition(".")
        if outer in classes:
            setattr(classes[outer], last, nested)
    return types
