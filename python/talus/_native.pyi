from collections.abc import Callable
from typing import Any

from ._entry import Entry


def bind(entry: Entry, /) -> Callable[..., tuple[Any, ...]]: ...
