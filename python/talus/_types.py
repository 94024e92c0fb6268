"""The types of a library's arguments and results, and their Python forms."""
import dataclasses
import enum
import functools
import keyword
import operator
from collections.abc import Container, Iterator, Mapping
from typing import Any, NamedTuple

import numpy as np

from ._bulk import SOURCES, Rows, as_records, refuse_masked, row_of
from ._classes import SHARED, Key, class_for, key_of, make_value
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
    OPTIONAL = 13
    #: An enum with payloads.
    VARIANT = 14


_DTYPES = {Kind.DOUBLE: "float64", Kind.FLOAT: "float32", Kind.INT: "int64", Kind.BOOL: "bool",
           Kind.COMPLEX_DOUBLE: "complex128", Kind.COMPLEX_FLOAT: "complex64"}


class Field(NamedTuple):
    name: str
    type: "Type"
    offset: int
    in_tangent: bool


@dataclasses.dataclass(frozen=True, eq=False)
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
    #: Where the payload of an optional lies.
    offset: int = 0
    #: Those of a variant. Each is a struct.
    cases: tuple[Field, ...] = ()

    def __str__(self) -> str:
        if self.kind == Kind.OPTIONAL:
            return f"{self.element}?"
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
        return scalar.python_type if scalar.kind in _DTYPES and self.kind != Kind.OPTIONAL else None

    @property
    def rank(self) -> int | None:
        """None for a tensor, which may have any."""
        return {Kind.ARRAY: 1, Kind.MATRIX: 2, Kind.TENSOR: None}.get(self.kind, 0)

    @property
    def is_record(self) -> bool:
        """Whether C takes it by its address."""
        return self.kind in (Kind.STRUCT, Kind.TUPLE, Kind.OPTIONAL, Kind.VARIANT, Kind.COMPLEX_DOUBLE,
                             Kind.COMPLEX_FLOAT)

    @property
    def part_types(self) -> list["Type"]:
        return [self.element] if self.element else [field.type for field in self.fields + self.cases]

    def is_in_tangent(self, part: int) -> bool:
        return not self.fields or self.fields[part].in_tangent

    def holds(self, *kinds: Kind) -> bool:
        return self.kind in kinds or any(part.holds(*kinds) for part in self.part_types)

    @functools.cached_property
    def _record(self) -> Any:
        """The NumPy type that lies in memory as this does, if it is a scalar, or a struct or a tuple of such."""
        formats = [field.type._record for field in self.fields]
        if not formats or any(each is None for each in formats):
            return self.python_type if self.kind in _DTYPES else None
        return np.dtype({"names": [field.name for field in self.fields], "formats": formats, "itemsize": self.size,
                         "offsets": [field.offset for field in self.fields], "aligned": True})

    @functools.cached_property
    def innermost(self) -> "Type":
        return self.element.innermost if self.element and self.kind == Kind.ARRAY else self

    @functools.cached_property
    def depth(self) -> int:
        """For an array that can cross as one NumPy array, how deeply it nests: 1 for `[Vec3]`. Otherwise 0."""
        if self.element is None or self.kind != Kind.ARRAY or self.innermost._record is None:
            return 0
        return self.element.depth + 1

    @functools.cached_property
    def row_shape(self) -> tuple[int, ...] | None:
        """The axes that follow those of the nesting, if all the numbers are of one type."""
        row = row_of(self.innermost._record) if self.depth else None
        return row[1] if row else None

    @property
    def bulk_shape(self) -> str:
        return f"({', '.join(['n'] * self.depth + [str(length) for length in self.row_shape or ()])})"

    @functools.cached_property
    def number_type(self) -> Any:
        """The NumPy type, if a value and its tangent can each be one plain array, of the same shape."""
        def is_whole(described: Type) -> bool:
            return all(field.in_tangent and is_whole(field.type) for field in described.fields)

        if self.row_shape is None or self.is_differentiable and not is_whole(self.innermost):
            return self.dtype
        scalar = self.innermost
        while scalar.fields:
            scalar = scalar.fields[0].type
        return scalar.python_type

    def pack(self, value: Any) -> Any:
        """A NumPy array with the axes of the nesting, and an item for each innermost element. None for a list."""
        array = value.records if type(value) is Rows else value
        if not self.depth or not hasattr(array, "__array__"):
            return None
        refuse_masked(array)
        array = np.asarray(array)
        records = as_records(array, self.innermost._record, self.depth)
        if records is None and self.innermost.kind == Kind.STRUCT and array.dtype.kind in "cfiub" and array.size:
            wanted = "a structured array" if self.row_shape is None else f"of the shape {self.bulk_shape}"
            raise ValueError(f"must be {self}, {wanted}, but it is an array of {array.dtype} of shape {array.shape}")
        return records

    def unpack(self, block: Any, shape: list[int]) -> Any:
        """The result whose innermost elements lie in `block`."""
        records = np.frombuffer(block, self.innermost._record).reshape(shape)
        return self._items(records) if self.innermost.kind == Kind.TUPLE else self._rows(records)

    def _rows(self, records: Any) -> Rows:
        return Rows.holding(records, self._items, lambda items: np.array(self._plain(items), records.dtype))

    def _items(self, records: Any) -> list[Any]:
        """The values of a one-dimensional array of this record, or the elements of this array."""
        if self.element is None:
            if not self.fields:
                return list(records.tolist())
            columns = [field.type._items(records[field.name]) for field in self.fields]
            return list(map(self.python_type, *columns) if self.kind == Kind.STRUCT else zip(*columns))
        if self.depth == 1:
            return self.element._items(records)
        if self.element.dtype is not None:
            return list(records)
        return list(map(self.element._items if self.innermost.kind == Kind.TUPLE else self.element._rows, records))

    def _plain(self, value: Any) -> Any:
        """As the lists and tuples from which NumPy makes a structured array."""
        if self.dtype is not None:
            return value
        parts = [part_type._plain(part) for _, part_type, part in self.parts(value)]
        return parts if self.element else tuple(parts)

    def coerce(self, value: Any) -> Any:
        """The value in the form that the native module takes. Its parts are left as they are."""
        if self.dtype is not None:
            return self._coerce_numbers(value)
        if self.kind == Kind.OPTIONAL:
            return value
        if isinstance(value, np.ndarray) and (records := self.pack(value)) is not None:
            return tuple(self._items(records))
        if self.kind == Kind.STRING and isinstance(value, str):
            if b"\0" in value.encode():
                raise ValueError("must not hold a null character")
            return value
        if self.kind == Kind.ENUM and isinstance(value, str | int):
            return self._coerce_case(value)
        if self.kind == Kind.STRUCT:
            return self._coerce_struct(value)
        if self.kind == Kind.VARIANT:
            return self._coerce_variant(value)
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
        refuse_masked(value)
        try:
            array = np.asarray(value)
        except ValueError:
            raise ValueError(f"must be {self}, but its rows differ in length") from None
        if array.dtype.kind not in SOURCES[self.dtype.kind] and array.size != 0:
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

    def _coerce_variant(self, value: Any) -> Any:
        """A case of any build or of the tangent will do, or a case's name, or a mapping from its name to its fields."""
        if (key := key_of(value)) and key[0] == "variant" and _primal_name(key[1]) == _primal_name(self.name):
            value = {type(value).__name__: value}
        elif isinstance(value, str):
            value = {value: {}}
        if not isinstance(value, Mapping) or len(value) != 1:
            raise self._wrong_type(value)
        (name, payload), = value.items()
        for case in self.cases:
            if case.name == python_name(name):
                return case.type._coerce_struct(payload)
        raise ValueError(f"must be a case of {self}, not {name!r}")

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
        if self.element and self.kind == Kind.OPTIONAL:
            yield from [("", self.element, value)] * (value is not None)
        elif self.element and self.dtype is None:
            yield from ((f"[{index}]", self.element, item) for index, item in enumerate(value))
        elif self.cases:
            yield "", self.cases[value._talus_case].type, value
        for index, field in enumerate(self.fields):
            if self.kind == Kind.TUPLE:
                yield f"[{index}]", field.type, value[index]
            else:
                yield f".{field.name}", field.type, getattr(value, field.name)

    def assemble(self, parts: list[Any]) -> Any:
        """The value that has these parts. A variant has one for each case, and all but one are None."""
        if self.kind == Kind.STRUCT:
            return self.python_type(*parts)
        if self.kind in (Kind.OPTIONAL, Kind.VARIANT):
            return next((part for part in parts if part is not None), None)
        return tuple(parts) if self.kind == Kind.TUPLE else parts


def python_name(name: str) -> str:
    return name + "_" if keyword.iskeyword(name) else name


def _primal_name(name: str) -> str:
    return name.removesuffix(".TangentVector")


def _make_struct(name: str, fields: tuple[str, ...], values: list[Any]) -> Any:
    """Pickles of release 0.1 name this function and the next."""
    return make_value(("struct", name, fields), SHARED, None, values)


def _make_case(name: str, cases: tuple[str, ...], index: int) -> Any:
    return make_value(("enum", name, cases), SHARED, None, [index])


def _read_variant(described: dict[str, Any], types: list[Type], build: bytes) -> tuple[Any, tuple[Field, ...]]:
    """Its class and its cases."""
    payloads = [(python_name(case["name"]), types[case["type"]], case["offset"]) for case in described["cases"]]
    key: Key = "variant", described["name"], tuple(
        (name, tuple(field.name for field in payload.fields)) for name, payload, _ in payloads)
    made = class_for(key, build)
    return made, tuple(
        Field(name, dataclasses.replace(payload, kind=Kind.STRUCT, name=f"{key[1]}.{name}", python_type=subclass),
              offset, True) for (name, payload, offset), subclass in zip(payloads, made._talus_cases))


def read_types(descriptions: list[dict[str, Any]], owners: Container[int], identity: bytes) -> list[Type]:
    """A description names the types of its parts by their indices in the list, and those come before it.

    `owners` are the indices of those that have members, and so a class of this build's own.
    """
    types: list[Type] = []
    for described in descriptions:
        kind, name = Kind[described["kind"].upper()], described.get("name", "")
        fields = tuple(Field(python_name(field["name"]), types[field["type"]], field["offset"], field["in_tangent"])
                       for field in described.get("fields", ()))
        build = identity if len(types) in owners else SHARED
        python_type: Any = np.dtype(_DTYPES[kind]) if kind in _DTYPES else None
        cases: tuple[Field, ...] = ()
        if kind == Kind.STRUCT:
            python_type = class_for(("struct", name, tuple(field.name for field in fields)), build)
        elif kind == Kind.ENUM:
            python_type = class_for(("enum", name, tuple(described["cases"])), build)
        elif kind == Kind.VARIANT:
            python_type, cases = _read_variant(described, types, build)
        element = types[described["element"]] if "element" in described else None
        types.append(Type(kind, described["size"], described["differentiable"], name, element, fields, python_type,
                          described.get("offset", 0), cases))
    classes = {each.name: each.python_type for each in types if each.name}
    for name, nested in classes.items():
        outer, _, last = name.rpartition(".")
        if outer in classes:
            setattr(classes[outer], last, nested)
    return types
