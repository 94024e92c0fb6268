"""One C function of a library, and the errors of a call to it."""
import dataclasses
import functools
from typing import Any, NamedTuple

from ._errors import StopError
from ._image import Image, Library
from ._types import Kind, Type


class Port(NamedTuple):
    name: str
    type: Type


@dataclasses.dataclass(eq=False)
class Entry:
    function: str
    #: `value`, `gradient`, `jvp` and so on.
    kind: str
    wrt: tuple[int, ...]
    inputs: list[Port]
    outputs: list[Port]
    image: Image
    index: int
    #: If not 0, it is that derivative of Dⁿf(x)[v₁, …, vₙ].
    directions: int
    #: Whether it fills the caller's arrays, for an output whose address is given plus 1.
    fills: bool

    @functools.cached_property
    def library(self) -> Library:
        """Asking for it may compile the entry."""
        return self.image.library_for(self.kind, self.index)

    def explain(self, arguments: list[Any], stop: bytes | None) -> Exception:
        """The exception for a call that stopped, or whose arguments the native module could not take."""
        if stop is not None:
            return StopError(stop.decode(errors="replace"))
        if len(arguments) != len(self.inputs):
            names = ", ".join(port.name for port in self.inputs)
            return TypeError(f"{self.function} takes the arguments ({names}), but {len(arguments)} were given")
        for port, argument in zip(self.inputs, arguments):
            if fault := _find_fault(port.type, argument, port.name):
                return type(fault)(f"{self.function}: {fault}")
        return TypeError(f"{self.function}: the arguments cannot be converted")


def _find_fault(expected: Type, value: Any, path: str) -> Exception | None:
    try:
        value = expected.coerce(value)
    except (TypeError, ValueError) as error:
        return (TypeError if isinstance(error, TypeError) else ValueError)(f"'{path}' {error}")
    faults = (_find_fault(part_type, part, path + step) for step, part_type, part in expected.parts(value))
    return next(filter(None, faults), None)


def find_shape_fault(primal: Type, value: Any, tangent_type: Type, tangent: Any, path: str) -> str | None:
    """Says where a tangent's shape is not that of its value."""
    value, tangent = primal.coerce(value), tangent_type.coerce(tangent)
    if primal.kind == Kind.OPTIONAL:
        if value is None and tangent is not None:
            return f"'{path}' must be None, as its value is"
    elif primal.kind == Kind.VARIANT:
        # The tangent is a plain enum if no payload has a derivative.
        if value._talus_case != (tangent._talus_case if tangent_type.cases else tangent):
            return f"'{path}' must be the case '{type(value).__name__}', as its value is"
    elif primal.element:
        wanted, given = ((len(each),) if primal.dtype is None else each.shape for each in (value, tangent))
        if wanted != given:
            return f"'{path}' must have the shape {wanted}, not {given}"
    kept = [part for index, part in enumerate(primal.parts(value)) if primal.is_in_tangent(index)]
    faults = (find_shape_fault(part_type, part, other_type, other, path + step)
              for (_, part_type, part), (step, other_type, other) in zip(kept, tangent_type.parts(tangent)))
    return next(filter(None, faults), None)
