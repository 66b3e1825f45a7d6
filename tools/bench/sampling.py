"""NumPyro's NUTS on a hierarchical regression, with JAX's gradient and with TensorAD's.

As a script, it times one of them: sampling.py RUNNER LIKELIHOOD RESULTS
"""

import sys
import time
from typing import Any

import numpy as np
from case import OUTPUT, Script
from report import Table, format_time

OBSERVATIONS, GROUPS, SLOPES = 100_000, 100, np.array([0.5, -1.0, 0.3, 0.0])
WARMUP, DRAWS, ROUNDS = 100, 50, 3
LIKELIHOODS = "normal", "logistic", "Poisson"


def make_data(likelihood: str) -> tuple[Any, Any, Any]:
    random = np.random.default_rng(0)
    group = random.integers(GROUPS, size=OBSERVATIONS)
    x = random.normal(size=(OBSERVATIONS, len(SLOPES)))
    mean = random.normal(0.2, 0.7, GROUPS)[group] + x @ SLOPES
    if likelihood == "normal":
        return group, x, random.normal(mean)
    if likelihood == "logistic":
        return group, x, random.binomial(1, 1 / (1 + np.exp(-mean)))
    return group, x, random.poisson(np.exp(mean))


def model(likelihood: str, group: Any, x: Any, y: Any) -> None:
    import jax.numpy as jnp
    import numpyro
    import numpyro.distributions as dist

    center = numpyro.sample("center", dist.Normal(0, 1))
    spread = numpyro.sample("spread", dist.HalfNormal(1))
    slopes = numpyro.sample("slopes", dist.Normal(0, 1).expand(SLOPES.shape).to_event(1))
    with numpyro.plate("groups", GROUPS):
        effects = numpyro.sample("effects", dist.Normal(center, spread))
    mean = effects[group] + x @ slopes
    if likelihood == "normal":
        distribution = dist.Normal(mean, numpyro.sample("noise", dist.HalfNormal(1)))
    elif likelihood == "logistic":
        distribution = dist.Bernoulli(logits=mean)
    else:
        distribution = dist.Poisson(jnp.exp(mean))
    with numpyro.plate("observations", OBSERVATIONS):
        numpyro.sample("y", distribution, obs=y)


def serve(runner: str, likelihood: str, results: str) -> None:
    """For each line of input, runs a whole chain and prints the time of a leapfrog step.

    This is the loop of `MCMC.run`, which would compile it again each time.
    """
    import jax
    from numpyro import infer

    import tensorad.jax.numpyro

    kernel = (tensorad.jax.numpyro if runner == "tensorad" else infer).NUTS(model)
    arguments = likelihood, *map(jax.numpy.asarray, make_data(likelihood))

    def draw(state: Any, _: None) -> tuple[Any, Any]:
        state = kernel.sample(state, arguments, {})
        return state, (state.num_steps, state.z["slopes"])

    start = time.perf_counter()
    first = kernel.init(jax.random.key(0), WARMUP, None, arguments, {})
    chain = jax.jit(lambda state: jax.lax.scan(draw, state, length=WARMUP + DRAWS)[1])
    compiled = chain.lower(first).compile()
    print(time.perf_counter() - start, flush=True)
    for _ in sys.stdin:
        start = time.perf_counter()
        steps, slopes = jax.device_get(compiled(first))
        seconds = time.perf_counter() - start
        np.save(results, slopes[WARMUP:])
        print(seconds / steps.sum(), flush=True)


def race(likelihood: str, cores: int) -> list[str]:
    paths = {name: OUTPUT / f"nuts-{name}.npy" for name in ("tensorad", "jax")}
    scripts = [Script("sampling.py", [name, likelihood, x], cores) for name, x in paths.items()]
    ours, theirs = np.min([[script() for script in scripts] for _ in range(ROUNDS)], axis=0)
    for script in scripts:
        script.close()
    # Rounding soon parts the two chains, so only their means can agree.
    our_draws, their_draws = map(np.load, paths.values())
    if not np.all(abs(our_draws.mean(0) - their_draws.mean(0)) < their_draws.std(0)):
        raise SystemExit(f"{likelihood}: the two chains have different means")
    setups = (format_time(script.first) for script in scripts)
    return [format_time(ours), format_time(theirs), f"{theirs / ours:.2f}×", *setups]


def measure_sampling(core_counts: list[int]) -> None:
    columns = ["TensorAD", "JAX", "Speed-up", "Our start", "JAX's start"]
    table = Table("A leapfrog step of NumPyro's NUTS", "Likelihood", "Cores", *columns)
    for likelihood in LIKELIHOODS:
        for cores in core_counts:
            table.add(likelihood, cores, *race(likelihood, cores))


if __name__ == "__main__":
    serve(*sys.argv[1:])
