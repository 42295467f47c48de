"""The scaled tail of a tilted sum, from its characteristic function φ.

With X the tilted sum less its mean, the scaled tail (see tilt.py) at a distance x from that mean is

    g(x) = E[exp(−θ(X − x)); X > x] = 1/(2π) ∫ φ(ω) exp(−iωx) / (θ + iω) dω.

The trapezoid rule with the step 2π/period turns this into a Fourier series (Abate and Whitt, 1992).
By Poisson summation the series equals Σ g(x + j·period) over all integers j. So it has two errors,
both judged in error_bounds.py: aliasing, from j ≠ 0, and truncation, from the frequencies left out.
Negative frequencies are the conjugates of positive ones, which are therefore counted twice.
"""

import math

import numpy as np

from hyptest_cli.numerics.convolution.atoms import Atoms
from hyptest_cli.numerics.convolution.spectrum import Complexes, nonuniform_dft, phase_factors

# Tuned: the filter is exp(−strength · u^order), where u is the frequency as a share of the band.
# This strength leaves 1e-13 at the edge. A higher order keeps more of the band, but rings further.
_FILTER_STRENGTH, _FILTER_ORDER = 30, 8
# Tuned: the safety factor on the change from halving the band.
_SAFETY = 2.5
# Tuned: the period of a blur's series, in shortest waves. Half of it away, a blur is under 1e-12.
_BLUR_WAVES = 128
# Tuned: of that series' spectrum. It is tight, since the copies of an atom can far outweigh it.
_BLUR_ACCURACY = 1e-12


class FilteredInversion:
    """The series for g, with an exponential filter on its high frequencies.

    A sharp cut-off would spread the effect of every jump or kink over all x (the Gibbs phenomenon).
    A smooth filter confines it (Gottlieb and Shu, 1997), so the series converges quickly wherever
    g is smooth.
    """

    def __init__(self, spectrum: Complexes, period: float, theta: float) -> None:
        self._k, self._step = np.flatnonzero(spectrum), math.tau / period
        series = spectrum[self._k] / (theta + 1j * self._step * self._k) * (2 / period)
        series[self._k == 0] /= 2
        damping = _FILTER_STRENGTH * (self._k / len(spectrum)) ** _FILTER_ORDER
        full_band, half_band = np.exp(-damping), np.exp(-(2**_FILTER_ORDER) * damping)
        self._series = np.array([series * full_band, series * (full_band - half_band)])

    @property
    def bytes_held(self) -> int:
        return self._series.nbytes + self._k.nbytes

    def sums(self, x: float) -> tuple[float, complex]:
        """g(x), and its change if the band is halved."""
        value, change = self._series @ phase_factors(-self._step * x, self._k)
        return float(value.real), complex(change)

    def tail(self, x: float, heavy: HeavyAtoms | None = None) -> tuple[float, float]:
        """g(x) with the `heavy` atoms unblurred, and a heuristic estimate of its error.

        That is the change from halving the band. It is taken as a complex modulus, because its real
        part vanishes for an atom on x.
        """
        value, change = self.sums(x)
        blur, change_of_blur = heavy.blur(x) if heavy else (0.0, 0j)
        return value - blur, _SAFETY * abs(change - change_of_blur)


class HeavyAtoms:
    """Atoms of the tilted sum that are too heavy to be left as the filter blurs them.

    The filter blurs each atom's jump over a few of its shortest waves, and leaves g alone further
    off. So only the atoms near x need mending, and their blur can be had from a series with the
    same filter and a short period. That series also holds copies of each atom a whole number of
    periods away. Those above x add a geometric sum, and those below add nothing.

    `wavelength` is the period of the full series over its number of frequencies. An atom within
    `tolerance` of x is on it.
    """

    def __init__(self, atoms: Atoms, wavelength: float, theta: float, tolerance: float) -> None:
        self._values, self._masses = atoms.values, np.exp(atoms.log_mass)
        self._period, self._theta = _BLUR_WAVES * wavelength, theta
        self._tolerance = tolerance

    def mass_on(self, x: float) -> float:
        ends = np.searchsorted(self._values, [x - self._tolerance, x + self._tolerance], "right")
        return float(self._masses[slice(*ends)].sum())

    def blur(self, x: float) -> tuple[float, complex]:
        """As `FilteredInversion.sums` for these atoms alone, less the atoms' exact share."""
        period, theta = self._period, self._theta
        near = slice(*np.searchsorted(self._values, [x - period / 2, x + period / 2]))
        distances, masses = self._values[near] - x, self._masses[near]
        if not len(masses):
            return 0.0, 0j
        angles, k = distances * (math.tau / period), np.arange(_BLUR_WAVES)
        spectrum = nonuniform_dft(angles, masses, k, _BLUR_ACCURACY)
        value, change = FilteredInversion(spectrum, period, theta).sums(0.0)
        first_above = np.where(distances > self._tolerance, distances, distances + period)
        exact = masses @ np.exp(-theta * first_above) / -math.expm1(-theta * period)
        return value - float(exact), change


class LatticeInversion:
    """The same for a sum whose values are multiples of `span` apart.

    Its φ is periodic, so the series is finite, an inverse discrete Fourier transform, and has no
    truncation error. A geometric sum over the lattice takes the place of 1/(θ + iω).
    """

    def __init__(self, spectrum: Complexes, span: float, theta: float) -> None:
        points = 2 * len(spectrum) - 1
        self.span = span
        self._k, self._step = np.flatnonzero(spectrum), math.tau / (points * span)
        at = spectrum[self._k] * (2 / points)
        at[self._k == 0] /= 2
        self._series = np.array([at, at / -np.expm1(-(theta + 1j * self._step * self._k) * span)])

    def tails(self, x: float) -> tuple[float, float]:
        """For a point of the lattice: its tilted mass, and the scaled tail that includes it."""
        sums = self._series @ phase_factors(-self._step * x, self._k)
        at, at_or_above = np.maximum(sums.real, 0.0)
        return float(at), float(at_or_above)
