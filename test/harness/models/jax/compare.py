"""Compares the values and gradients of exports with JAX's, many functions in one program."""

import jax
import jax.numpy as jnp
import numpy as np

import tensorad
from harness.cases import is_selected
from tensorad.export import export

QUICKLY = {"xla_backend_optimization_level": 0, "xla_cpu_use_fusion_emitters": False}


def draw(random, argument):
    """An argument is an array, or a shape that may end in a type."""
    if not isinstance(argument, tuple):
        return argument
    dtype = argument[-1] if argument and not isinstance(argument[-1], int) else float
    shape = [size for size in argument if isinstance(size, int)]
    x = random.normal(size=shape)
    if np.dtype(dtype).kind == "c":
        x = x + 1j * random.normal(size=shape)
    return np.asarray(x, jax.dtypes.canonicalize_dtype(dtype))


def is_inexact(x):
    return jnp.issubdtype(x.dtype, jnp.inexact)


def to_data(x):
    return jax.random.key_data(x) if jnp.issubdtype(x.dtype, jax.dtypes.prng_key) else x


def make_loss(functions):
    """The loss, and each function's results."""

    def loss(point):
        results = [function(*x) for function, x in zip(functions, point, strict=True)]
        total = 0.0
        for y in filter(is_inexact, jax.tree.leaves(results)):
            weights = np.exp(1j * np.arange(y.size)).reshape(y.shape)
            total += ((y * weights).real if jnp.iscomplexobj(y) else y * weights.real).sum()
        return total, results

    return loss


def export_function(loss, point):
    return export(loss, [point]).text


def check_together(cases, tolerance, *, export_text=export_function, mode="reverse"):
    """Each case is a function and its arguments. `mode` is that in which JAX differentiates."""
    random = np.random.default_rng(0)
    point = [[draw(random, x) for x in case[1:]] for case in cases.values()]
    loss = make_loss([case[0] for case in cases.values()])
    leaves, structure = jax.tree.flatten(point)
    wrt = [i for i, x in enumerate(leaves) if is_inexact(x)]

    def of_floats(floats):
        given = dict(enumerate(leaves)) | dict(zip(wrt, floats, strict=True))
        return loss(structure.unflatten(given.values()))

    differentiate = (jax.grad if mode == "reverse" else jax.jacfwd)(of_floats, has_aux=True)
    gradients, results = jax.jit(differentiate, compiler_options=QUICKLY)([leaves[i] for i in wrt])
    want = [*jax.tree.leaves(results), *map(np.conj, gradients)]
    owners = [name for name, x in zip(cases, point, strict=True) for _ in jax.tree.leaves(x)]
    labels = [f"{name}" for name, y in zip(cases, results, strict=True) for _ in jax.tree.leaves(y)]
    labels += [f"the gradient of {owners[i]}" for i in wrt]

    derive = f"mode=value_and_grad wrt={','.join(map(str, wrt))}"
    compiled = tensorad.compile(export_text(loss, point), derive=derive, threads=1)
    _, *got = compiled(*(np.asarray(to_data(x)) for x in leaves))
    faults = []
    for label, x, y in zip(labels, got, map(np.asarray, map(to_data, want)), strict=True):
        assert (x.shape, x.dtype) == (y.shape, y.dtype), (label, x, y)
        if is_inexact(x):
            share = max(tolerance, 4 * float(jnp.finfo(x.dtype).eps))
            x, y = x.astype(complex), y.astype(complex)
            agree = np.allclose(x, y, 0, share * abs(y).max(initial=1))
        else:
            agree = np.array_equal(x, y)
        faults += [f"{label} is\n{x}\nand not\n{y}"] * (not agree)
    assert not faults, "\n".join(faults)


def check_in_groups(cases, tolerance, size=12, **options):
    names = list(filter(is_selected, cases))
    for start in range(0, len(names), size):
        group = names[start : start + size]
        print(*group, flush=True)
        check_together({name: cases[name] for name in group}, tolerance, **options)
