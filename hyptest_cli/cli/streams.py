"""Standard output and error, made fit for any text."""

import codecs
import io
import os
import sys

# The reports' own signs, each followed by its spelling for a terminal that lacks them.
_SIGNS = (
    "αalpha βbeta ηeta λlambda μmu σsigma τtau χchi Σsum ²^2 ₀0 ₁1 ∞inf "
    "γgamma δdelta θtheta νnu πpi ρrho ΠPi ΦPhi ℓl ₂2 ₃3 ₄4 ₅5 √sqrt ∫int ∈in ⇔<=> ⁻^- ¹1 ᵀ^T "
    "\u0304bar \u0302hat "
    "±+/- ×x ·* ≤<= ≥>= ≠!= −- –- →-> …... ◀< ═= ─- │|"
)
_SPELLINGS = {entry[0]: entry[1:] for entry in _SIGNS.split()}


def _spell(error: UnicodeError) -> tuple[str, int]:
    assert isinstance(error, UnicodeEncodeError)
    letters = error.object[error.start : error.end]
    return "".join(_SPELLINGS.get(x) or ascii(x)[1:-1] for x in letters), error.end


def prepare_streams() -> None:
    """Files and pipes get UTF-8, as hyptest reads it. A terminal keeps its own encoding.

    Lines end in a line feed on Windows too, as those do that polars writes.
    """
    codecs.register_error("hyptest.spell", _spell)
    for name in ("stdout", "stderr"):
        if (stream := getattr(sys, name)) is None:  # closed by the caller
            setattr(sys, name, stream := open(os.devnull, "w"))  # noqa: SIM115
        if isinstance(stream, io.TextIOWrapper):
            encoding = None if stream.isatty() else "utf-8"
            stream.reconfigure(encoding=encoding, errors="hyptest.spell", newline="\n")
