"""A Talus function with its derivatives."""
import inspect
import operator
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ._entry import Entry, Port, find_shape_fault
from ._errors import StopError
from ._native import bind
from ._sparse import scipy_from_dense, scipy_from_talus
from ._types import Field, Kind, Type, python_name

_SECOND_ORDER = "a scalar result and '@differentiable(reverse, order: 2)'"
_NEEDS = {"gradient": "a scalar result and '@differentiable'", "hessian": _SECOND_ORDER, "hvp": _SECOND_ORDER}


def one_or_all(values: tuple[Any, ...]) -> Any:
    return values[0] if len(values) == 1 else values


class _Calls(dict[str, Callable[..., tuple[Any, ...]]]):
    """The native functions by kind, such as `gradient`. Asking for an absent kind says what would export it."""

    def __init__(self, function: str, entries: dict[str, Entry]) -> None:
        self._function = function
        self._entries = entries

    def __missing__(self, kind: str) -> Any:
        if kind in self._entries:
            return self.setdefault(kind, bind(self._entries[kind]))
        needs = _NEEDS.get(kind, "'@differentiable', and rules that serve its mode")
        raise TypeError(f"'{self._function}' exports no {kind}, which needs {needs}")


class _Default:
    def __repr__(self) -> str:
        return "<default>"


class Function:
    """Each method takes the function's own arguments, by position or by name.

    A derivative is taken with respect to the parameters `differentiated`. Where there is one of them, its tangent
    stands alone; where there are several, the tangents are a tuple.
    """

    def __init__(self, module: object, name: str, entries: list[Entry], defaults: dict[str, Callable[[], Any]],
                 wrt: tuple[int, ...] | None = None) -> None:
        self.__name__ = name
        # Only for pickling: a function is stored as its module and the number of its first entry.
        self._module = module
        self._all_entries = entries
        self._defaults = defaults
        self._wrt = next((entry.wrt for entry in entries if entry.wrt), ()) if wrt is None else wrt
        self._entries = {entry.kind: entry for entry in entries
                         if entry.wrt in ((), self._wrt) and not entry.directions}
        self._calls = _Calls(name, self._entries)
        self._patterns: dict[str, Any] = {}
        self.parameters: list[Port] = entries[0].inputs
        self.differentiated = tuple(self.parameters[index].name for index in self._wrt)
        self._names = [python_name(port.name) for port in self.parameters]
        # Python's signatures show only the default values that no plain parameter follows.
        self.__signature__ = inspect.Signature([
            inspect.Parameter(name, inspect.Parameter.POSITIONAL_OR_KEYWORD, default=_Default() if all(
                later in defaults for later in self._names[index:]) else inspect.Parameter.empty)
            for index, name in enumerate(self._names)])
        outputs = entries[0].outputs
        #: A tuple of the result and the final values, if there are `inout` parameters.
        self.result_type = outputs[0].type if len(outputs) == 1 else Type(Kind.TUPLE, 0, fields=tuple(
            Field(port.name, port.type, 0, port.type.is_differentiable) for port in outputs))

    def entry(self, kind: str, directions: int = 0) -> Entry | None:
        return next((entry for entry in self._all_entries
                     if (entry.kind, entry.directions) == (kind, directions) and entry.wrt in ((), self._wrt)), None)

    def native(self, kind: str) -> Callable[..., tuple[Any, ...]]:
        """The function from the inputs of an entry to its outputs."""
        return self._calls[kind]

    def arguments(self, args: Sequence[Any], kwargs: dict[str, Any]) -> Sequence[Any]:
        """One for each parameter, with default values for those that were left out."""
        if len(args) == len(self._names) and not kwargs:
            return args
        missing = {name: self._defaults[name]() for name in self._names[len(args):]
                   if name not in kwargs and name in self._defaults}
        try:
            return self.__signature__.bind(*args, **kwargs, **missing).args
        except TypeError as error:
            raise TypeError(f"{self.__name__}: {error}") from None

    def __call__(self, /, *args: Any, **kwargs: Any) -> Any:
        outputs = self._calls["value"](*(self.arguments(args, kwargs) if kwargs or self._defaults else args))
        return one_or_all(outputs) if outputs else None

    def gradient(self, /, *args: Any, **kwargs: Any) -> Any:
        outputs = self._calls["gradient"](*(self.arguments(args, kwargs) if kwargs or self._defaults else args))
        return outputs[1] if len(outputs) == 2 else outputs[1:]

    def value_and_gradient(self, /, *args: Any, **kwargs: Any) -> tuple[float, Any]:
        outputs = self._calls["gradient"](*(self.arguments(args, kwargs) if kwargs or self._defaults else args))
        return outputs[0], one_or_all(outputs[1:])

    def jvp(self, /, *args: Any, **kwargs: Any) -> tuple[Any, Any]:
        """The value, and the Jacobian times the tangent `along`, which follows the arguments."""
        value, tangent = self._call_along("jvp", args, kwargs)
        return value, tangent

    def vjp(self, /, *args: Any, **kwargs: Any) -> tuple[Any, Any]:
        """The value, and the tangent `seed`, which follows the arguments, times the Jacobian."""
        arguments, seed = self.split_extra("seed", args, kwargs)
        try:
            outputs = self._calls["vjp"](*arguments, seed)
        except StopError as error:
            # To say where the seed is wrong takes the shape of the result, and so another run of the function.
            if "shape mismatch" in str(error):
                self._check_shape(self.result_type, self(*arguments), self._entries["vjp"].inputs[-1], seed)
            raise
        return outputs[0], one_or_all(outputs[1:])

    def jacobian(self, /, *args: Any, **kwargs: Any) -> NDArray[np.float64]:
        """A row for each scalar of the result, and a column for each differentiated scalar."""
        return self._call_for_matrix("jacobian", args, kwargs)

    def hessian(self, /, *args: Any, **kwargs: Any) -> NDArray[np.float64]:
        return self._call_for_matrix("hessian", args, kwargs)

    def sparse_jacobian(self, /, *args: Any, **kwargs: Any) -> Any:
        """The Jacobian as a SciPy sparse array. Its pattern is kept, and is found again if it no longer serves."""
        return self._call_for_sparse("jacobian", args, kwargs)

    def sparse_hessian(self, /, *args: Any, **kwargs: Any) -> Any:
        """Likewise the Hessian, with both triangles."""
        return self._call_for_sparse("hessian", args, kwargs)

    def hvp(self, /, *args: Any, **kwargs: Any) -> Any:
        """The Hessian times the tangent `along`, which follows the arguments."""
        return one_or_all(self._call_along("hvp", args, kwargs))

    def wrt(self, *names: str) -> "Function":
        """The same function, with the derivatives of another of its `@differentiable` attributes."""
        sets = {tuple(self.parameters[index].name for index in entry.wrt): entry.wrt
                for entry in self._all_entries if entry.wrt}
        if names not in sets:
            raise ValueError(f"'{self.__name__}' exports derivatives with respect to {list(sets)}, not {names}")
        return Function(self._module, self.__name__, self._all_entries, self._defaults, sets[names])

    def as_jax(self, result: Any = None) -> Callable[..., Any]:
        """A function that works under JAX's transformations, in both modes, up to its `order:`.

        JAX must know the shapes of the result's arrays in advance. `result` gives a value of those shapes, or is a
        function from the arguments to one. Without it, the function is tried once on ones.
        """
        from ._jax import as_jax  # Here, since JAX need not be installed.
        return as_jax(self, result)

    def as_torch(self, result: Any = None) -> Callable[..., Any]:
        """A function of tensors for autograd, `torch.func` and `torch.compile`. `result` is as for `as_jax`."""
        from ._torch import Operator  # Here, since PyTorch need not be installed.
        return Operator(self, result)

    def _call_for_matrix(self, kind: str, args: tuple[Any, ...], kwargs: dict[str, Any]) -> NDArray[np.float64]:
        matrix: NDArray[np.float64] = self._calls[kind](*self.arguments(args, kwargs))[0]
        return matrix

    def _call_for_sparse(self, kind: str, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
        if f"sparse_{kind}" not in self._entries:
            # A small matrix or a single row; or a library of release 0.1.
            return scipy_from_dense(self._call_for_matrix(kind, args, kwargs))
        arguments = self.arguments(args, kwargs) if kwargs or self._defaults else args
        if kind in self._patterns and len(arguments) == len(self.parameters):
            try:
                return scipy_from_talus(self._calls[f"sparse_{kind}"](*arguments, self._patterns[kind])[0])
            except StopError as error:
                if ": the pattern " not in str(error):
                    raise
        pattern = self._patterns[kind] = self._calls[f"{kind}_sparsity"](*arguments)[0]
        return scipy_from_talus(self._calls[f"sparse_{kind}"](*arguments, pattern)[0])

    def split_extra(self, extra: str, args: tuple[Any, ...], kwargs: dict[str, Any]) -> tuple[Sequence[Any], Any]:
        """The function's arguments, and the one after them."""
        if len(args) > len(self.parameters):
            return self.arguments(args[:-1], kwargs) if kwargs else args[:-1], args[-1]
        if extra not in kwargs:
            raise TypeError(f"{self.__name__}: the argument '{extra}' is missing")
        tangent = kwargs.pop(extra)
        return self.arguments(args, kwargs) if kwargs or self._defaults else args, tangent

    def _call_along(self, kind: str, args: tuple[Any, ...], kwargs: dict[str, Any]) -> tuple[Any, ...]:
        call = self._calls[kind]
        arguments, along = self.split_extra("along", args, kwargs)
        tangents = (along,) if len(self._wrt) == 1 else along
        if not isinstance(tangents, tuple | list) or len(tangents) != len(self._wrt):
            raise TypeError(f"{self.__name__}: 'along' must hold a tangent for each of {self.differentiated}")
        try:
            return call(*arguments, *tangents)
        except StopError:
            for index, port, tangent in zip(self._wrt, self._entries[kind].inputs[len(arguments):], tangents):
                self._check_shape(self.parameters[index].type, arguments[index], port, tangent)
            raise

    def _check_shape(self, primal: Type, value: Any, port: Port, tangent: Any) -> None:
        if fault := find_shape_fault(primal, value, port.type, tangent, port.name):
            raise ValueError(f"{self.__name__}: {fault}") from None

    def __reduce__(self) -> tuple[Any, ...]:
        return _function_at, (self._module, self._all_entries[0].index, self.differentiated)

    def __repr__(self) -> str:
        parameters = ", ".join(f"{port.name}: {port.type}" for port in self.parameters)
        return f"<Talus function {self.__name__}({parameters}) -> {self.result_type}>"


def _with_wrt(function: Function, differentiated: tuple[str, ...]) -> Function:
    return function if function.differentiated == differentiated else function.wrt(*differentiated)


def _function_at(module: Any, index: int, differentiated: tuple[str, ...]) -> Function:
    """Pickles name this function, so it must keep its name, module and parameters."""
    return _with_wrt(module._functions[index], differentiated)


def _find_function(module: object, name: str, differentiated: tuple[str, ...]) -> Function:
    """Pickles of release 0.1 name this function."""
    return _with_wrt(operator.attrgetter(name)(module), differentiated)
