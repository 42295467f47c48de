"""The spectrum of a sum: its characteristic function at evenly spaced frequencies.

It is the product of the terms' characteristic functions, each raised to its number of draws, so the
work does not grow with the draws. A term's own is a sum over its atoms and quadrature nodes, which
are unevenly spaced: a nonuniform discrete Fourier transform.
"""

import math
from collections.abc import Iterable, Iterator, Sequence

import numpy as np
from numpy.typing import NDArray

from hyptest_cli.numerics.convolution.term import Term
from hyptest_cli.numerics.types import Floats, Ints
from hyptest_cli.progress import progress

type Complexes = NDArray[np.complex128]

# Tuned: the error allowed in a transform, where it is inverted and where only its size is used.
ACCURATE, ROUGH = 1e-6, 1e-3
# Tuned: a transform is made accurate only up to this share of the highest frequency. Above it, the
# filter in inversion.py keeps less than 1%.
_ACCURATE_BAND = 0.8
# Tuned: the panels whose nodes are held at once; memory against calls.
_MOST_PANELS = 20_000
# Tuned: tables up to the first size are multiplied out, up to the second; calls against length.
_SMALL_TABLE, _MAX_COMBINED_TABLE = 16, 64
# Tuned: from this many frequencies on, two short tables of exponentials are quicker than one long.
_MANY_PHASES, _TABLE_BITS = 4096, 10


def sum_spectrum(
    terms: Sequence[Term], step: float, count: int, floor: float, floor_slope: float = 0.0
) -> Complexes:
    """E exp(i·k·step·S) for k below `count`, with 0 wherever it is under floor + floor_slope·k.

    No term's factor exceeds 1, so a frequency that falls under the floor is not computed for later
    terms. A sloping floor is for locating peaks, and gives only a rough spectrum.
    """
    k, product = np.arange(count), np.broadcast_to(1 + 0j, count)
    accuracy = ROUGH if floor_slope else ACCURATE
    for term in combine_small_tables(terms):
        factor = _term_spectrum(term, step, k, accuracy / term.draws)
        if term.draws > 1:
            kept = np.abs(factor) > floor ** (1 / term.draws)
            k, product, factor = k[kept], product[kept], factor[kept] ** term.draws
        product = np.multiply(product, factor, out=factor)
        kept = np.abs(product) > floor + floor_slope * k
        k, product = k[kept], product[kept]
        if not len(k):
            break
    spectrum = np.zeros(count, dtype=complex)
    spectrum[k] = product
    return spectrum


def _term_spectrum(term: Term, step: float, k: Ints, accuracy: float) -> Complexes:
    """Of one draw. Its nodes grow with the highest frequency, so very many are taken in parts.

    Subdividing changes the mass slightly, and that error would be raised to the power of the
    draws. So the mass is restored.
    """
    frequency = _ACCURATE_BAND * step * k[-1]
    if term.panels_for(frequency) <= _MOST_PANELS:
        fine = term.refined(-np.inf, frequency=frequency)
        values, log_weights = fine.nodes()
        weights = np.exp(log_weights)
        if fine is not term:
            weights *= math.exp(term.log_mass()) / weights.sum()
        return nonuniform_dft(values * step, weights, k, accuracy)
    fft = _TaylorFFT(int(k[-1]) + 1, accuracy)
    moments = np.zeros((fft.orders, fft.size))
    with progress("Convolving", None) as advance:
        for part in term.refined_in_parts(frequency, _MOST_PANELS):
            values, log_weights = part.nodes()
            for total, more in zip(moments, fft.moments(values * step, np.exp(log_weights))):
                total += more
            advance(1)
    return fft.transform(moments)[k] * (math.exp(term.log_mass()) / moments[0].sum())


def combine_small_tables(terms: Sequence[Term]) -> Iterator[Term]:
    """Fewer terms with the same sum. Continuous ones come first, as their spectra decay soonest."""
    yield from (term for term in terms if term.has_panels)
    combined = Term(1, np.zeros(1), np.zeros(1))
    for term in terms:
        if term.has_panels:
            continue
        if term.draws > 1 or len(term.atoms) > _SMALL_TABLE:
            yield term
        elif len(combined.atoms) * len(term.atoms) > _MAX_COMBINED_TABLE:
            yield combined
            combined = term
        else:
            atoms = np.add.outer(combined.atoms, term.atoms).ravel()
            combined = Term(1, atoms, np.add.outer(combined.log_atoms, term.log_atoms).ravel())
    if len(combined.atoms) > 1 or combined.atoms[0] or combined.log_atoms[0]:
        yield combined


def nonuniform_dft(angles: Floats, weights: Floats, k: Ints, accuracy: float) -> Complexes:
    """Σ weights · exp(i·k·angles) for each of the ascending k, by the cheapest of three methods.

    The direct sum suits few frequencies. Writing k = a·width + b makes it a product of two matrices
    with √count rows each. For many angles and many frequencies, FFTs are quickest; only they are
    approximate, to `accuracy`. The coefficients of the three costs are tuned, and only set speed.
    """
    count = int(k[-1]) + 1
    direct_cost = 40.0 * len(angles) * len(k)
    matrix_cost = len(angles) * (0.4 * count + 30 * math.sqrt(count)) + 5 * count
    fft_cost = 500.0 * count + 100 * len(angles) + 2e5
    if direct_cost < min(matrix_cost, fft_cost):
        return np.dot(np.exp(1j * np.outer(k, angles)), weights)
    if matrix_cost < fft_cost:
        width = math.isqrt(count) + 1
        every = ((_powers(width * angles, width) * weights) @ _powers(angles, width).T).ravel()
    else:
        fft = _TaylorFFT(count, accuracy)
        every = fft.transform(fft.moments(angles, weights))
    return every[:count] if len(k) == count else every[k]


def phase_factors(angle: float, k: Ints) -> Complexes:
    """exp(i·k·angle) for ascending k."""
    if len(k) < _MANY_PHASES:
        return np.exp(1j * angle * k)
    size = 1 << _TABLE_BITS
    coarse = np.exp(size * 1j * angle * np.arange((k[-1] >> _TABLE_BITS) + 1))
    fine = np.exp(1j * angle * np.arange(size))
    return coarse[k >> _TABLE_BITS] * fine[k & (size - 1)]


def _powers(angles: Floats, count: int) -> Complexes:
    """exp(i·k·angles) for k below `count`, as (count, angles), by doubling the table."""
    table = np.ones((count, len(angles)), dtype=complex)
    done = 1
    while done < count:
        more = min(done, count - done)
        table[done : done + more] = table[:more] * np.exp(1j * done * angles)
        done += more
    return table


class _TaylorFFT:
    """The nonuniform FFT of Anderson and Dahleh (1996), at `count` frequencies.

    Each angle is the nearest point of an even grid plus an offset. The exponential of the offset is
    expanded in a Taylor series, and each order is one FFT. The offset turns the phase by at most
    π·count/size ≤ π/2, which bounds the first order left out.
    """

    def __init__(self, count: int, accuracy: float) -> None:
        self.count, self.size = count, 2 << (count - 1).bit_length()
        self.orders, remainder = 0, 1.0
        while remainder > accuracy:
            self.orders += 1
            remainder *= _ACCURATE_BAND * math.pi * count / self.size / self.orders

    def moments(self, angles: Floats, weights: Floats) -> Iterator[Floats]:
        """For each order, the sum at each grid point of weight × offset to that power."""
        positions = angles * (self.size / math.tau)
        nearest = np.round(positions)
        offsets, bins = positions - nearest, np.mod(-nearest, self.size).astype(np.intp)
        for _ in range(self.orders):
            yield np.asarray(np.bincount(bins, weights, self.size), dtype=float)
            weights = weights * offsets

    def transform(self, moments: Iterable[Floats]) -> Complexes:
        count = self.count
        phase_per_offset = 1j * math.tau / self.size * np.arange(count)
        total, coefficient = np.zeros(count, dtype=complex), np.ones(count, dtype=complex)
        for order, on_grid in enumerate(moments, 1):
            total += coefficient * np.fft.rfft(on_grid)[:count]
            coefficient *= phase_per_offset / order
        return total
