"""Fits regression.mlir with SciPy, through the emitted library that the argument names."""

import ctypes
import sys

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import minimize

library = ctypes.CDLL(sys.argv[1])
array, size = np.ctypeslib.ndpointer(np.float64, flags="C"), ctypes.c_int64
library.regression_step.argtypes = [array, ctypes.c_double, array, size, array, size, *[array] * 3]
library.regression_step_error.restype = ctypes.c_char_p

x = np.random.default_rng(0).normal(size=(100, 2))
y = np.tanh(x @ [0.5, -0.3] + 0.1)


def loss_and_gradient(point: NDArray[np.float64]) -> tuple[float, NDArray[np.float64]]:
    w, b = point[:2], point[2]
    loss, gradient = np.empty(()), np.empty(3)
    if library.regression_step(w, b, x, len(x), y, len(y), loss, gradient[:2], gradient[2:]):
        raise RuntimeError(library.regression_step_error().decode())
    return float(loss), gradient


print(minimize(loss_and_gradient, np.zeros(3), jac=True).x.round(3))
