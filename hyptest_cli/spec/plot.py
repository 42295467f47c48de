"""The `plot` key: the words, limits and size of every figure that is made from a spec."""

from collections.abc import Callable
from typing import Any, NamedTuple

from pydantic_core import core_schema as cs

from hyptest_cli.errors import under
from hyptest_cli.spec.document import NULLS, Document
from hyptest_cli.spec.parameters import parameters_of
from hyptest_cli.spec.validation import FLOAT, OPTIONAL_FLOAT, TEXT, Schema, closed, validator

_MOST_LETTERS = 200
_LEAST_INCHES, _MOST_INCHES = 2, 30
_LARGEST_LIMIT = 1e150  # Derived: the square of an axis's length is still a float
_LEAST_SPAN = 1e-12  # Derived: of a limit, below which floats cannot place the ticks

type Limits = tuple[float | None, float | None]  # None leaves an end to the data


class PlotSettings(NamedTuple):
    title: str | None = None
    xlabel: str | None = None
    ylabel: str | None = None
    xlim: Limits = (None, None)
    ylim: Limits = (None, None)
    size: tuple[float, float] | None = None  # in inches

    @property
    def sets_axes(self) -> bool:
        return self._replace(title=None, size=None) != AS_USUAL


AS_USUAL = PlotSettings()


def _words(text: Any, check: Callable[[Any], str]) -> str | None:
    if not isinstance(text, str):
        raise ValueError("this takes text. Put it in quotes if it holds a bracket or a colon.")
    if len(text) > _MOST_LETTERS:
        raise ValueError(f"it has {len(text):,} characters. Keep to {_MOST_LETTERS}.")
    return None if text in NULLS else check(text)


def _check_limits(low: float | None, high: float | None) -> None:
    if any(abs(end or 0) > _LARGEST_LIMIT for end in (low, high)):
        raise ValueError("a limit is too large. Keep within ±1e150, or give null to leave it open.")
    if low is not None and high is not None and high - low <= _LEAST_SPAN * abs(low):
        raise ValueError(f"{low:g} is not clearly below {high:g}. Give the low limit first.")


def _check_size(width: float, height: float) -> None:
    if not all(_LEAST_INCHES <= side <= _MOST_INCHES for side in (width, height)):
        raise ValueError(
            f"{width:g} by {height:g} is no size in inches. Give {_LEAST_INCHES} to {_MOST_INCHES} "
            "for each side; a journal's column is about [3.5, 2.8]."
        )


def _pair(item: Schema, form: str, check_both: Callable[..., None]) -> Schema:
    def check(value: Any, check_each: Callable[[Any], Any]) -> tuple[Any, ...]:
        if not isinstance(value, list) or len(value) != 2:
            raise ValueError(f"this takes two numbers. Write {form}.")
        check_both(*(pair := check_each(value)))
        return tuple(pair)

    items = cs.list_schema(item, min_length=2, max_length=2)
    return cs.no_info_wrap_validator_function(check, items)


_WORDS = cs.no_info_wrap_validator_function(_words, TEXT)
_LIMITS = _pair(OPTIONAL_FLOAT, "[low, high]", _check_limits)
PLOT = closed(
    {
        **dict.fromkeys(["title", "xlabel", "ylabel"], _WORDS),
        **dict.fromkeys(["xlim", "ylim"], _LIMITS),
        "size": _pair(FLOAT, "[width, height], in inches", _check_size),
    }
)


def plot_settings(*documents: Document) -> PlotSettings:
    """Of several specs in one figure, the first that states a setting gives it."""
    stated: dict[str, Any] = {}
    for document in documents:
        if document.states("plot"):
            with document.locating():
                parameters = parameters_of(document)
                with under("plot"):
                    stated = validator(PLOT)(document.content["plot"], parameters) | stated
    return PlotSettings(**stated)
