"""The least p-value that a test of equivalence of proportions could give, for --exit-code.

As one count rises, the p-value of one of the two tests falls and that of the other rises. So the
larger is least beside their crossing, which is searched for. With two counts, each is searched
while the other is held at a few shares of its sample. A score test is strongest at the ends, where
the variance is least, and Fisher's test near the middle. The result is the p-value of a possible
outcome, so it never says that a test could have rejected when it could not.
"""

from collections.abc import Callable, Iterator

import numpy as np

from hyptest_cli.numerics.search.integers import least_integers
from hyptest_cli.numerics.types import Bools, Floats, Ints
from hyptest_cli.significance.inputs import Inputs
from hyptest_cli.significance.result import Ends

# Tuned: more shares could find a slightly smaller p-value in a small table, at more cost.
_HELD_SHARES = (0.0, 0.25, 0.5, 0.75, 1.0)


def _lines(inputs: Inputs, n: Floats, n2: Floats) -> Iterator[tuple[bool, Floats, Floats]]:
    """Whether the first count is the one that varies, its greatest value, and the other count."""
    if not (inputs.two_samples or inputs.paired):
        yield True, n, n2
        return
    for share in _HELD_SHARES:
        held, held2 = np.round(share * n), np.round(share * n2)
        yield True, n - held2 if inputs.paired else n, held2
        yield False, n - held if inputs.paired else n2, held


@np.errstate(all="ignore")
def least_p_of_counts(inputs: Inputs, log_ps: Callable[..., Ends]) -> Floats:
    sizes = np.broadcast_arrays(
        np.atleast_1d(inputs.n), inputs.n2 if inputs.two_samples else inputs.n
    )
    (n, n2), places = np.unique(np.array(sizes, float), axis=1, return_inverse=True)
    lines = list(zip(*_lines(inputs, n, n2)))
    is_first, (most, held) = np.repeat(lines[0], len(n)), map(np.concatenate, lines[1:])

    def tested(rows: Ints, k: Floats) -> Ends:
        return log_ps(
            successes=np.where(is_first[rows], k, held[rows]),
            successes2=np.where(is_first[rows], held[rows], k),
            both=0.0,
            n=n[rows % len(n)],
            n2=n2[rows % len(n)] if inputs.two_samples else None,
            alpha=0.5,  # which no p-value depends on, and which may be an array of another shape
        )

    def has_crossed(rows: Ints, k: Floats) -> Bools:
        above, below = tested(rows, k)
        return np.where(is_first[rows], above <= below, above >= below)

    crossing = least_integers(has_crossed, most / 2, np.zeros(len(most)), most)
    rows = np.arange(len(most))
    beside = [np.maximum(*tested(rows, k.clip(0, most))) for k in (crossing - 1, crossing)]
    least: Floats = np.exp(np.fmin.reduce(np.reshape(beside, (-1, len(n)))))
    return least[places]
