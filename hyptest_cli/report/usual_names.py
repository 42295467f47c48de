"""Fields, parameters and numbers as a paper would print them on a figure."""

import re

from hyptest_cli.report.text import figure

_USUAL = {
    "p_detection": "probability of detection",
    "p_false_alarm": "probability of false alarm",
    "p_miss": "probability of miss",
    "p_error": "probability of error",
    "p_value": "p-value",
    "log10_p_value": "log₁₀ p-value",
    "max_risk": "greatest conditional risk",
    "max_false_alarm": "greatest probability of false alarm",
    "optimal_risk": "Bayes risk",
    "ppv": "positive predictive value",
    "npv": "negative predictive value",
    "log_lr": "log likelihood ratio",
    "lr_threshold": "likelihood-ratio threshold",
    "log_lr_threshold": "log likelihood-ratio threshold",
    "thresholds.0": "threshold",
    "std_error": "standard error",
    "conf_low": "low end of the interval",
    "conf_high": "high end of the interval",
    "xbar": "sample mean",
    "n_total": "total n",
    "alpha": "α",
    "beta": "β",
    "sigma": "σ",
    "mu0": "μ₀",
    "ebn0": "Eb/N0",
    "esn0": "Es/N0",
    "cn0": "C/N0",
}
_INITIALS = ("snr", "sinr", "sir", "scr", "cnr", "inr", "jnr", "rcs", "auc", "eer")
_OF_A_GROUP = {"given_rule": "your rule", "optimum": "optimum", "without_coin": "without a coin"}
_UNITS = {"db": "dB", "dbm": "dBm", "dbw": "dBW", "dbsm": "dBsm", "hz": "Hz", "km": "km"}
_RAISED = str.maketrans("-0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹")


def _words_and_unit(name: str) -> tuple[str, str]:
    if name in _USUAL:
        return _USUAL[name], ""
    group, _, field = name.partition(".")
    if field and group in _OF_A_GROUP:
        return f"{_words_and_unit(field)[0]}, {_OF_A_GROUP[group]}", ""
    if group == "confusion" and field.count(".") == 1:
        return "P(decide {} | {})".format(*field.split(".")), ""
    if field:  # the rest of a path may be the user's own label
        return f"{_words_and_unit(group)[0]}: {_USUAL.get(field, field)}", ""
    *words, last = name.split("_")
    if words and last.lower() in _UNITS:
        return _words_and_unit("_".join(words))[0], _UNITS[last.lower()]
    usual = (w.upper() if w in _INITIALS else _USUAL.get(w, w) for w in (*words, last))
    return " ".join(usual), ""


def usual_name(name: str) -> str:
    """As in "SNR (dB)" for `snr_db`."""
    words, unit = _words_and_unit(name)
    return f"{words} ({unit})" if unit else words


def setting(name: str, value: float) -> str:
    """As in "SNR = 3 dB"."""
    words, unit = _words_and_unit(name)
    number = re.sub(r"^0\.000(\d)$", r"\1e-4", figure(value))  # to match 1e-5 and beyond
    return f"{words} = {typeset(number)} {unit}".rstrip()


def typeset(text: str) -> str:
    """hyptest's own words, with minus signs, and with 2×10⁻⁶ for 2e-6."""
    text = re.sub(r"(?<=[\d)])e(-?\d+)", lambda m: f"×10{str(int(m[1])).translate(_RAISED)}", text)
    return re.sub(r"(?<![\w)])-(?=[\d∞])", "−", re.sub(r"(?<![\d.])1×(?=10)", "", text))
