"""The methods, properties and constants of structs and enums, as attributes of their classes."""
import dataclasses
import functools
from collections.abc import Callable
from typing import Any

from ._classes import Struct
from ._function import Function, one_or_all

_DERIVATIVES = {"gradient", "value_and_gradient", "jvp", "vjp", "jacobian", "hessian", "hvp", "sparse_jacobian",
                "sparse_hessian"}


class BoundMethod:
    """Like a `Function`, whose first argument has been given."""

    def __init__(self, function: Function, instance: Any) -> None:
        self.function, self.instance = function, instance

    def __call__(self, /, *args: Any, **kwargs: Any) -> Any:
        results = self.function(self.instance, *args, **kwargs)
        entry = self.function.entry("value")
        assert entry
        if not entry.outputs or entry.outputs[-1].name != "new_self" or not isinstance(self.instance, Struct):
            return results
        *others, changed = results if len(entry.outputs) > 1 else (results,)
        vars(self.instance).update(vars(changed))
        return one_or_all(tuple(others)) if others else None

    def __getattr__(self, name: str) -> Any:
        if name in _DERIVATIVES:
            return functools.partial(getattr(self.function, name), self.instance)
        if name in ("differentiated", "__name__"):
            return getattr(self.function, name)
        raise AttributeError(f"a Talus method has no attribute '{name}'")

    def wrt(self, *names: str) -> "BoundMethod":
        return BoundMethod(self.function.wrt(*names), self.instance)

    def as_jax(self, result: Any = None) -> Callable[..., Any]:
        return functools.partial(self.function.as_jax(result), self.instance)

    def as_torch(self, result: Any = None) -> Callable[..., Any]:
        return functools.partial(self.function.as_torch(result), self.instance)

    def __repr__(self) -> str:
        return f"<Talus method {self.function.__name__} of {self.instance!r}>"


class Member:
    """A descriptor. `role` is as in the library's description, or `omitted`, for which `subject` is the message."""

    def __init__(self, role: str, subject: Any) -> None:
        self.role, self.subject = role, subject

    def __get__(self, instance: Any, owner: type | None = None) -> Any:
        if self.role == "omitted":
            raise AttributeError(self.subject)
        if self.role == "constant":
            return self.subject()
        if instance is None or self.role == "function":
            return self.subject
        return self.subject(instance) if self.role == "property" else BoundMethod(self.subject, instance)


class Property(Member):
    def __init__(self, getter: Function, setter: Function | None) -> None:
        super().__init__("property", getter)
        self.setter = setter

    def __set__(self, instance: Any, value: Any) -> None:
        if self.setter is None or not isinstance(instance, Struct):
            raise AttributeError(f"Python can only read the computed property '{self.subject.__name__}'")
        BoundMethod(self.setter, instance)(value)


def give_defaults(struct: Any, defaults: dict[str, Callable[[], Any]]) -> None:
    """Lets the class be called without the fields that have default values."""
    names, initialize = [field.name for field in dataclasses.fields(struct)], struct.__init__
    # Not in the closure, all of which `torch.compile` must be able to read.
    struct._talus_defaults = defaults

    def __init__(self: Any, /, *args: Any, **kwargs: Any) -> None:
        for name in names[len(args):]:
            if name not in kwargs and name in self._talus_defaults:
                kwargs[name] = self._talus_defaults[name]()
        initialize(self, *args, **kwargs)

    struct.__init__ = functools.wraps(initialize)(__init__)
