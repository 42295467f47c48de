"""The lowest value of a parameter at which a field of the result meets a target.

This module decides what kind of search a request needs, and `numerics.search` does the searching.
A real parameter is solved for a crossing of the target. A whole one, such as `samples`, takes the
least value that reaches or passes it.
"""

import math
from collections import ChainMap
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import cache, lru_cache
from typing import Any

from hyptest_cli.errors import InputError, quoted
from hyptest_cli.numerics.search.first_crossing import crossings, least_whole
from hyptest_cli.numerics.tolerances import HUGE
from hyptest_cli.progress import Update, progress
from hyptest_cli.result import field_at
from hyptest_cli.spec.document import Document
from hyptest_cli.spec.numbers import Number, evaluate
from hyptest_cli.spec.overrides import override
from hyptest_cli.spec.reuse import reusing
from hyptest_cli.workflows.solve import records_of, solve_document
from hyptest_cli.workflows.sweep import check_names, naming, shown, with_values
lazy from hyptest_cli.decision.result.solution import Solution

# With more samples: +1 where a field tends to rise, −1 where it tends to fall.
_TRENDS = dict.fromkeys(["p_detection", "power"], 1) | dict.fromkeys(
    ["p_miss", "p_error", "bit_error_rate", "risk", "optimal_risk", "max_risk", "beta"], -1
)
# What each criterion optimises. More samples can never worsen it, since a rule may ignore them.
_OPTIMISED = {
    "bayes": ("risk",),
    "map": ("p_error",),
    "minimax": ("max_risk",),
    "neyman-pearson": ("p_detection", "p_miss"),
}

_LOG_OF_ZERO = -2000.0  # Derived: below the log of any quotient of two floats
_ROUNDING = 1e-12  # Derived: a field this close to its target, relatively, has reached it
_INSET = 1e-9  # Tuned: the share of a range that is dropped at an end which the spec refuses
_NOT_WHOLE = 0.37  # any fraction that no simple factor turns into a whole number
# Tuned: a root misses its target by up to a few times the model's accuracy. One that misses by
# more, and by more than this, is a jump over the target.
_ACCURACIES, _LEAST_JUMP = 3, 1e-7
_NOISE_SHARE = 0.5  # Tuned: of a standard error; so small a miss adds little to that error


class OutOfReachError(InputError):
    """The target is not met in the range."""


@dataclass(frozen=True)
class Found:
    KIND = "found"

    name: str
    value: int | float
    field: str  # of the target
    result: Any

    def to_record(self) -> Mapping[str, Any]:
        found: Any = {"found": {self.name: self.value}}
        return ChainMap(found, records_of(self.result)[0], found)  # type: ignore[arg-type]


def find_value(document: Document, vary: tuple[str, str], target: tuple[str, str]) -> Found:
    """`vary` is the parameter's name and its range, and `target` the field and its value."""
    name, text = vary
    check_names({None: document}, [name])
    low, high = _ends(text)
    with reusing(), progress("Searching", None) as advance:
        search = _Search(document, vary, target, advance)
        is_samples = name == "samples" and name not in (document.content.get("parameters") or ())
        if is_samples and search.is_nonrandomized_optimum(math.ceil(low)):
            with suppress(InputError):  # no such rule needs fewer samples than a randomized one
                low = find_value(override(document, {"deterministic": "false"}), vary, target).value
        x: Number
        if is_samples or search.takes_only_whole(low, high):
            x = search.least_whole(math.ceil(low), math.floor(high), is_samples)
        else:
            x = search.lowest_root(float(low), float(high))
        return Found(name, shown(x), search.field, search.solve(x))


class _Search:
    def __init__(
        self, document: Document, vary: tuple[str, str], target: tuple[str, str], advance: Update
    ) -> None:
        self.document, (self.name, self.range), self.advance = document, vary, advance
        self.field, self.target = target[0], float(_number(target[1], "--target"))
        self.values: dict[Number, float] = {}
        self.solve = lru_cache(4)(self._solve)

    def _solve(self, x: Number) -> Any:
        self.advance(1)
        with naming(self.document, {self.name: x}):
            result = solve_document(with_values(self.document, {self.name: x}))
            records_of(result)[0].get(self.field.split(".")[0])  # so that a failure names x
            return result

    def solution(self, x: Number) -> Solution | None:
        """None if the spec is not of a decision problem."""
        result = self.solve(x)
        return result if result.KIND == "solution" else None

    def accuracy(self, x: Number) -> float:
        if (result := self.solve(x)).KIND == "sequential":
            return result.design.accuracy
        return result.model.accuracy if self.solution(x) else 0.0

    def is_refused(self, x: Number) -> bool:
        try:
            self.solve(x)
        except InputError:
            return True
        return False

    def value(self, x: Number) -> float:
        """NaN where the field does not apply."""
        if x not in self.values:
            records = records_of(self.solve(x))
            if len(records) > 1:
                key = "batch" if self.document.content.get("batch") else "by"
                message = f"find needs one result, and the spec gives {len(records):,} rows."
                raise InputError(f"{message} Remove '{key}'.", where=self.document.where((key,)))
            if (value := field_at(records[0], self.field, "--target")) is None:
                return math.nan
            if not isinstance(value, int | float) or isinstance(value, bool):
                message = f"{quoted(self.field)} is not one number at {shown(x)}."
                raise InputError(f"{message} Choose a field that is.", where="--target")
            self.values[x] = float(value)
        return self.values[x]

    def excess(self, x: Number) -> float:
        """Over the target: in logarithms if it is positive, since a tail spans many decades."""
        value = self.value(x)
        if self.target <= 0 or math.isnan(value):
            return value - self.target
        if value <= 0:
            return _LOG_OF_ZERO
        ratio = value / self.target
        return math.log(ratio) if 0 < ratio < math.inf else math.log(value) - math.log(self.target)

    def is_within_noise(self, x: Number) -> bool:
        """Whether a sampled field is as near its target as further steps could truly bring it."""
        value, record = self.value(x), records_of(self.solve(x))[0]
        errors = record.get("std_errors") if self.solution(x) else None
        error = (errors | {"risk": record["std_error"]}).get(self.field) if errors else None
        return isinstance(error, float) and abs(value - self.target) <= _NOISE_SHARE * error

    def is_nonrandomized_optimum(self, n: int) -> bool:
        """Whether the field is what the criterion optimises, among non-randomized rules."""
        if (solution := self.solution(n)) is None:
            return False
        problem = solution.problem
        return problem.deterministic and self.field in _OPTIMISED.get(problem.criterion, ())

    def is_monotone_in_samples(self, n: int) -> bool:
        """With discrete data a field need not be monotone in n, unless it is the optimised one.

        A sampled field is searched as if it were, since its noise hides any such steps.
        """
        if (solution := self.solution(n)) is None:
            return False
        problem, monotone = solution.problem, {"optimal_risk"}
        if not problem.deterministic:
            monotone.update(_OPTIMISED.get(problem.criterion, ()))
        if problem.criterion == "bayes" and problem.costs_given_as is None:
            monotone.add("p_error")
        return self.field in monotone or solution.design.rule.replicates is not None

    def takes_only_whole(self, low: Number, high: Number) -> bool:
        """Whether the spec takes whole numbers here, and nothing between them."""
        n = math.floor(min(low + 2, high - 1))
        return low <= n and self.is_refused(n + _NOT_WHOLE) and not self.is_refused(n + 1)

    def least_whole(self, low: int, high: int, is_samples: bool) -> int:
        if low > high:
            message = f"{quoted(self.range)} holds no whole number. Widen it."
            raise InputError(message, where="--vary")
        if low < high and self.is_refused(low):  # as an n of 1 is, in a t-test
            low += 1
        trend = _TRENDS.get(self.field) if is_samples else None
        if trend is None:
            rise = self.value(high) - self.value(low) or -self.excess(low)
            trend = 1 if rise >= 0 else -1

        def past_target(n: int) -> float:
            excess = trend * self.excess(n) + _ROUNDING
            return -1.0 if math.isnan(excess) else excess

        monotone = self.is_monotone_in_samples(low) and is_samples
        if (n := least_whole(past_target, low, high, monotone)) is None:
            raise self.out_of_reach()
        return n

    def lowest_root(self, low: float, high: float) -> float:
        inset = _INSET * high - _INSET * low  # an end may lie just outside, as an sd of 0 does
        low = low + inset if self.is_refused(low) else low
        high = high - inset if self.is_refused(high) else high
        jump = ""

        @cache
        def excess(x: float) -> float:
            return 0.0 if self.is_within_noise(x) else self.excess(x)

        first = self.solution(low)
        is_sampled = first is not None and first.design.rule.replicates is not None
        for x in crossings(excess, low, high, is_sampled):
            slack = max(_ACCURACIES * self.accuracy(x), _LEAST_JUMP)
            scale = 1.0 if self.target > 0 else max(map(abs, self.values.values()))
            if abs(excess(x)) <= slack * min(scale, HUGE):
                return x
            jump = jump or f"It jumps past that value at {self.name} = {x:.10g}."
        raise self.out_of_reach(jump)

    def out_of_reach(self, reason: str = "") -> InputError:
        place = f"for {self.name} in {self.range}"
        if not self.values:
            message = f"{quoted(self.field)} has no value {place}. Choose a field that has."
            return OutOfReachError(message, where="--target")
        least, most = min(self.values.values()), max(self.values.values())
        reason = reason or f"It runs from {least:.6g} to {most:.6g} there. Widen the range."
        message = f"{self.field} does not meet {self.target:g} {place}. {reason}"
        return OutOfReachError(message, where="--target")


def _ends(text: str) -> tuple[Number, Number]:
    if len(parts := text.split(":")) != 2:
        raise InputError(f"{quoted(text)} is no range. Write LOW:HIGH.", where="--vary")
    low, high = sorted(_number(part.strip(), "--vary") for part in parts)
    return low, high


def _number(text: str, flag: str) -> Number:
    try:
        return evaluate(text)
    except InputError as error:
        error.where = flag
        raise
