"""Optimal detectors and hypothesis tests from a YAML spec.

Each function is the command of its name, and gives `Rows`: a list of dicts, with its `notes`.
"""

from hyptest_cli.errors import ComputationError, InputError
lazy from hyptest_cli.api import FittedSpec, curve, decide, evaluate, find, fit, solve, sweep
lazy from hyptest_cli.report.formats.collected import Rows

__all__ = [
    "ComputationError",
    "FittedSpec",
    "InputError",
    "Rows",
    "curve",
    "decide",
    "evaluate",
    "find",
    "fit",
    "solve",
    "sweep",
]
__version__ = "0.2.0"
