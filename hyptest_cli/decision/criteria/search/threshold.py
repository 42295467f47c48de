"""The threshold τ at which a likelihood-ratio test balances two quantities.

Two groups of states are weighed against each other, and τ multiplies the weights of the first. As τ
grows, the best rule's loss in the first group can only fall, and that in the second only rise. So a
condition such as "the false alarm is α" or "the two risks are equal" is a root of a monotone
function of t = log τ. It is bracketed by ever longer steps, and then solved by `Bracket`.

Where the likelihood ratio has an atom, the function jumps across zero. The decisions then tie on
that atom, and the rules that break the tie either way lie on either side of the root. Both
quantities are linear in the rule, so a mixture of the two balances them exactly: this is the
randomized test of the Neyman-Pearson lemma. Interpolation cannot find a jump. So when a step gains
little, the next goes to the τ at which the rules at the two ends are equally good, which is the
jump if there is only one.
"""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from hyptest_cli.decision.criteria.design import Design
from hyptest_cli.decision.models.base import Model, Partition
from hyptest_cli.decision.models.capabilities import MovableThresholds
from hyptest_cli.decision.models.rule import Rule
from hyptest_cli.decision.weights import Weights
from hyptest_cli.errors import ComputationError
from hyptest_cli.numerics.logspace import log_difference, log_sum
from hyptest_cli.numerics.search.roots import Bracket
from hyptest_cli.numerics.tolerances import TINY
from hyptest_cli.numerics.types import Bools, Floats
from hyptest_cli.progress import progress

# Derived: log probabilities this close count as equal. One of −700 is itself rounded by 1e-13.
ROUNDING = 1e-12
# Tuned: as shares of the model's accuracy, the imbalance that is aimed at, and that is accepted
# where floats cannot come closer.
_AIM, _ACCEPTED = 1e-3, 0.1
_MOST_PROBES = 400  # a guard only: a smooth search takes about ten
# Tuned: each step towards a bracket is 4 times the last, and after 8 of them 64 times.
_GROWTH, _SLOW_STEPS, _FAST_GROWTH = 4, 8, 64
_STEPS_BEFORE_THE_END = 2  # Tuned: after these, check that a finite τ can balance at all
_PATIENCE = 6  # Tuned: if so many steps have not halved the bracket, the next bisects it
_UNRESOLVED = 4  # Derived: in the bracket's tolerances, a width with no room for another point
# Tuned: shares of a very narrow region that are given up in turn, until the rounding of its ends
# leaves the balance on the safe side.
_MARGINS = (0.0, *10.0 ** np.arange(-11, -1))

# The logs of two quantities, linear in the rule, that are to be equal. The first falls with τ.
type Balance = Callable[[Rule], tuple[float, float]]


class Probe(NamedTuple):
    """The best rules at one t = log τ. They are one rule unless decisions tie."""

    t: float
    partition: Partition
    strict: Rule  # ties go to the first group: for a null, the test that rejects least
    loose: Rule  # ties go to the second


class ThresholdSearch(NamedTuple):
    model: Model
    costs: Floats
    log_priors: Floats  # within each group
    first: Bools  # the states of the first group
    balance: Balance

    def weights(self, t: float) -> Weights:
        shift = np.where(self.first, min(t, 0.0), min(-t, 0.0))  # which stays defined at t = ±∞
        return Weights(self.log_priors + shift, self.costs)

    def probe(self, t: float) -> Probe:
        partition = self.model.partition(self.weights(t))
        first, second = (self.costs[:, side].sum(axis=1) for side in (self.first, ~self.first))
        strict = partition.rule(np.lexsort([second, first]).tolist())
        if np.count_nonzero(partition.tied) == len(partition.tied):
            return Probe(t, partition, strict, strict)
        return Probe(t, partition, strict, partition.rule(np.lexsort([first, second]).tolist()))

    def imbalance(self, rule: Rule) -> float:
        """The log of the first quantity over the second: positive where τ is too small."""
        first, second = self.balance(rule)
        difference = 0.0 if first == second else first - second
        return 0.0 if abs(difference) <= ROUNDING else difference

    def solve(self, start: float = 0.0, step: float = 1.0) -> Design:
        with progress("Searching for the threshold", None):  # a slow model's own work brings it up
            return self._search(start, step)

    def _search(self, start: float, step: float) -> Design:
        probe = self.probe(start)
        for attempt in range(_MOST_PROBES):
            if self._holds_root(probe):
                return self._randomized(probe, probe.strict, probe.loose)
            direction = math.copysign(1.0, self._value(probe))
            if attempt == _STEPS_BEFORE_THE_END and (end := self._at_end(direction * math.inf)):
                return end
            following = self.probe(probe.t + direction * abs(step))
            if direction * self._value(following) < 0 and not self._holds_root(following):
                low, high = (probe, following) if direction > 0 else (following, probe)
                return self._between(low, high)
            probe, step = following, step * (_GROWTH if attempt < _SLOW_STEPS else _FAST_GROWTH)
        raise _unsettled()

    def _holds_root(self, probe: Probe) -> bool:
        """Whether the function jumps across zero here, or is as good as zero on the safe side."""
        strict, loose = self.imbalance(probe.strict), self.imbalance(probe.loose)
        is_close = -_AIM * self.model.accuracy <= loose <= 0 and not self.model.discrete
        return strict <= 0 < loose or is_close

    def _value(self, probe: Probe) -> float:
        """The imbalance nearest to zero at a probe that does not hold the root. It is never 0."""
        strict = self.imbalance(probe.strict)
        return strict if strict > 0 else min(self.imbalance(probe.loose), -TINY)

    def _between(self, low: Probe, high: Probe) -> Design:
        """τ is too small at `low`, and large enough at `high`."""
        bracket = Bracket(low.t, self._value(low), high.t, self._value(high))
        widths: list[float] = []
        has_stalled = False
        for _ in range(_MOST_PROBES):
            widths.append(high.t - low.t)
            if widths[-1] <= _UNRESOLVED * bracket.tolerance:
                return self._at_resolution(low, high)
            t = self._indifference(low.strict, high.loose) if has_stalled else math.nan
            if len(widths) > _PATIENCE and widths[-1] > widths[-1 - _PATIENCE] / 2:
                t = bracket.middle()
            elif not low.t < t < high.t:
                t = bracket.guess()
            if self._holds_root(probe := self.probe(t)):
                return self._randomized(probe, probe.strict, probe.loose)
            bracket.update(t, value := self._value(probe))
            before = self._value(low if value > 0 else high)
            has_stalled = not has_stalled and abs(value) >= abs(before) / 2
            low, high = (probe, high) if value > 0 else (low, probe)
        raise _unsettled()

    def _at_end(self, t: float) -> Design | None:
        """The rule at τ = 0 or ∞, if even that leaves the imbalance with the same sign."""
        probe = self.probe(t)
        rule = probe.loose if t > 0 else probe.strict
        has_crossed = self.imbalance(rule) < 0 if t > 0 else self.imbalance(rule) > 0
        return None if has_crossed else self._design(probe, rule, float(t > 0))

    def _indifference(self, one: Rule, other: Rule) -> float:
        """The log τ at which two rules have the same weighted risk.

        It is the ratio of what the one gains in each group over the other. Costs are measured from
        each state's likeliest decision, so that no probability near 1 enters a difference.
        """
        a, b = one.log_confusion, other.log_confusion
        likeliest = a.argmax(axis=0)
        costs = self.costs - self.costs[likeliest, np.arange(len(likeliest))]
        log_sizes = log_difference(np.maximum(a, b), np.minimum(a, b))
        log_sizes += np.log(np.abs(costs)) + self.log_priors
        signs = np.where(a > b, 1.0, -1.0) * np.sign(costs)

        def log_gain(group: Bools) -> Floats:
            less, more = np.sort([log_sum(log_sizes[(signs == sign) & group]) for sign in (1, -1)])
            return log_difference(more, less)

        return float(log_gain(~self.first) - log_gain(self.first))

    def _shares(self, strict: Rule, loose: Rule) -> Floats:
        """The probabilities with which two rules on either side of the root must be mixed."""
        (a, b), (c, d) = self.balance(strict), self.balance(loose)
        room, excess = log_difference(np.array([b, c]), np.array([a, d]))
        return np.exp(np.array([excess, room]) - np.logaddexp(room, excess))

    def _randomized(self, probe: Probe, strict: Rule, loose: Rule) -> Design:
        """The mixture that balances, unless one of the two rules does so alone."""
        if self.imbalance(strict) == 0:
            return self._design(probe, strict, 0.0)
        if self.imbalance(loose) <= 0:
            return self._design(probe, loose, 1.0)
        shares = self._shares(strict, loose)
        rule = self.model.mix([strict, loose], shares)
        return self._design(probe, rule, float(shares[1]))._replace(nonrandomized=[strict, loose])

    def _design(self, probe: Probe, rule: Rule, loose_share: float) -> Design:
        on_tie = self._on_tie(loose_share) if probe.partition.has_ties() else None
        return Design(rule, probe.partition.weights, probe.partition, on_tie)

    def _on_tie(self, loose_share: float) -> Floats | None:
        """With two states and two decisions: the probability of each decision at τ."""
        if self.costs.shape != (2, 2):
            return None
        return np.where(self.costs[:, self.first][:, 0] > 0, loose_share, 1 - loose_share)

    def _at_resolution(self, low: Probe, high: Probe) -> Design:
        """Finish between two values of τ that floats cannot tell apart, as where the ratio peaks.

        Their rules are mixed. A threshold on the observation may still resolve what τ cannot.
        """
        accuracy = self.model.accuracy
        if self.imbalance(high.loose) >= -_ACCEPTED * accuracy:
            return self._design(high, high.loose, 1.0)
        design = self._randomized(high, high.loose, low.strict)
        shares = self._shares(high.loose, low.strict)
        if single := self._derandomized(high.loose, low.strict, shares, design.weights):
            if self.imbalance(single) >= -accuracy:
                return design._replace(rule=single, nonrandomized=())
            design = design._replace(nonrandomized=[single, low.strict])
        return design._replace(on_tie=self._on_tie(shares[1]))

    def _derandomized(
        self, safe: Rule, unsafe: Rule, shares: Floats, weights: Weights
    ) -> Rule | None:
        """A non-randomized rule between two others, whose imbalance is small and not positive."""
        model = self.model
        if not isinstance(model, MovableThresholds):
            return None
        state = int(np.where(self.first, self.log_priors, -np.inf).argmax())
        for margin in _MARGINS:
            mixed = model.mix([safe, unsafe], shares + margin * shares[1] * np.array([1, -1]))
            rule = model.derandomize(mixed, weights, state)
            if rule is mixed or rule.is_randomized:
                return None
            imbalance = self.imbalance(rule)
            if imbalance <= 0 and (
                imbalance >= -model.accuracy or imbalance > self.imbalance(safe)
            ):
                return rule
        return None


def _unsettled() -> ComputationError:
    return ComputationError("the search for the threshold did not settle.")
