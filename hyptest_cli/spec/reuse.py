"""Lets a sweep or search read each of its spec's files and priors once."""

from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any

_kept: ContextVar[dict[Hashable, Any] | None] = ContextVar("kept", default=None)


@contextmanager
def reusing() -> Iterator[None]:
    outer = _kept.get()
    _kept.set({} if outer is None else outer)
    try:
        yield
    finally:
        _kept.set(outer)


def reused[Value](key: Hashable, read: Callable[[], Value]) -> Value:
    """What `read` gives; inside `reusing`, what it first gave for this key."""
    if (kept := _kept.get()) is None:
        return read()
    if key not in kept:
        kept[key] = read()
    return kept[key]
