"""Call Talus functions and their derivatives from Python.

    model = talus.load("Model.talus")
    value, gradient = model.loss.value_and_gradient(x)
"""
from ._build import load
from ._errors import CompileError, StopError, TalusError
from ._function import Function
from ._module import Module, load_library

__all__ = ["CompileError", "Function", "Module", "StopError", "TalusError", "as_jax", "as_torch", "load",
           "load_library"]

as_jax = Function.as_jax
as_torch = Function.as_torch
