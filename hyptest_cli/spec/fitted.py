"""A fitted classifier as the text of a spec, laid out for a person to edit."""

import json
import math
import re
from collections.abc import Iterable, Mapping, Sequence

import numpy as np

from hyptest_cli.decision.fitting import Classifier

_DIGITS, _ALL_DIGITS = 8, 17
_MEAN_DIGITS_OF_SD = 4  # Tuned: a mean far from 0 keeps digits down to this many of its spread.
_LONGEST_KEY = 1000  # Derived: YAML looks only 1,024 characters ahead for the colon of a key.
_PLAIN = re.compile(r"(?!(null|true|false|yes|no|on|off)$)[a-z_][\w.-]*", re.ASCII | re.IGNORECASE)


def spec_text(
    classifier: Classifier,
    states: Sequence[str],
    numeric: Sequence[str],
    text: Mapping[str, Sequence[str]],
    notes: Sequence[str],
) -> str:
    """`text` gives the outcomes of each text feature, in the order of the classifier's tables."""
    total, is_vector = classifier.sizes.sum(), classifier.spreads[0].ndim == 2 and len(numeric) > 1
    lines = ["notes:", *(f"  - {_label(note)}" for note in notes), "priors:"]
    lines += [f"{_key(state, 2)} {n}/{total}" for state, n in zip(states, classifier.sizes)]
    lines.append("# Every error costs 1. To change that, add costs: {decision: {state: cost}}")
    if len(states) == 2:
        null, other = map(_label, states)
        lines.append(f"# The null is {null}. To change that, add null_hypothesis: {other}")
    if is_vector:
        lines.append(f"features: {_list(map(_label, numeric))}")
    lines.append("likelihoods:")
    for k, (state, spread) in enumerate(zip(states, classifier.spreads)):
        variances = spread.diagonal() if spread.ndim == 2 else spread
        means = list(map(_mean, classifier.means[k], np.sqrt(variances)))
        lines.append(_key(state, 2))
        if is_vector:
            lines += ["    gaussian:", f"      mean: {_list(means)}"]
            is_shared = spread is classifier.spreads[k - 1]
            if is_shared and k:
                lines.append("      covariance: *pooled")
            else:
                lines.append("      covariance:" + " &pooled" * is_shared)
                lines += [f"        - {_list(map(_number, row))}" for row in spread]
            continue
        lines.append("    independent:")
        for name, mean, variance in zip(numeric, means, variances):
            model = f"{{mean: {mean}, variance: {_number(variance)}}}"
            lines.append(f"{_key(name, 6)} {{gaussian: {model}}}")
        for (name, outcomes), table in zip(text.items(), classifier.tables):
            cells = ", ".join(f"{_key(y)} {_number(n)}" for y, n in zip(outcomes, table[k]))
            lines.append(f"{_key(name, 6)} {{counts: {{{cells}}}}}")
    return "\n".join(lines)


def _label(text: str) -> str:
    return text if _PLAIN.fullmatch(text) else json.dumps(text, ensure_ascii=not text.isprintable())


def _key(text: str, indent: int = 0) -> str:
    """With its colon: on a line so far indented, or else in braces. A long key is marked by ?."""
    margin, label = " " * indent, _label(text)
    if len(label) <= _LONGEST_KEY:
        return f"{margin}{label}:"
    return f"{margin}? {label}\n{margin}:" if indent else f"? {label} :"


def _list(items: Iterable[str]) -> str:
    return f"[{', '.join(items)}]"


def _number(value: float) -> str:
    return f"{value:.{_DIGITS}g}"


def _mean(mean: float, sd: float) -> str:
    needed = math.ceil(math.log10(max(abs(mean) / sd, 1))) + _MEAN_DIGITS_OF_SD
    return f"{mean:.{min(max(_DIGITS, needed), _ALL_DIGITS)}g}"
