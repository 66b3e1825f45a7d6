"""NumPyro and BlackJAX draw the samples that they draw with JAX's gradient."""

import jax
import jax.numpy as jnp
import numpyro
import numpyro.distributions as dist
from numpyro import infer

import tensorad.jax.numpyro
from harness.jax_api.cases import assert_same, check, main, random, record_compiles

jax.config.update("jax_num_cpu_devices", 2)
jax.config.update("jax_enable_x64", True)
group, x = jnp.arange(60) % 5, random(60, 2)
counts = (random(60) ** 2 * 3).astype(int)


def model(group, x, y):
    scale = numpyro.sample("scale", dist.HalfNormal(1))
    slopes = numpyro.sample("slopes", dist.Normal().expand([2]).to_event(1))
    with numpyro.plate("groups", 5):
        effects = numpyro.sample("effects", dist.Normal(0, scale))
    rate = numpyro.deterministic("rate", jnp.exp(effects[group] + x @ slopes))
    numpyro.sample("y", dist.Poisson(rate), obs=y)


def bowl(position):
    return (position["a"] ** 2).sum() + jnp.cosh(position["b"] - position["a"][0])


def compare(make_kernel, *arguments, start=None, **options):
    def sample(module):
        options.update(num_warmup=8, num_samples=8, progress_bar=False)
        mcmc = infer.MCMC(make_kernel(module), **options)
        mcmc.run(jax.random.key(0), *arguments, init_params=start)
        return mcmc.get_samples()

    with record_compiles() as compiled:
        ours = sample(tensorad.jax.numpyro)
    assert compiled
    assert_same(ours, sample(infer), 1e-6)


@check
def nuts():
    compare(lambda module: module.NUTS(model), group, x, counts)


@check
def vectorized_chains():
    options = {"num_chains": 3, "chain_method": "vectorized", "jit_model_args": True}
    compare(lambda module: module.NUTS(model), group, x, counts, **options)


@check
def parallel_chains_of_a_potential():
    start = {"a": random(2, 2), "b": random(2)}
    compare(lambda module: module.HMC(potential_fn=bowl), start=start, num_chains=2)


@check
def in_blackjax():
    # Importing it starts XLA, after which the number of devices is fixed.
    import blackjax

    def sample(jit):
        nuts = blackjax.nuts(jit(lambda position: -bowl(position)), 0.3, jnp.ones(3))

        def step(state, key):
            state, _ = nuts.step(key, state)
            return state, state.position

        keys = jax.random.split(jax.random.key(0), 20)
        return jax.lax.scan(step, nuts.init({"a": random(2), "b": 0.5}), keys)[1]

    assert_same(sample(tensorad.jax.jit), sample(jax.jit))


main()
