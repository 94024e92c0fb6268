"""The exceptions of the package."""


class TalusError(Exception):
    """The base of the errors that come from Talus."""


class CompileError(TalusError):
    """The compiler refused the source. The message holds its diagnostics."""


class OrderError(TalusError, TypeError, RuntimeError):
    """JAX or PyTorch asked for a derivative beyond the function's `order:`."""


class StopError(TalusError, RuntimeError):
    """The Talus code stopped. The message is `FILE:LINE: cause`."""
