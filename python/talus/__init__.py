"""Call Talus functions and their derivatives from Python.

    model = talus.load("Model.talus")
    value, gradient = model.loss.value_and_gradient(x)
"""
from collections.abc import Callable
from typing import Any

from ._build import compile, load
from ._errors import CompileError, OrderError, StopError, TalusError
from ._flat import flatten, unflatten
from ._function import Function
from ._module import Module, load_library
from ._notebook import join_running_notebook, load_ipython_extension
from ._vmap import vmap

__all__ = ["CompileError", "Function", "Module", "OrderError", "StopError", "TalusError", "as_jax", "as_torch",
           "compile", "flatten", "load", "load_ipython_extension", "load_library", "unflatten", "vmap"]


def as_jax(function: Function, result: Any = None) -> Callable[..., Any]:
    return function.as_jax(result)


def as_torch(function: Function, result: Any = None) -> Callable[..., Any]:
    return function.as_torch(result)


join_running_notebook()
