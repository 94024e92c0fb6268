"""Arrays of plain structs, and nested arrays, as one NumPy array each."""
import collections
import sys
from collections.abc import Callable, Iterable
from typing import Any

import numpy as np
from numpy.typing import NDArray

# For each `dtype.kind`, the kinds that may be converted to it: an integer to a float, but not the reverse.
SOURCES = {"c": "cfiu", "f": "fiu", "i": "iu", "b": "b"}


def refuse_masked(value: Any) -> None:
    masked = sys.modules.get("numpy.ma")
    if masked is None:
        return
    if isinstance(value, masked.MaskedArray):
        if masked.getmaskarray(value).tobytes().strip(b"\0"):
            raise ValueError("has masked entries, which Talus would read as data; use its 'filled' or 'compressed'")
    elif type(value) in (list, tuple) and not set(map(type, value)) <= {float, int}:
        for item in value:
            refuse_masked(item)


def scalars_of(record: Any) -> list[Any]:
    if record.names is None:
        return [record]
    return [scalar for name in record.names for scalar in scalars_of(record[name])]


def row_of(record: Any) -> tuple[Any, tuple[int, ...]] | None:
    """The type and shape of a record as plain numbers, if they are all of one type."""
    scalars = scalars_of(record)
    if len(set(scalars)) > 1:
        return None
    return scalars[0], () if record.names is None else (len(scalars),)


def as_numbers(records: NDArray[Any]) -> Any:
    """A view with one more axis for the fields, or else the structured array itself."""
    row = row_of(records.dtype)
    return records.reshape(-1).view(row[0]).reshape(records.shape + row[1]) if row else records


def _convert(array: NDArray[Any], scalar: Any, what: str) -> NDArray[Any]:
    if array.dtype.kind not in SOURCES[scalar.kind]:
        raise TypeError(f"must hold {scalar}{what}, not {array.dtype}")
    if scalar.kind == "i" and array.dtype.kind == "u" and (array > np.iinfo(np.int64).max).any():
        raise ValueError("is too large for an Int")
    return np.require(array, scalar, ["C_CONTIGUOUS", "ALIGNED"])


def _copy_fields(source: NDArray[Any], target: NDArray[Any]) -> None:
    for name in target.dtype.names or ():
        if name not in (source.dtype.names or ()):
            raise TypeError(f"lacks the field '{name}'")
        if target.dtype[name].names:
            _copy_fields(source[name], target[name])
        else:
            target[name] = _convert(source[name], target.dtype[name], f" in '{name}'")


def as_records(array: NDArray[Any], record: Any, depth: int) -> Any:
    """A contiguous array of `record` with `depth` axes, or None if the array has another shape."""
    if array.dtype.names and record.names and array.ndim == depth:
        if array.dtype == record:
            return np.require(array, None, ["C_CONTIGUOUS", "ALIGNED"])
        records = np.zeros(array.shape, record)
        _copy_fields(array, records)
        return records
    row = row_of(record)
    if row is None or array.dtype.kind not in "cfiub" or array.ndim < depth or array.shape[depth:] != row[1]:
        return None
    return _convert(array, row[0], "").reshape(-1).view(record).reshape(array.shape[:depth])


class Rows(collections.UserList[Any]):
    """A list that holds one NumPy array until an item is asked for. `numpy.asarray` gives that array."""

    def __init__(self, items: Iterable[Any] = ()) -> None:
        #: None once the items have been made, since they may then be changed.
        self.records: NDArray[Any] | None = None
        self._items = list(items)
        self._to_items: Callable[[NDArray[Any]], list[Any]] = list
        self._to_records: Callable[[list[Any]], NDArray[Any]] = np.array

    @staticmethod
    def holding(records: NDArray[Any], to_items: Callable[[NDArray[Any]], list[Any]],
                to_records: Callable[[list[Any]], NDArray[Any]]) -> "Rows":
        rows = Rows()
        rows.records, rows._to_items, rows._to_records = records, to_items, to_records
        return rows

    @property
    def data(self) -> list[Any]:  # type: ignore[override]
        if (records := self.records) is not None:
            self._items, self.records = self._to_items(records), None
        return self._items

    @data.setter
    def data(self, items: list[Any]) -> None:
        self._items, self.records = items, None

    @property  # type: ignore[misc]
    def __class__(self) -> type:  # type: ignore[override]
        """So that `isinstance(rows, list)` holds. C code would see a real subclass of `list` as empty."""
        return list

    def __getattr__(self, name: str) -> Any:
        advice = "; it is a list, of which numpy.asarray gives an array" if hasattr(np.ndarray, name) else ""
        raise AttributeError(f"this result has no attribute '{name}'{advice}")

    def __getitem__(self, index: Any) -> Any:
        if isinstance(index, tuple):
            raise TypeError("this result is a list, which takes one index; numpy.asarray gives it as an array")
        return self.data[index]

    def __len__(self) -> int:
        return len(self._items) if self.records is None else len(self.records)

    def __iter__(self) -> Any:
        return iter(self.data)

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> NDArray[Any]:
        if dtype == object:
            return np.array(self.data, object)
        array = as_numbers(self._to_records(self._items) if self.records is None else self.records)
        return np.array(array, dtype) if copy else np.asarray(array, dtype)

    def __copy__(self) -> Any:
        return list(self.data)

    def copy(self) -> Any:
        return list(self.data)

    def __reduce_ex__(self, protocol: Any) -> tuple[Any, ...]:
        return list, (self.data,)
