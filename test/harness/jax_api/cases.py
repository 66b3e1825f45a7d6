"""Runs the same code with `jax` and with `tensorad.jax`."""

from contextlib import contextmanager
from unittest.mock import patch

import jax
import numpy as np

import tensorad.jax
from harness.cases import run_all
from tensorad import _compiler, _core

CASES = {}


def check(function):
    """A case with asserts of its own."""
    CASES[function.__name__] = function


def as_in_jax(function):
    """A case that takes the module, and must give the same tree with both."""
    CASES[function.__name__] = lambda: assert_same(function(tensorad.jax), function(jax))


def assert_same(ours, theirs, tolerance=None):
    assert jax.tree.structure(ours) == jax.tree.structure(theirs), (ours, theirs)
    for got, want in zip(*map(jax.tree.leaves, (ours, theirs)), strict=True):
        assert (got.shape, got.dtype) == (want.shape, want.dtype), (got, want)
        if want.dtype == jax.dtypes.float0:
            continue
        assert isinstance(got, jax.Array), type(got)
        if jax.dtypes.issubdtype(want.dtype, jax.dtypes.prng_key):
            got, want = map(jax.random.key_data, (got, want))
        if jax.dtypes.issubdtype(want.dtype, np.inexact):
            error = tolerance or float(jax.numpy.finfo(want.dtype).eps) ** 0.7
            got, want = (np.asarray(x).astype(complex) for x in (got, want))
            np.testing.assert_allclose(got, want, error, error * np.abs(want).max(initial=0))
        else:
            np.testing.assert_array_equal(got, want)


def get_error(function, *args):
    try:
        jax.block_until_ready(function(*args))
    except Exception as error:
        return error
    raise AssertionError("there is no error")


@contextmanager
def record_compiles():
    """Gives a list, to which each text and `Function` is added."""
    compiled, original = [], _compiler.generate

    def generate(text, *options):
        images = original(text, *options)
        compiled.append((text, _core.load(images[0], [])))
        return images

    with patch.object(_compiler, "generate", generate):
        yield compiled


def random(*shape, dtype=None):
    generator = np.random.default_rng(shape)
    return jax.numpy.asarray(generator.normal(size=shape), dtype)


def main():
    run_all(CASES, lambda name: CASES[name]())
