"""Names for the types of numpy arrays. Importing them does not import numpy."""

lazy import numpy as np
lazy from numpy.typing import NDArray

type Floats = NDArray[np.float64]
type Bools = NDArray[np.bool_]
type Ints = NDArray[np.intp]
