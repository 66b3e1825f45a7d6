"""Fits the model of regression.mlir by gradient descent."""

from pathlib import Path

import numpy as np

import tensorad

PROGRAM = Path(__file__).parents[1] / "regression.mlir"
x, y = np.array([[1, 2], [3, -1], [0, 1], [-2, 0.5]]), np.array([1.0, 0.0, 1.0, -1.0])
w, b = np.zeros(2), 0.0

step = tensorad.compile(PROGRAM, derive="mode=value_and_grad wrt=0,1")
for _ in range(500):
    loss, dw, db = step(w, b, x, y)
    w, b = w - 0.1 * dw, b - 0.1 * db

forward, backward = tensorad.compile(PROGRAM, derive="mode=split wrt=0,1")
loss, *residuals = forward(w, b, x, y)
dw, db = backward(*residuals, 1.0)
print(f"loss {loss:.4f}, slope {np.hypot(np.linalg.norm(dw), db):.4f}")
