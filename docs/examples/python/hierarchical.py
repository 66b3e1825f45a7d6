"""Samples a hierarchical regression with NumPyro's NUTS, on TensorAD's gradient."""

import jax
import numpy as np
import numpyro
import numpyro.distributions as dist
from numpyro.infer import MCMC

from tensorad.jax.numpyro import NUTS  # In place of numpyro.infer.NUTS


def model(group: jax.Array, x: jax.Array, y: jax.Array) -> None:
    spread = numpyro.sample("spread", dist.HalfNormal(1))
    noise = numpyro.sample("noise", dist.HalfNormal(1))
    slopes = numpyro.sample("slopes", dist.Normal().expand([3]).to_event(1))
    with numpyro.plate("groups", 20):
        effects = numpyro.sample("effects", dist.Normal(0, spread))
    numpyro.sample("y", dist.Normal(effects[group] + x @ slopes, noise), obs=y)


random = np.random.default_rng(0)
group, x = random.integers(20, size=2000), random.normal(size=(2000, 3))
y = random.normal(size=20)[group] + x @ [1.0, -2.0, 0.5] + 0.3 * random.normal(size=2000)

mcmc = MCMC(NUTS(model), num_warmup=300, num_samples=500, progress_bar=False)
mcmc.run(jax.random.key(0), group, x, y)
samples = mcmc.get_samples()
print("slopes", samples["slopes"].mean(0).round(1), "noise", samples["noise"].mean().round(1))
