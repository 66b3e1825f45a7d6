"""`grad` and `value_and_grad`."""

from collections import namedtuple
from functools import partial
from types import SimpleNamespace

import jax
import jax.numpy as jnp
import numpy as np
from jax import lax

import tensorad.jax
from harness.jax_api.cases import (
    as_in_jax,
    assert_same,
    check,
    get_error,
    main,
    random,
    record_compiles,
)

Layer = namedtuple("Layer", "w b")


def loss(w, x, scale=1.0):
    return scale * jnp.tanh(x @ w).sum()


def wave(x):
    return jnp.sin(x) * x**2


@as_in_jax
def trees_and_aux(api):
    def model(parameters, x, *, shift):
        (w, b), extra = parameters["layer"], parameters["extra"]
        y = jnp.tanh(x @ w + b) + shift
        return (y**2).sum() * extra[0], {"y": y, "best": y.argmax(), "none": None}

    parameters = {"layer": Layer(random(3, 2), random(2)), "extra": [2.0, None, random(0)]}
    arguments = parameters, np.asarray(random(4, 3))
    return [
        api.value_and_grad(model, has_aux=True)(*arguments, shift=0.5),
        api.grad(model, 1, True)(*arguments, shift=random(2)),
    ]


@as_in_jax
def argnums(api):
    choices = -1, (2, 0), [1], (-3, 1)
    return [api.grad(loss, choice)(random(3), random(4, 3), 2.0) for choice in choices]


@as_in_jax
def precisions(api):
    results = [api.grad(wave)(x) for x in (1.5, np.float64(1.5), jnp.bfloat16(1.5))]
    mixed = api.value_and_grad(lambda a, b: a * b, (0, 1))
    results.append(mixed(jnp.float16(2), 3.0))
    with jax.enable_x64():
        results += [jax.device_get(mixed(2.0, x)) for x in (3.0, np.float32(3))]
    return [jnp.asarray(x.itemsize * x, float) for x in jax.tree.leaves(results)]


@check
def weak_types():
    for x in 1.5, jnp.float32(1.5):
        ours, theirs = (api.value_and_grad(wave)(x) for api in (tensorad.jax, jax))
        assert [y.weak_type for y in ours] == [y.weak_type for y in theirs], (ours, theirs)


@as_in_jax
def complex_numbers(api):
    z = random(3) + 1j * random(3)[::-1]
    return [
        api.grad(lambda z, r: (jnp.abs(z * z + 1j * r) * z.imag).sum(), (0, 1))(z, random(3)),
        api.value_and_grad(lambda z: (jnp.exp(z) * z).sum(), holomorphic=True)(z),
        api.grad(jnp.conj, holomorphic=True)(1 + 2j),
    ]


@as_in_jax
def integers_and_keys(api):
    def pick(x, i, key):
        return x[i] ** 2 * jax.random.normal(key), jax.random.split(key)

    arguments = random(3), 2, jax.random.key(1)
    return [
        api.grad(pick, (0, 1), has_aux=True, allow_int=True)(*arguments),
        api.value_and_grad(lambda i: 2.0 * i, allow_int=True)(jnp.int32(3)),
        api.grad(lambda x: 1.0)(random(2)),
    ]


@as_in_jax
def arguments_that_are_no_arrays(api):
    def model(x, activation, layers, mode, rate=0.0, is_training=False):
        for _ in range(layers):
            x = activation(x) * (2 if mode == "wide" else 1)
        return x * rate if is_training is True and rate > 0 else x

    gradient = api.grad(model)
    return [
        gradient(0.3, jnp.sin, 2, "wide"),
        gradient(0.3, jnp.sin, 3, "narrow", rate=0.5, is_training=True),
    ]


@as_in_jax
def objects_that_change(api):
    class Settings:
        def get_scale(self):
            return self.scales[0]

    settings, namespace = Settings(), SimpleNamespace(tags={"a"}, names=np.array(["b"]))
    settings.scales, settings.cycle = [2.0], settings
    gradient = api.grad(lambda x, a, b: x * a() * len(b.tags) * len(b.names))
    getters = settings.get_scale, partial(Settings.get_scale, settings)
    results = [gradient(1.0, get, namespace) for get in getters]
    settings.scales[0] = 3.0
    results += [gradient(1.0, get, namespace) for get in getters]
    namespace.tags.add("c")
    return [*results, gradient(1.0, settings.get_scale, namespace)]


@as_in_jax
def numbers_whose_values_are_needed(api):
    return [
        api.grad(lambda x, n: x[:n].sum())(random(3), np.int64(2)),
        api.grad(lambda x, seed: x * (seed % 7))(1.0, 2**40),
        api.grad(lambda x, sign: x * float(np.copysign(2, sign)))(1.0, np.float32(-0.0)),
    ]


@check
def equal_objects_and_other_floats_compile_nothing():
    gradient = tensorad.jax.grad(lambda x, n, rate, c: sum([x * rate * c.k] * n))
    with record_compiles() as compiled:
        for rate in 1.0, 2.0, 3.0:
            assert gradient(1.0, 2, rate, SimpleNamespace(k=5)) == 10 * rate
    assert len(compiled) == 1


@check
def aux_that_is_no_array():
    aux = {"name": "a", "count": 3, "activation": jnp.sin}
    gradient, (y, found) = tensorad.jax.grad(lambda x: (x * x, (x + 1, aux)), has_aux=True)(3.0)
    assert (gradient, y, found) == (6, 4, aux) and type(found["count"]) is int
    hidden = tensorad.jax.grad(lambda x: (x, SimpleNamespace(y=x)), has_aux=True)
    assert "pytree" in str(get_error(hidden, 1.0))


@check
def errors_name_the_argument():
    def model(data, weights):
        return weights["w"] * (1 if data[1] > 0 else 2)

    gradient, x = tensorad.jax.grad(model, 1), jnp.ones(())
    error = str(get_error(gradient, (x, x), {"w": x}))
    assert "function model at" in error and "argument data[1]" in error, error
    assert "weights['f'] is a str" in str(get_error(gradient, (x, 1), {"f": "a", "w": x}))
    assert "data[0] is a Ref" in str(get_error(gradient, (jax.new_ref(x), 1), {"w": x}))
    state = jax.new_ref(x)
    assert "closes over a Ref" in str(get_error(tensorad.jax.jit(lambda y: y * state[...]), x))


@check
def jit_with_options_is_a_decorator():
    @tensorad.jax.jit(static_argnums=1)
    def head(x, count):
        return x[:count]

    assert_same(head(random(3), 2), random(3)[:2])


@check
def errors():
    x = random(3)
    for function, options, arguments in [
        (jnp.sin, {}, [x]),
        (lambda x: (x.sum(), x), {}, [x]),
        (jnp.argmax, {}, [x]),
        (jnp.sin, {}, [1]),
        (jnp.sin, {}, [1j]),
        (jnp.sin, {"holomorphic": True}, [1.0]),
        (jnp.sum, {"has_aux": True}, [x]),
        (jnp.dot, {"argnums": 2}, [x, x]),
        (jnp.dot, {"argnums": -3}, [x, x]),
    ]:
        ours, theirs = (
            get_error(api.grad(function, **options), *arguments) for api in (tensorad.jax, jax)
        )
        assert type(ours) is type(theirs), (ours, theirs)
        assert str(ours).split()[:6] == str(theirs).split()[:6], (ours, theirs)


@check
def refusals():
    assert "twice" in str(get_error(tensorad.jax.grad(jnp.multiply, (0, -2)), 1.0, 2.0))
    gradient = tensorad.jax.grad(lambda x: lax.psum(x, "i"))
    for transform in jax.vmap, jax.pmap:
        error = get_error(transform(gradient, axis_name="i"), jnp.ones(1))
        assert "collective" in str(error), repr(error)


@check
def one_compile_for_each_signature():
    gradient = tensorad.jax.grad(loss)
    with record_compiles() as compiled:
        for scale in 1.0, 2.0, 3.0:
            for x in random(4, 3), np.asarray(random(4, 3)), random(5, 3):
                assert_same(gradient(random(3), x, scale), jax.grad(loss)(random(3), x, scale))
    assert len(compiled) == 2


@as_in_jax
def on_tracers(api):
    def descend(w, x):
        return w - 0.1 * api.grad(lambda w: loss(w, x))(w), None

    w, xs = random(3), random(5, 4, 3)
    return [
        jax.jit(lambda w, xs: lax.scan(descend, w, xs)[0])(w, xs),
        jax.vmap(api.value_and_grad(loss), (None, 0))(w, xs),
        jax.grad(lambda x: descend(w, x)[0].sum())(xs[0]),
        jax.jacfwd(api.grad(loss))(w, xs[0]),
    ]


@as_in_jax
def nested(api):
    def confusing(x):
        return x * api.grad(lambda y: x + y)(1.0)

    def through_aux(x):
        return api.grad(lambda y: (wave(y), y**3), has_aux=True)(x)[1]

    return [
        api.grad(api.grad(api.grad(wave)))(0.7),
        api.grad(confusing)(1.0),
        api.grad(through_aux)(2.0),
        api.grad(lambda x: jax.vmap(api.grad(wave))(x).prod())(random(3)),
    ]


@check
def beyond_jax():
    def grow(x):
        return lax.while_loop(lambda v: v < 50, lambda v: v * x, x)

    assert tensorad.jax.grad(grow)(3.0) == 108
    assert tensorad.jax.grad(lambda x: jnp.where(x > 0, jnp.sqrt(x), 0))(-1.0) == 0
    assert tensorad.jax.grad(lambda x, i: x[i].sum())(random(2), np.array([1, 5]))[1] == 2


main()
