"""One threshold on a statistic that the user chose: large values decide for the alternative.

The statistic's distribution in each state is built up its expression, by `reduction.py`, which
asks `tree.py` about its form. Each step is a `Variable` (`variable.py`): a function of one
(`function.py`, with `pieces.py`), a sum (`sums.py`, with `listed.py` and `convolved.py`), an order
statistic (`order.py`), or an integral over one (`integrals.py`).

Such a rule is not a likelihood-ratio test, and its ROC need not be concave. So the criteria do not
go through weights here. `thresholds.py` searches the line itself, and `solution.py` reports on it.
"""
