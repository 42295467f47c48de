"""Sequential tests, which sum log likelihood ratios until the sum reaches a bound.

`plan` holds what a spec asks for, and the stopping rule that results. `design` finds that rule and
its performance, which `solution` reports. `running_sum` applies a rule to a stream: to data, once
in `sprt` or without end, and to the random `runs` that a `simulation` counts.
"""
