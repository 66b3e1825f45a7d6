"""Linear algebra, FFTs, special functions and order, as the numerical ops of `tad`."""

# Importing these registers their lowerings.
from . import (  # noqa: F401
    complex_numbers,
    cumulative,
    factorizations,
    fft,
    order,
    solves,
    special,
    spectra,
    unique,
)
