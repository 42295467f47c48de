"""What a power analysis is told. Of the effect, `n` and `power`, it finds the one left out."""

import math

from hyptest_cli.significance.comparisons import COMPARE, WITHIN
from hyptest_cli.significance.inputs import Inputs
from hyptest_cli.significance.options import (
    ALPHA,
    ALTERNATIVE,
    NULL_VALUE,
    POSITIVE,
    PROBABILITY,
    REAL,
    SD,
    N,
    Number,
    Option,
    Range,
    Switch,
)


class PowerInputs(Inputs):
    effect_size: float | None = None
    delta: float | None = None
    sigma: float | None = None
    sd: float | None = None
    p0: float = 0.5
    p1: float | None = None
    power: float | None = None
    two_sample: bool = False  # then `n` is the size of the first
    allocation: float = 1.0
    baseline: float | None = None
    discordant: float | None = None

    def second_size(self, n: float) -> int:
        """Rounded up, unless it is whole but for rounding, as 1.1 × 50 is."""
        size = self.allocation * n
        return round(size) if abs(size - round(size)) <= 2 * math.ulp(size) else math.ceil(size)


POWER_OPTIONS: list[Option] = [
    Number(
        name="effect_size",
        metavar="D",
        help="The effect in sds; of proportions, Cohen's h.",
        range=REAL,
    ),
    Number(name="delta", metavar="X", help="The effect in the data's units.", range=REAL),
    Number(name="sigma", metavar="X", help="The standard deviation, for --delta.", range=POSITIVE),
    SD.replace(help="The same as --sigma."),
    Number(
        name="p0",
        metavar="P",
        help="The baseline, or the null's proportion (0.5).",
        range=PROBABILITY,
    ),
    Number(
        name="p1",
        metavar="P",
        help="The true proportion.",
        range=Range(low=0.0, high=1.0, words="a probability from 0 to 1"),
    ),
    N.replace(help="The size of the first group."),
    Number(
        name="power", metavar="P", help="The chance of detecting the effect.", range=PROBABILITY
    ),
    Switch(name="two_sample", help="Compare two groups."),
    Number(
        name="allocation",
        metavar="R",
        help="The second group is R times the first. Default: 1.",
        range=Range(low=1e-6, high=1e6, words="a ratio from 1e-6 to 1e6"),
    ),
    Switch(name="paired", help="n counts pairs."),
    Number(
        name="discordant",
        metavar="P",
        help="Of paired proportions, the share that disagree.",
        range=Range(low=1e-15, high=1.0, words="a probability above 0, up to 1"),
    ),
    COMPARE,
    Number(name="baseline", metavar="X", help="The second mean, for a ratio.", range=POSITIVE),
    NULL_VALUE.replace(help="The null's difference or ratio: a margin."),
    WITHIN,
    ALPHA,
    ALTERNATIVE,
]
