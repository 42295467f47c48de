"""The numbers behind the picture of a rule that reads one number, which report/plots/ draws.

A `Line` has densities where there are any, and else the probabilities of counts or bins. Every
constant here is tuned by eye, and changes only how a picture looks.
"""

import math
from collections.abc import Callable, Sequence
from functools import cache
from typing import NamedTuple

import numpy as np

from hyptest_cli.decision.analysis.frontier import quick_threshold
from hyptest_cli.decision.models.interval_rule import IntervalRule
from hyptest_cli.decision.models.llr.distribution import cell_masses
from hyptest_cli.decision.models.llr.model import LogRatioModel
from hyptest_cli.decision.models.scalar.model import ScalarModel
from hyptest_cli.decision.models.scores.model import ScoresModel
from hyptest_cli.decision.result.posterior import evidence_of
from hyptest_cli.decision.result.solution import Solution
from hyptest_cli.decision.statistic.model import StatisticModel
from hyptest_cli.decision.statistic.thresholds import Line as StatisticLine
from hyptest_cli.distributions.fields import REAL, shared_fields
from hyptest_cli.distributions.quantiles import point_with_mass
from hyptest_cli.distributions.scalar import Scalar
from hyptest_cli.numerics.types import Floats

# Densities.
_POINTS = 700
_MARGIN = 0.06  # beyond a threshold, as a share of the range
_HIDDEN_MASS = 2e-4  # in each tail
_MAX_SPREADS = 8  # from a centre, however heavy the tail
_PEAK_OFFSETS, _MAX_PEAKS = np.linspace(-4, 4, 41), 64  # extra points, in spreads from each centre
_BESIDE = 1e-6  # how near a jump its two sides are taken, as a share of a margin or a bin
_FOCUS = 1.5  # a long tail is cut this many widths from the thresholds and the states' centres
_MAX_STAIRS = 150  # more counts than this are joined by a line

# Densities from tails: even bins are halved, so many times, where one has more than this mass.
_FIRST_BINS, _HALVINGS, _MOST_MASS = 70, 7, 0.035
_ATOM_MASS = 0.07

# Bins.
_MAX_BINS, _MIN_BINS = 120, 12
_BINS_PER_ROOT = 1.5  # times the square root of the number of scores
_HIDDEN_RATIO_MASS = 1e-3  # in each tail of the log-likelihood ratio
_END_START, _END_GROWTH, _END_STEPS = 0.25, 1.25, 200  # the search for each end, in scales
_REACH = np.array([-_MAX_SPREADS, _MAX_SPREADS]) / 2  # of a statistic from its centre, in scales
_END_SLACK, _EDGE_SLACK = 50, 8  # an end or an edge may move in steps of 1/this of itself or a bin


type Limits = tuple[float | None, float | None]  # the ends of an axis that the user chose


class Line(NamedTuple):
    """Each state's distribution along the rule's statistic."""

    x: Floats
    heights: Floats  # (points, states)
    choice: Floats  # (points, decisions)
    masses: bool  # whether the heights are probabilities of counts or bins, and not densities
    edges: Floats | None = None  # of the stairs around the points, if they are not to be joined


@np.errstate(all="ignore")
def line_of(solution: Solution, limits: Limits) -> Line | None:
    """None unless the rule reads one number."""
    match model := solution.model:
        case StatisticModel():
            return _of_statistic(solution, model, limits)
        case ScalarModel():
            return _densities(solution, model, limits)
        case ScoresModel():
            return _score_bins(solution, model)
        case LogRatioModel():
            return _of_ratio(solution, model, limits)
    return None


@np.errstate(all="ignore")
def observed_statistic(solution: Solution) -> float | None:
    """What the rule reads in the spec's observation: a place on the line, or a table's outcome."""
    if solution.observed is None:
        return None
    if solution.observed.statistic is not None:
        return solution.observed.statistic
    model = solution.model
    value = float(evidence_of(solution.problem, model).statistic[0])
    return value + model.origin if isinstance(model, ScalarModel) else value


def widened(low: float, high: float, marks: Sequence[float], limits: Limits) -> tuple[float, float]:
    """A range that also has room for the marks that are near it, or else the user's ends."""
    near = [mark for mark in marks if low - (high - low) < mark < high + (high - low)]
    margin = _MARGIN * high - _MARGIN * low
    low, high = min([low, *np.subtract(near, margin)]), max([high, *np.add(near, margin)])
    first, last = (own if end is None else end for end, own in zip(limits, (low, high)))
    return (first, last) if first < last else (low, high)


def _marks(solution: Solution) -> list[float]:
    observed = observed_statistic(solution)
    return [*(solution.thresholds or []), *([] if observed is None else [observed])]


def _without_long_tails(
    ranges: Sequence[tuple[float, float]], centres: Sequence[float], marks: Sequence[float]
) -> tuple[float, float]:
    """The states' ranges, less any tail that would squeeze the rest into a sliver."""
    low, high = np.min(ranges), np.max(ranges)
    focus = [*min(ranges, key=lambda ends: ends[1] - ends[0]), *centres]
    focus += [mark for mark in marks if low < mark < high]
    reach = _FOCUS * np.ptp(focus) or np.inf
    return max(low, min(focus) - reach), min(high, max(focus) + reach)


def _densities(solution: Solution, model: ScalarModel, limits: Limits) -> Line:
    """Over the bulk of every state and any threshold near it, with both sides of each jump."""
    rule, grid = solution.design.rule, model.grid
    assert isinstance(rule, IntervalRule)
    marks = [mark - model.origin for mark in _marks(solution)]
    ranges = [_visible_range(dist) for dist in model.distributions]
    centres = [np.median(dist.centres_and_scales(), axis=0)[0] for dist in model.distributions]
    first, last = (None if end is None else end - model.origin for end in limits)
    low, high = widened(*_without_long_tails(ranges, centres, marks), marks, (first, last))
    margin = _MARGIN * high - _MARGIN * low
    past_support = 0.0 if model.discrete else margin / 2
    low, high = np.clip([low, high], grid.low - past_support, grid.high + past_support)
    x, edges = np.linspace(low, high, _POINTS), None
    if model.discrete:
        cuts = rule.cuts[(rule.cuts > low + 1) & (rule.cuts < high)]
        x = np.unique(np.concatenate([np.round(x), np.ceil(cuts), np.ceil(cuts) - 1]))
        if high - low < _MAX_STAIRS:
            edges = np.append(x - 0.5, x[-1] + 0.5) + model.origin
    else:
        jumps, bulks = np.append(rule.cuts, grid.knots), grid.centres_and_scales[:_MAX_PEAKS]
        peaks = [centre + spread * _PEAK_OFFSETS for centre, spread in bulks]
        x = np.concatenate([x, jumps - _BESIDE * margin, jumps + _BESIDE * margin, *peaks])
        x = np.unique(x[(x >= low) & (x <= high)])
    heights = np.exp([dist.log_density(x) for dist in model.distributions]).T
    return Line(x + model.origin, heights, rule.decide(x), model.discrete, edges)


def _visible_range(dist: Scalar) -> tuple[float, float]:
    """All but a little of the mass, or a few spreads of a heavy tail."""
    bulks = dist.centres_and_scales()
    low = min(centre - _MAX_SPREADS * spread for centre, spread in bulks)
    high = max(centre + _MAX_SPREADS * spread for centre, spread in bulks)
    if dist.discrete:  # the middle half of that range, and a count or two more
        first, last = 0.75 * low + 0.25 * high - 1, 0.25 * low + 0.75 * high + 2
    else:
        first = point_with_mass(dist, dist.low, dist.high, np.log(_HIDDEN_MASS))
        last = point_with_mass(dist, dist.high, dist.low, np.log(_HIDDEN_MASS))
    return max(first, low, dist.low), min(last, high, dist.high)


def _of_ratio(solution: Solution, model: LogRatioModel, limits: Limits) -> Line:
    """The log-likelihood ratio L, from its tails."""

    def placed(t: float, step: float) -> float:
        return quick_threshold(model.distribution.is_quick, t, step)

    def end(sign: int, state: int) -> float:
        """Where this state has little finite mass left in the tail on this side."""
        infinite = np.exp(model.log_tails(sign * np.inf)[1, state])
        t = sign * model.distribution.scale * _END_START
        for _ in range(_END_STEPS):
            beyond = np.exp(model.log_tails(placed(t, t / _END_SLACK))[1 + sign, state])
            if beyond - infinite < _HIDDEN_RATIO_MASS:
                break
            t *= _END_GROWTH
        return t

    cuts = solution.thresholds or []
    ends = [end(-1, 0), end(1, 1), *cuts]
    low, high = widened(min(ends), max(ends), _marks(solution), limits)
    log_tails = cache(lambda t: model.log_tails(t)[:, model.order])
    fields = shared_fields(model.observation_model.distributions)
    is_real = any(field.kind == REAL for field in fields)
    may_be_smooth = is_real and not model.distribution.is_sum_with_atoms()
    if may_be_smooth and (smooth := _from_tails(solution, log_tails, low, high, placed)):
        return smooth
    edges = _bin_edges(low, high, cuts, _MAX_BINS)
    step = (edges[1] - edges[0]) / _EDGE_SLACK
    return _binned(solution, edges, _masses([log_tails(placed(t, step)) for t in edges.tolist()]))


def _of_statistic(solution: Solution, model: StatisticModel, limits: Limits) -> Line:
    """The user's statistic: its density, or the probabilities of its few values or of bins."""
    line, cuts, ends = model.line, solution.thresholds or [], []
    for variable in line.variables:
        own = StatisticLine([variable])
        for log_odds in (-math.log(_HIDDEN_RATIO_MASS), math.log(_HIDDEN_RATIO_MASS)):
            end = own.balanced(lambda verdicts: verdicts[1, 0] - verdicts[0, 0] - log_odds)  # noqa: B023
            ends.append(own.centre + np.clip(end.value - own.centre, *_REACH * own.scale))
    ranges, centres = [*zip(ends[::2], ends[1::2])], [each.centre for each in line.variables]
    ends = [*_without_long_tails(ranges, centres, cuts), *cuts]
    margin = _MARGIN * np.ptp(ends)
    ends += [end for end in (line.low, line.high) if min(ends) - margin < end < max(ends) + margin]
    low, high = widened(min(ends), max(ends), _marks(solution), limits)
    first, last = max(low, line.low), min(high, line.high)
    may_be_smooth = not line.has_atoms and first < last
    if may_be_smooth and (
        smooth := _from_tails(solution, lambda t: line.tails([t])[:, 0], first, last)
    ):
        return smooth
    atoms = line.atoms[(line.atoms >= low) & (line.atoms <= high)]
    if model.discrete and 1 < len(atoms) <= _MAX_BINS:
        around = np.pad(atoms, 1, "reflect", reflect_type="odd")
        heights, choice = np.exp(line.tails(atoms)[1]), solution.design.rule.decide(atoms)
        return Line(atoms, heights, choice, True, _middles(around))
    edges = _bin_edges(low, high, cuts, _MAX_BINS)
    return _binned(solution, edges, _masses(list(line.tails(edges).swapaxes(0, 1))))


def _from_tails(
    solution: Solution,
    log_tails: Callable[[float], Floats],
    low: float,
    high: float,
    placed: Callable[[float, float], float] = lambda t, _: t,
) -> Line | None:
    """Densities as mass over width, at the middles of bins that are narrow where there is mass.

    `placed(t, step)` may move an edge by a few steps, to where its tails are quick to find. It is
    None if some mass stays in one bin however narrow, as that of an atom does.
    """
    edges = np.linspace(low, high, _FIRST_BINS + 1)
    step = (edges[1] - edges[0]) / _EDGE_SLACK
    edges = np.unique([placed(t, step) for t in edges.tolist()])
    masses = _masses([log_tails(t) for t in edges.tolist()])
    for _ in range(_HALVINGS):
        halved = np.convolve(masses.max(axis=1) > _MOST_MASS, np.ones(3), "same") > 0
        steps = np.diff(edges)[halved] / _EDGE_SLACK
        edges = np.union1d(edges, list(map(placed, _middles(edges)[halved].tolist(), steps)))
        masses = _masses([log_tails(t) for t in edges.tolist()])
    if masses.max() > _ATOM_MASS:
        return None
    cuts = np.array([cut for cut in solution.thresholds or [] if low < cut < high])
    beside, middles = _BESIDE * step, _middles(edges)
    x = np.unique(np.concatenate([[low, high], middles, cuts - beside, cuts + beside]))
    heights = np.array([np.interp(x, middles, each / np.diff(edges)) for each in masses.T]).T
    return Line(x, heights, solution.design.rule.decide(x), masses=False)


def _masses(log_tails: Sequence[Floats]) -> Floats:
    """From the tails at some edges, the probability of each bin with its lower edge."""
    cells = np.exp(cell_masses(log_tails))
    return cells[1:-2:2] + cells[2:-1:2]


def _middles(edges: Floats) -> Floats:
    return edges[:-1] / 2 + edges[1:] / 2


def _score_bins(solution: Solution, model: ScoresModel) -> Line:
    """A histogram of each state's scores, which are sorted. It ends where they do."""
    by_state = model.data.scores
    low, high = model.data.finite_range()
    count = int(np.clip(_BINS_PER_ROOT * np.sqrt(min(map(len, by_state))), _MIN_BINS, _MAX_BINS))
    edges = _bin_edges(low, high, solution.thresholds or [], count)
    if low < high:
        edges = np.unique(edges.clip(low, high))
    ends = np.append(edges[:-1], np.nextafter(edges[-1], np.inf))
    shares = [np.diff(np.searchsorted(scores, ends)) / len(scores) for scores in by_state]
    return _binned(solution, edges, np.array(shares).T)


def _bin_edges(low: float, high: float, cuts: Sequence[float], count: int) -> Floats:
    """Even bins a little past both ends, of which none straddles the first threshold."""
    width = ((high - low) or abs(high) or 1.0) / count
    anchor = cuts[0] - _BESIDE * width if cuts else low
    return anchor + width * (np.floor((low - anchor) / width) + np.arange(-1, count + 3))


def _binned(solution: Solution, edges: Floats, masses: Floats) -> Line:
    x = _middles(edges)
    return Line(x, masses, solution.design.rule.decide(x), True, edges)
