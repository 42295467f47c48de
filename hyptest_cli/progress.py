"""How long work says how far it has come, without knowing who is watching."""

import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager

type Update = Callable[[float], None]
type Display = Callable[[str, float | None], AbstractContextManager[Update]]

DELAY_S = 1.0
display: Display | None = None  # set by the command line, on a terminal
_outermost: Update | None = None


@contextmanager
def progress(label: str, total: float | None) -> Iterator[Callable[[float], None]]:
    """Yield a function to call with each amount done.

    Only the outermost work is shown. Work within it adds nothing, but brings it up once it is due.
    """
    global _outermost
    if display is None or _outermost:
        outer = _outermost
        yield lambda amount: outer(0) if outer else None
        return
    opener, due, done = display, time.monotonic() + DELAY_S, 0.0
    update: Update | None = None

    def advance(amount: float) -> None:
        nonlocal done, update
        done += amount
        if update is None and time.monotonic() > due:
            update = stack.enter_context(opener(label, total))
        if update is not None:
            update(done)

    _outermost = advance
    try:
        with ExitStack() as stack:
            yield advance
    finally:
        _outermost = None
