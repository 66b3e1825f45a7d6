"""NumPyro's `HMC` and `NUTS`, with a potential energy and a gradient that TensorAD compiles."""

from collections.abc import Callable
from typing import Any

from numpyro import infer
from numpyro.infer.hmc import hmc

from ._api import jit

__all__ = ["HMC", "NUTS"]


class CompiledPotential(infer.HMC):  # type: ignore[misc]
    _init_fn: Any

    def _init_state(self, *args: Any) -> Any:
        is_built = self._init_fn is not None
        parameters = super()._init_state(*args)
        if is_built:
            return parameters
        options = {"kinetic_fn": self._kinetic_fn, "algo": self._algo}
        if self._model is None:
            options["potential_fn"] = jit(self._potential_fn)
        else:
            generate = self._potential_fn_gen

            def generate_compiled(*args: Any, **kwargs: Any) -> Callable[[Any], Any]:
                return jit(generate(*args, **kwargs))

            options["potential_fn_gen"] = generate_compiled
        self._init_fn, self._sample_fn = hmc(**options)
        return parameters


class HMC(CompiledPotential):
    """Takes the arguments of `numpyro.infer.HMC`."""


class NUTS(CompiledPotential, infer.NUTS):  # type: ignore[misc]
    """Takes the arguments of `numpyro.infer.NUTS`."""
