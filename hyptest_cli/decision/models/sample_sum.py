"""The distribution of the sum of the samples, for a user's rule on their sum or mean.

It is in closed form where the family has one. Otherwise the samples' distribution is convolved by
the method that sums log-likelihood ratios, with y in the place of the ratio.
"""

import math
from collections.abc import Sequence
from contextlib import suppress
from fractions import Fraction
from typing import NamedTuple

import numpy as np

from hyptest_cli.decision.families.base import Distribution, Number
from hyptest_cli.decision.families.categorical import Categorical
from hyptest_cli.decision.families.location import Cauchy
from hyptest_cli.decision.families.scalar import Scalar, Shifted
from hyptest_cli.decision.models.ratio import cell_masses
from hyptest_cli.decision.models.ratio_sum import MOST_DRAWS
from hyptest_cli.decision.models.ratio_terms import value_term
from hyptest_cli.decision.models.sufficient import sufficient_statistic
from hyptest_cli.errors import ComputationError
from hyptest_cli.numerics.logspace import Floats
from hyptest_cli.numerics.sums.atoms import merged
from hyptest_cli.numerics.sums.term import Term
from hyptest_cli.numerics.sums.total import ACCURACY, Total

_ON_THRESHOLD = 1e-12  # a sum of outcomes this near a threshold, relatively, lies on it


class SumMasses(NamedTuple):
    log_masses: Floats  # of the cells between the thresholds; a threshold belongs above
    convolved: bool


def has_sum(law: Distribution) -> bool:
    """Whether an observation is one number."""
    with suppress(ValueError):
        if isinstance(law, Categorical):
            return bool(np.isfinite(np.array(law.outcomes, dtype=float)).all())
    return isinstance(law, Scalar)


def sum_masses(law: Distribution, n: int, cuts: Sequence[Number]) -> SumMasses:
    if isinstance(law, Shifted):
        return sum_masses(law.law, n, [cut - n * law.exact_by for cut in cuts])
    if isinstance(law, Cauchy) or (n == 1 and isinstance(law, Scalar)):  # the mean is the same law
        return _closed(law, [cut / n for cut in cuts])
    known = sufficient_statistic([law], n) if n > 1 else None
    if known and known.name in ("mean", "sum"):
        return _closed(known.laws[0], [cut / n if known.name == "mean" else cut for cut in cuts])
    if n > MOST_DRAWS:
        raise ComputationError(f"a sum with no closed form is limited to {MOST_DRAWS:,} samples.")
    term, origin, unit = _term(law)
    if isinstance(law, Scalar) and law.discrete:
        cuts = [math.ceil(cut) - Fraction(1, 2) for cut in cuts]
    total = Total([term._replace(draws=n)])
    total.prepare(total.spread or 1.0, _ON_THRESHOLD * (total.size or 1.0))
    tails = []
    for cut in cuts:
        if (found := total.log_tails(float(cut - n * Fraction(origin)) / unit)) is None:
            raise ComputationError(
                f"the probability that the samples' sum passes {float(cut):.6g} cannot be found to "
                f"{ACCURACY:g}. A slightly different threshold may avoid that."
            )
        tails.append(found[:, None])
    cells = cell_masses(tails)[:, 0]
    log_masses = np.append(cells[0], np.logaddexp(cells[1::2], cells[2::2]))
    return SumMasses(log_masses, total.sides[1].exact is None)


def _closed(law: Scalar, cuts: Sequence[Number]) -> SumMasses:
    if law.discrete:
        cuts = [math.ceil(cut) for cut in cuts]  # before rounding can move a mean's whole total
    return SumMasses(law.log_masses(np.array([-math.inf, *cuts, math.inf], dtype=float)), False)


def _term(law: Distribution) -> tuple[Term, float, float]:
    """One sample as (y − origin) / unit, which is of order one where y is continuous."""
    if isinstance(law, Categorical):
        values, possible = np.array(law.outcomes, dtype=float), law.p > 0
        return Term(1, *merged(values[possible], np.log(law.p[possible]), 0.0)), 0.0, 1.0
    assert isinstance(law, Scalar)
    origin, unit = (0.0, 1.0) if law.discrete else law.bulks()[0]
    return value_term(law, origin, unit), origin, unit
