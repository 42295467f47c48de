"""The check that all states, or all parts of a mixture, describe one kind of observation."""

import re
from collections.abc import Collection, Sequence

from hyptest_cli.distributions.base import Distribution, by_feature
from hyptest_cli.distributions.categorical import Categorical
from hyptest_cli.distributions.fields import COUNT, OUTCOME, Field, fields_of
from hyptest_cli.distributions.independent import Independent
from hyptest_cli.distributions.tabulated import Tabulated
from hyptest_cli.errors import InputError, quoted

_WHOLE_NUMBER = re.compile(r"0|-?[1-9]\d{0,14}")  # of at most 15 digits, which a float holds


def of_one_kind(
    distributions: Sequence[Distribution], keys: Sequence[str | int]
) -> list[Distribution]:
    """Check that all describe one kind of observation. A refusal names the odd one's key.

    A table of whole numbers may stand beside a family of counts, and is returned as a count.
    """
    first = distributions[0]
    if isinstance(first, Independent) and all(isinstance(d, Independent) for d in distributions):
        features = [_tables_as_counts(feature) for feature in by_feature(distributions)]
        distributions = [Independent(dict(zip(first.names, parts))) for parts in zip(*features)]
    distributions = _tables_as_counts(distributions)
    first, first_fields = distributions[0], fields_of(distributions[0])
    for key, dist in zip(keys, distributions):
        fields = fields_of(dist)
        if dist.shape != first.shape:
            raise _mismatch(_kind(dist, fields), _kind(first, first_fields), key)
        for field, expected in zip(fields, first_fields):
            if field.kind != expected.kind:
                raise _mismatch(f"{field.kind} for {quoted(field.name)}", expected.kind, key)
    return list(distributions)


def _kind(dist: Distribution, fields: list[Field]) -> str:
    return f"a vector of {len(fields)}" if dist.shape else fields[0].kind


def _mismatch(kind: str, expected: str, key: str | int) -> InputError:
    message = f"this model gives {kind}, but the first gives {expected}."
    return InputError(f"{message} All must describe the same kind of observation.", key)


def with_counts(
    dist: Distribution, counted: Collection[str | None], feature: str | None = None
) -> Distribution:
    """One state as `of_one_kind` returns it, given the features that any state gives as counts."""
    if isinstance(dist, Independent):
        parts = zip(dist.names, dist.parts)
        return Independent({name: with_counts(part, counted, name) for name, part in parts})
    if isinstance(dist, Categorical) and feature in counted and _has_whole_outcomes(dist):
        return Tabulated(dist)
    return dist


def _has_whole_outcomes(table: Categorical) -> bool:
    return all(_WHOLE_NUMBER.fullmatch(label) for label in table.outcomes)


def _tables_as_counts(distributions: Sequence[Distribution]) -> Sequence[Distribution]:
    """Convert the tables, if their outcomes are whole numbers and the other states are counts."""
    tables = [dist for dist in distributions if isinstance(dist, Categorical)]
    if not tables or any(dist.shape for dist in distributions):
        return distributions
    whole = _has_whole_outcomes(tables[0])
    if not whole or {fields_of(dist)[0].kind for dist in distributions} != {COUNT, OUTCOME}:
        return distributions
    return [Tabulated(dist) if isinstance(dist, Categorical) else dist for dist in distributions]
