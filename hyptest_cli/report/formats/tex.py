"""Text and symbols as pdflatex takes them, with its default fonts and no package but amsmath."""

import re
import unicodedata
from itertools import groupby


def _pairs(entries: str) -> dict[str, str]:
    return {entry[0]: entry[1:] for entry in entries.split()}


# What exists only in mathematics. TeX has no name for a Greek letter that looks like a Latin one.
SYMBOLS = _pairs(
    r"""α\alpha β\beta γ\gamma δ\delta ε\varepsilon ϵ\epsilon ζ\zeta η\eta θ\theta ι\iota κ\kappa
    λ\lambda μ\mu µ\mu ν\nu ξ\xi οo π\pi ρ\rho σ\sigma ς\varsigma τ\tau υ\upsilon φ\varphi ϕ\phi
    χ\chi ψ\psi ω\omega Γ\Gamma Δ\Delta Θ\Theta Λ\Lambda Ξ\Xi Π\Pi Σ\Sigma Υ\Upsilon Φ\Phi Ψ\Psi
    Ω\Omega Α\mathrm{A} Β\mathrm{B} Ε\mathrm{E} Ζ\mathrm{Z} Η\mathrm{H} Ι\mathrm{I} Κ\mathrm{K}
    Μ\mathrm{M} Ν\mathrm{N} Ο\mathrm{O} Ρ\mathrm{P} Τ\mathrm{T} Χ\mathrm{X} ℓ\ell
    ±\pm ∓\mp ×\times ÷\div ·\cdot −- ≤\leq ≥\geq ≠\neq ≈\approx ∞\infty √\surd ∫\int ∈\in
    →\to ←\gets ⇔\Leftrightarrow ◀\triangleleft ′' ″'' °^\circ"""
)
_TEXT = _pairs(
    r"""#\# $\$ %\% &\& _\_ {\{ }\} \\textbackslash{} ~\textasciitilde{} ^\textasciicircum{}
    <\textless{} >\textgreater{} |\textbar{} "\texttt{"} `\textasciigrave{} [{[} ]{]} *{*}
    –\textendash{} —\textemdash{} ‘{`} ’{'} “\textquotedblleft{} ”\textquotedblright{}
    …\dots{} £\pounds{} €\texteuro{} §\S{} ©\copyright{} ½1/2 ¡{!`} ¿{?`}
    ß\ss{} æ\ae{} Æ\AE{} œ\oe{} Œ\OE{} ø\o{} Ø\O{} ł\l{} Ł\L{} ı\i{}"""
)
_ACCENTS = dict(
    zip("\u0300\u0301\u0302\u0303\u0304\u0306\u0307\u0308\u030a\u030b\u030c\u0327", "`'^~=u.\"rHvc")
)
_SCRIPTS = {"<super>": "^", "<sub>": "_"}


def escaped(text: str) -> str:
    """Text that is set as it was typed.

    Where pdflatex has no letter, it sets the code point. XeLaTeX and LuaLaTeX, which alone define
    `\\Umathchar`, get the letter itself.
    """
    pieces: list[str] = []
    for is_known, run in groupby(unicodedata.normalize("NFC", text), lambda x: bool(_letter(x))):
        if is_known:
            pieces += map(_letter, run)
        else:
            letters = "".join(run)
            codes = r"\allowbreak".join(f"{{[U+{ord(x):04X}]}}" for x in letters)
            pieces.append(rf"\ifdefined\Umathchar {letters}\else{codes}\fi{{}}")
    return re.sub(r"([-'])(?=\1)", r"\1{}", "".join(pieces))  # two would join into another sign


def _letter(letter: str) -> str:
    """Empty if pdflatex cannot set it."""
    if letter in SYMBOLS:
        return f"${SYMBOLS[letter]}$"
    if letter in _TEXT or letter.isascii():
        return _TEXT.get(letter, letter)
    if letter.isspace():
        return "~"
    base, *marks = list(unicodedata.normalize("NFKD", letter))
    kind = unicodedata.decomposition(letter).partition(" ")[0]
    if kind in _SCRIPTS and not marks and (base.isascii() or base in SYMBOLS):
        return f"${{}}{_SCRIPTS[kind]}{{{SYMBOLS.get(base, base)}}}$"
    if len(marks) == 1 and marks[0] in _ACCENTS and (inner := _letter(base)):
        return f"\\{_ACCENTS[marks[0]]}{{{inner}}}"
    return ""
