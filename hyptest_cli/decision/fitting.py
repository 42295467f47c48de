"""Naive Bayes and linear and quadratic discriminant analysis, from sufficient statistics.

The statistics of two sets of rows give those of their union. So one pass that keeps them for each
fold gives the model of all the rows, and also each model that cross-validation needs.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from hyptest_cli.numerics.types import Floats, Ints

# Derived: writing 8 digits moves an eigenvalue of a correlation matrix by under this much for each
# feature. A matrix whose least eigenvalue is no larger may be singular once it is written.
_ROUNDING = 1e-7
_RIDGE_MARGIN = 10  # Tuned: how far above that a ridge lifts the least eigenvalue, at the least.


class Moments(NamedTuple):
    """Of some rows. `scatter` sums the products of deviations, or only their squares."""

    n: int
    mean: Floats
    scatter: Floats

    @classmethod
    def of(cls, rows: Floats, full: bool) -> Moments:
        """Measured from the first row, so that a constant has a scatter of exactly 0."""
        deviations = rows - rows[0]
        offset = deviations.mean(axis=0)
        deviations -= offset
        squares = np.einsum("ij,ij->j", deviations, deviations)
        return cls(len(rows), rows[0] + offset, deviations.T @ deviations if full else squares)


def merged(parts: Sequence[Moments]) -> Moments:
    """By the pairwise update: the scatter within the parts, plus that between their means."""
    n, mean, scatter = parts[0]
    for part in parts[1:]:
        step, total = part.mean - mean, n + part.n
        between = np.outer(step, step) if scatter.ndim == 2 else step**2
        scatter = scatter + part.scatter + between * (n * part.n / total)
        n, mean = total, mean + step * (part.n / total)
    return Moments(n, mean, scatter)


class Classifier(NamedTuple):
    """Each list but `tables` has an item for each class."""

    sizes: Ints
    varying: Ints  # the places of the numeric features that are not constant, and so are used
    means: list[Floats]
    spreads: list[Floats]  # variances, or covariance matrices
    widened: list[bool]  # whether the spread was singular, and has a ridge
    tables: list[Floats]  # for each text feature, smoothed counts as (classes, outcomes)

    @np.errstate(divide="ignore", invalid="ignore")
    def classify(self, numbers: Floats, outcomes: Ints) -> Ints:
        """The class of greatest posterior, or −1 for a row that no class can give."""
        scores = np.tile(np.log(self.sizes)[:, None], len(numbers))
        numbers = numbers[:, self.varying]
        for score, mean, spread in zip(scores, self.means, self.spreads):
            if spread.ndim == 1:
                score -= ((numbers - mean) ** 2 @ (1 / spread) + np.log(spread).sum()) / 2
            else:
                sd = np.sqrt(spread.diagonal())
                factor = np.linalg.cholesky(spread / np.outer(sd, sd))
                white = ((numbers - mean) / sd) @ np.linalg.inv(factor).T
                score -= (white**2).sum(axis=1) / 2 + np.log(sd * factor.diagonal()).sum()
        for table, codes in zip(self.tables, outcomes.T):
            scores += np.log(table / table.sum(axis=1, keepdims=True))[:, codes]
        return np.where(scores.max(axis=0) > -np.inf, scores.argmax(axis=0), -1)


def estimate(classes: Sequence[Moments], tables: list[Floats], pooled: bool) -> Classifier:
    """Unbiased variances or covariances: each class's own, or one `pooled` over all.

    A singular estimate from n rows gets a ridge of 1/n of each feature's overall variance, about
    what one more row from the whole data would add. It does not depend on the features' units.
    """
    whole = merged(classes)
    full = whole.scatter.ndim == 2
    overall = (whole.scatter.diagonal() if full else whole.scatter) / max(whole.n - 1, 1)
    varying = np.flatnonzero(overall > 0)
    kept = np.ix_(varying, varying) if full else (varying,)
    spreads, widened = [], []
    for group in [classes] if pooled else [[each] for each in classes]:
        n = sum(each.n for each in group)
        spread = np.sum([each.scatter[kept] for each in group], axis=0) / max(n - len(group), 1)
        singular = _is_singular(spread)
        if singular and full:
            least = _RIDGE_MARGIN * _ROUNDING * len(varying) * spread.diagonal()
            spread = spread + np.diag(np.maximum(overall[varying] / n, least))
        elif singular:
            spread = np.where(spread > 0, spread, overall[varying] / n)
        spreads.append(spread)
        widened.append(singular)
    copies = len(classes) if pooled else 1
    sizes, means = np.array([each.n for each in classes]), [each.mean[varying] for each in classes]
    return Classifier(sizes, varying, means, spreads * copies, widened * copies, tables)


def _is_singular(spread: Floats) -> bool:
    sd = np.sqrt(spread.diagonal() if spread.ndim == 2 else spread)
    if spread.ndim == 1 or not sd.size or not sd.all():
        return not sd.all()
    return bool(np.linalg.eigvalsh(spread / np.outer(sd, sd))[0] <= _ROUNDING * len(sd))
