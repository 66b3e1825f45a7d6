"""`jit` under each of JAX's transformations."""

import jax
import jax.numpy as jnp
from jax import lax
from jax.sharding import PartitionSpec

import tensorad.jax
from harness.jax_api.cases import as_in_jax, assert_same, check, main, random, record_compiles

jax.config.update("jax_num_cpu_devices", 2)
jax.config.update("jax_enable_x64", True)
w, x, xs = random(3, 3), random(3), random(4, 3)


def layer(w, x):
    return jnp.tanh(w @ x) * x


def energy(w, x):
    return jnp.logaddexp(layer(w, x), x).sum()


def grow(x):
    return lax.while_loop(lambda x: x @ x < 50, lambda x: 1.5 * x + jnp.sin(x), x)


@as_in_jax
def values(api):
    def mixed(tree, key, *, mask):
        first, second = jax.random.split(key)
        noise = jax.random.normal(first, (3,))
        return {"y": jnp.where(mask, tree[0], noise), "n": tree[1] + 1}, second, ~mask, tree[0]

    arguments = (x, jnp.uint8(255)), jax.random.key(3)
    return [
        api.jit(mixed)(*arguments, mask=x > 0),
        jax.jit(api.jit(layer))(w, x),
        api.jit(lambda: (1.5, None, jnp.arange(3), jnp.zeros((0, 2))))(),
        api.jit(lambda x: None)(x),
    ]


@as_in_jax
def static_arguments(api):
    def repeat(x, times, name="sin"):
        for _ in range(times):
            x = getattr(jnp, name)(x)
        return x

    function = api.jit(repeat, static_argnums=1, static_argnames="name")
    by_name = api.jit(repeat, static_argnames=["times"])
    return function(x, 2), function(x, 3, name="cos"), by_name(x, 2)


@as_in_jax
def first_order(api):
    results = []
    for function in map(api.jit, (layer, energy)):
        y, pull_back = jax.vjp(function, w, x)
        results += [pull_back(y), pull_back(2 * y), jax.jvp(function, (w, x), (w.T, x**2))]
        results += [jax.jacfwd(function, 1)(w, x), jax.jacrev(function)(w, x)]
        results.append(jax.linearize(function, w, x)[1](w.T, x))
    return results


@as_in_jax
def unused_and_integer_results(api):
    function = api.jit(lambda w, x, i: (energy(w, x) * x[i], layer(w, x), x.argmax(), 2 * x))
    return [
        jax.value_and_grad(lambda w: (lambda y: (y[0], y[1:]))(function(w, x, 1)), has_aux=True)(w),
        jax.jit(jax.grad(lambda x: function(w, x, 2)[1].sum()))(x),
        jax.jit(lambda x: jax.jvp(lambda x: function(w, x, 0), [x], [x])[1][1])(x),
    ]


@as_in_jax
def higher_orders(api):
    scalar, vector = api.jit(energy), api.jit(layer)

    def outer(x):
        return jnp.sin(vector(w, x)).sum()

    def along(t):
        return outer(t * x) + scalar(w, t * x)

    return [
        jax.hessian(scalar, 1)(w, x),
        jax.hessian(outer)(x),
        jax.jacrev(jax.jacfwd(outer))(x),
        jax.grad(jax.grad(jax.grad(along)))(0.5),
    ]


@as_in_jax
def complex_numbers(api):
    z = x + 1j * x[::-1]
    function = api.jit(lambda z, x: (jnp.exp(z) * jnp.conj(z) * x, jnp.abs(z)))
    real = api.jit(lambda z: jnp.abs(z**2 + 1j).sum())
    y, pull_back = jax.vjp(function, z, x)
    return [
        pull_back(y),
        jax.jvp(function, (z, x), (z * z, x)),
        jax.grad(real)(z),
        jax.grad(lambda x: function(z, x)[0].imag.sum())(x),
        jax.grad(lambda z: jax.grad(lambda z: function(z, x)[0].real.sum())(z).imag.sum())(z),
    ]


@as_in_jax
def batches(api):
    scalar, vector = api.jit(energy), api.jit(layer)
    keys = jax.random.split(jax.random.key(0), 4)
    pair = api.jit(lambda w, x: (w @ x, w.sum()))
    return [
        jax.vmap(vector, (None, 1), 1)(w, xs.T),
        jax.vmap(jax.vmap(vector, (0, None)), (None, 0))(random(2, 3, 3), xs),
        jax.vmap(jax.value_and_grad(scalar), (None, 0))(w, xs),
        jax.vmap(jax.grad(lambda w, x: vector(w, x).prod()), (None, 0))(w, xs),
        jax.grad(lambda w: jax.vmap(scalar, (None, 0))(w, xs).prod())(w),
        jax.vmap(pair, (None, 0), (0, None))(w, xs),
        jax.vmap(vector, (None, 0))(w, xs[:0]),
        jax.vmap(api.jit(jax.random.uniform))(keys),
        jax.vmap(api.jit(grow))(xs),
    ]


@as_in_jax
def control_flow(api):
    scalar, vector = api.jit(energy), api.jit(layer)

    def scanned(w):
        return lax.scan(lambda h, x: (vector(w, h + x), scalar(w, h)), x, xs)[1].sum()

    def branched(w, sign):
        return lax.cond(sign > 0, scalar, lambda w, x: vector(w, x)[0], w, x)

    def looped(x):
        return lax.while_loop(lambda y: scalar(w, y) < 9, lambda y: abs(vector(w, y)) + 1.5 * y, x)

    def recomputed(w):
        return jax.checkpoint(lambda w: scalar(w, vector(w, x)))(w) ** 2

    return [
        jax.value_and_grad(scanned)(w),
        jax.vmap(jax.grad(branched), (None, 0))(w, jnp.array([1, -1])),
        jax.grad(branched)(w, -1),
        jax.jvp(looped, [abs(x)], [x]),
        jax.value_and_grad(recomputed)(w),
    ]


@as_in_jax
def closures(api):
    def outer(w, x):
        return api.jit(lambda y: layer(w, y) + xs[0])(x).sum()

    return jax.jit(jax.grad(outer, (0, 1)))(w, x), jax.vmap(outer, (0, None))(random(2, 3, 3), x)


@as_in_jax
def nested(api):
    inner = api.jit(layer)
    outer = api.jit(lambda w: jax.grad(lambda x: inner(w, inner(w, x)).sum())(x))
    return outer(w), jax.jacrev(outer)(w)


@as_in_jax
def transposes(api):
    product = api.jit(lambda x: w.T @ (w @ x) + x)
    return jax.linear_transpose(api.jit(jnp.cumsum), x)(x), jax.scipy.sparse.linalg.cg(product, x)


@as_in_jax
def a_rule_that_is_not_linear(api):
    clip = jax.custom_vjp(lambda x: x)
    clip.defvjp(lambda x: (x, None), lambda _, g: (jnp.clip(g, -1, 1),))
    function = api.jit(lambda x: jnp.sin(clip(x) @ xs.T).sum())
    return [jax.grad(lambda x: 9 * f(x))(x) for f in (function, jax.checkpoint(function))]  # noqa: B023


@as_in_jax
def devices(api):
    scalar = api.jit(energy)
    mesh = jax.make_mesh((2,), ("i",), (jax.sharding.AxisType.Auto,))

    split = PartitionSpec("i")

    @jax.shard_map(
        mesh=mesh, in_specs=(PartitionSpec(), PartitionSpec("i")), out_specs=PartitionSpec()
    )
    def total(w, xs):
        return lax.psum(jax.vmap(scalar, (None, 0))(w, xs).sum(), "i")

    return [
        jax.pmap(jax.value_and_grad(scalar), in_axes=(None, 0))(w, xs[:2]),
        jax.pmap(api.grad(energy), in_axes=(None, 0))(w, xs[:2]),
        jax.pmap(lambda x: api.grad(lambda w: energy(w, x))(w))(xs[:2]),
        jax.shard_map(
            lambda x: api.grad(energy)(w, x[0])[None], mesh=mesh, in_specs=split, out_specs=split
        )(xs),
        api.jit(jnp.cumsum)(jax.device_put(xs, jax.NamedSharding(mesh, split))),
        jax.value_and_grad(total)(w, xs),
    ]


@check
def tapes_of_unknown_length():
    """JAX has only forward mode for these."""

    def total(x):
        return grow(x).prod()

    assert_same(jax.jacrev(tensorad.jax.jit(grow))(x), jax.jacfwd(grow)(x))
    assert_same(jax.grad(tensorad.jax.jit(total))(x), jax.jacfwd(total)(x))
    assert_same(jax.hessian(tensorad.jax.jit(total))(x), jax.jacfwd(jax.jacfwd(total))(x))


@check
def only_what_is_perturbed_is_differentiated():
    refusing = jax.custom_jvp(lambda x: x)
    refusing.defjvp(lambda *_: 1 / 0)
    function = tensorad.jax.jit(lambda w, x: layer(w, refusing(x)))
    assert_same(jax.jacrev(function)(w, x), jax.jacrev(layer)(w, x))
    try:
        jax.jacrev(function, 1)(w, x)
    except tensorad.CompileError as error:
        assert "ZeroDivisionError" in str(error)
    else:
        raise AssertionError("the rule is needed")


def get_result_shapes(function, *arguments):
    """Of each call of compiled code."""
    with record_compiles() as compiled:
        jax.jit(function)(*arguments)
    return [[y.shape for y in f.results] for _, f in compiled]


@check
def residuals():
    data, large = random(500, 3), random(40, 30)
    likelihood = tensorad.jax.jit(lambda x: jnp.cos(data @ x).sum())
    assert get_result_shapes(jax.value_and_grad(likelihood), x) == [[(), (3,)]]
    # Neither the gradient of a large matrix nor the matrix itself passes between the calls.
    head = tensorad.jax.jit(lambda w, x: jnp.cos(w @ x).sum())
    shapes = get_result_shapes(jax.value_and_grad(head, (0, 1)), large, random(30))
    assert shapes == [[(), (40,)], [(40, 30), (30,)]], shapes


@check
def data_are_arguments():
    data = abs(random(5000))

    def likelihood(rate):
        return (data * jnp.log(rate) - jax.scipy.special.gammaln(data + 1)).sum()

    def scanned(rate):
        return lax.scan(lambda r, _: (r, jax.jit(likelihood)(r)), rate, length=2)[1].sum()

    for function in likelihood, jax.jit(likelihood), scanned:
        with record_compiles() as compiled:
            assert_same(
                tensorad.jax.value_and_grad(function)(2.0), jax.value_and_grad(function)(2.0)
            )
        ((text, _),) = compiled
        assert 'dense<"0x' not in text, function
        assert function is scanned or "gamma" not in text


main()
