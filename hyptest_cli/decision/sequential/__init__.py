"""Sequential tests, which sum log likelihood ratios until the sum reaches a bound.

`plan` holds what a spec asks for, and the stopping rule that results. `design` finds that rule and
its performance.
"""
