"""A field of a result that is computed when it is first read."""

from collections.abc import Callable
from functools import cached_property
from typing import Any

import numpy as np


def lazy_field[Value](compute: Callable[[Any], Value]) -> cached_property[Value]:
    """numpy's warnings are off meanwhile, since a probability of 0 has the logarithm −inf."""
    return cached_property(np.errstate(all="ignore")(compute))
