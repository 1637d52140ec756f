"""Casts for the arguments of kernels. numba would compile a kernel again for each constant passed to it."""

from typing import Any

import numpy as np

int64: Any = np.int64
boolean: Any = np.bool_
