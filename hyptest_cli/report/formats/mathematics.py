"""A `Formula` as plain text and as TeX, in lines that fit. `sections.py` defines the notation."""

import re
from collections.abc import Iterator

from hyptest_cli.report.formats.tex import SYMBOLS
from hyptest_cli.report.sections import Formula

_PLAIN_WIDTH = 76  # Derived: 80 columns, less the indent
_TEX_WIDTH = 62  # Tuned: the plain characters of what fills a line of the article class

_INNERMOST = re.compile(
    r"\\(frac|binom)\{([^{}]*)\}\{([^{}]*)\}|(\\(?:sqrt|bar|hat|text)|[_^])\{([^{}]*)\}"
)
_BRACKETS = re.compile(r"\([^()]*\)")
_LOWERED = str.maketrans("0123456789", "₀₁₂₃₄₅₆₇₈₉")
_WORDS = {"sum": "Σ", "prod": "Π", "int": "∫", "mid": "|", "quad": " ", "ldots": "…"}
_POWER_OF_TEN = re.compile(r"(\d+(?:\.\d+)?)e(-?\d+)")


def _grouped(text: str, signs: str) -> str:
    """In brackets, if it has one of these signs outside any."""
    outside = text
    while (inner := _BRACKETS.sub("", outside)) != outside:
        outside = inner
    return f"({text})" if re.search(signs, outside) else text


def _resolved(found: re.Match[str]) -> str:
    pair, top, bottom, command, inner = found.groups()
    match pair or command:
        case "frac":
            return f"{_grouped(top, ' [-+/] ')} / {_grouped(bottom, '[ *]')}"
        case "binom":
            return f"C({top}, {bottom})"
        case r"\sqrt":
            return "√" + _grouped(inner, r"[^\w.]")
        case r"\bar" | r"\hat":
            return inner + ("\u0304" if command == r"\bar" else "\u0302")
        case "_" | "^":
            return command + _grouped(inner, "[^\\w-]|.-")
    return inner


def plain(source: str) -> str:
    # A fraction in a product is bracketed, so that nobody has to guess where it ends.
    source = re.sub(r"(\\frac\{[^{}]*\}\{[^{}]*\})(?= [*×])", r"(\1)", source)
    while (inner := _INNERMOST.sub(_resolved, source)) != source:
        source = inner
    source = re.sub(r"\\([a-z]+)", lambda word: _WORDS.get(word[1], word[1]), source)
    source = re.sub(r"_(\d+)", lambda index: index[1].translate(_LOWERED), source)
    source = re.sub(r"\^2(?![\d.])", "²", source).replace("^-1", "⁻¹").replace("^T", "ᵀ")
    return source.replace(" * ", " ").replace("^*", "*")


def tex(source: str) -> str:
    source = _POWER_OF_TEN.sub(lambda x: f"{x[1]} × 10^{{{x[2]}}}", source.replace(" * ", " "))
    if re.search(r"\\(frac|binom)", source):
        source = source.replace("(", r"\left(").replace(")", r"\right)")
    source = re.sub(r"\|(.*?)\|", r"\\lvert \1 \\rvert ", source)
    source = "".join(f"{SYMBOLS[x]} " if x in SYMBOLS else x for x in source)
    return re.sub(r" +(?=[ _^},)])", "", source).strip()


def _terms(side: str, room: int) -> Iterator[str]:
    """The side, cut before each plus or minus that no bracket holds.

    Plain text has no braces, and there a term that is still too long is cut inside its brackets.
    """
    depth = start = 0
    for index, letter in enumerate(f"{side} + "):
        depth += (letter in "({") - (letter in ")}")
        if not depth and (index == len(side) or side.startswith((" + ", " - "), index)):
            term, start = side[start:index], index
            yield from [term] if len(term) <= room or "{" in term else re.split(r"(?= \+ )", term)


def _lines(formula: Formula, width: int) -> list[tuple[str, str]]:
    """Each line's relation and what follows it, if the formula is too long for one line."""
    first, *sides = formula.sides
    if not sides or len(plain(f" {formula.relation} ".join(formula.sides))) <= width:
        return []
    room, lines = width - len(plain(first)) - 3, list[tuple[str, str]]()
    for side in sides:
        relation, line = formula.relation, ""
        for term in _terms(side, room):
            if line and len(plain(line + term)) > room:
                lines.append((relation, line.strip()))
                relation, line = "", ""
            line += term
        lines.append((relation, line.strip()))
    return lines


def plain_lines(formula: Formula) -> list[str]:
    sides = [*map(plain, formula.sides)]
    if not (lines := _lines(formula._replace(sides=sides), _PLAIN_WIDTH)):
        return [f" {formula.relation} ".join(sides)]
    indent = " " * len(re.sub("[\u0300-\u036f]", "", sides[0]))  # an accent takes no column
    return [f"{indent if k else sides[0]} {sign:1} {line}" for k, (sign, line) in enumerate(lines)]


def tex_display(formula: Formula) -> str:
    """What stands between the marks of a displayed equation."""
    if not (lines := _lines(formula, _TEX_WIDTH)):
        return f" {tex(formula.relation)} ".join(map(tex, formula.sides))
    body = " \\\\\n".join(f"&{tex(sign) or r'\quad'} {tex(line)}" for sign, line in lines)
    return f"\\begin{{aligned}}\n{tex(formula.sides[0])} {body}\n\\end{{aligned}}"
