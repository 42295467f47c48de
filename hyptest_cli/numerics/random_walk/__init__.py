"""A random walk between two absorbing bounds: where it leaves, and after how many steps.

The walk starts at 0, and its steps are independent copies of X. As a function of the start x, the
probability of leaving by the top solves the integral equation u(x) = E u(x + X) between the bounds,
with u = 1 above them and 0 below. The other exit and the mean duration solve the same equation with
other constant terms (Page 1954). `solve.py` chooses among three ways to make it finite:

- `counts.py`: X is linear in a count, so that the walk is a Markov chain already.
- `normal.py`: X is normal, and quadrature converges exponentially.
- `grid.py`: any other X, rounded to a grid.

Each exit is a sum of its own paths' probabilities, never 1 less the other, so a rare one keeps its
digits.
"""
