"""The key `constellation`, which stands for the `signals` of PSK, square QAM or PAM.

Each has a mean energy of 1, and Gray labels: nearest neighbours differ in one bit. Position k along
a line or round the circle is labelled k XOR (k >> 1), the reflected binary code. A QAM label is
that of its first component, followed by that of its second. States are listed in the order of their
labels, as binary numbers.
"""

import math
from collections.abc import Callable, Mapping

from hyptest_cli.errors import InputError, under
from hyptest_cli.spec.document import MAX_STATES, Document
from hyptest_cli.spec.numbers import Number
from hyptest_cli.spec.schema import SOURCES, check_problem

# By the value of each label, as text like all else in a document.
type _Signals = Mapping[int, str | list[str]]


def with_signals(document: Document, parameters: Mapping[str, Number]) -> Document:
    """The document with its `constellation` written out as `signals`."""
    content = dict(document.content)
    given = content.pop("constellation")
    if not document.states("constellation"):
        return document._replace(content=content)
    sizes = check_problem({"constellation": given}, parameters)["constellation"]
    with under("constellation"):
        for key in SOURCES:
            if document.states(key):
                raise InputError(f"'{key}' is given too. Keep one of the two.")
        if "noise" not in content:
            raise InputError("'noise' is missing. 'constellation' and 'noise' go together.")
        if len(sizes) != 1:
            raise InputError("give just one of psk, qam and pam, as in {qam: 16}.")
        ((kind, size),) = sizes.items()
        with under(kind):
            _check_size(kind, size)
    signals, bits = _KINDS[kind](size), size.bit_length() - 1
    content["signals"] = {f"{label:0{bits}b}": signals[label] for label in range(size)}
    return document._replace(content=content)


def _check_size(kind: str, size: int) -> None:
    base = 4 if kind == "qam" else 2
    allowed = [base**k for k in range(1, MAX_STATES.bit_length()) if base**k <= MAX_STATES]
    if size not in allowed:
        what = "a square of Gray-labelled points" if kind == "qam" else "Gray-labelled points"
        raise InputError(
            f"for {what}, give a power of {base} from {base} to {allowed[-1]:,}, not {size:,}. "
            "List any other constellation under 'signals'."
        )


def _gray(position: int) -> int:
    return position ^ (position >> 1)


def _levels(count: int, energy: float) -> dict[int, str]:
    """Multiples of ±1, ±3, ..., ±(count − 1), whose own mean square is (count² − 1) / 3."""
    unit = math.sqrt(3 * energy / (count**2 - 1))
    return {_gray(k): repr((2 * k + 1 - count) * unit) for k in range(count)}


def _pam(size: int) -> _Signals:
    return _levels(size, 1.0)


def _qam(size: int) -> _Signals:
    side = math.isqrt(size)
    levels = _levels(side, 0.5).items()
    return {high * side + low: [x, y] for high, x in levels for low, y in levels}


def _psk(size: int) -> _Signals:
    """Anticlockwise from (1, 0)."""

    def cosine(turns: float) -> str:
        """As the sine of an angle within a quarter turn of 0, so that its zeros are exact."""
        return repr(math.sin(math.tau * (0.25 - abs(turns - round(turns)))))

    return {_gray(k): [cosine(k / size), cosine(k / size - 0.25)] for k in range(size)}


_KINDS: dict[str, Callable[[int], _Signals]] = {"psk": _psk, "qam": _qam, "pam": _pam}
