"""Checks the derivatives that the example compiler gets from its rules."""

import subprocess
import sys
from functools import partial

import numpy as np

compiler, folder = sys.argv[1:]


def derive(modes, *arguments, name="echo"):
    flags = [
        f"--tad-derive=function=f{i} mode={mode} name=f{i + 1}" for i, mode in enumerate(modes)
    ]
    flags[0] = flags[0].replace("f0", name)
    program = f"{folder}/{name}.mlir"
    lowered = subprocess.check_output([compiler, program, *flags, "--lower-signal"])
    np.savez("in.npz", *arguments)
    run = ["tensor-run", "-", f"--function=f{len(modes)}", "--input=@in.npz", "--output=@out.npz"]
    subprocess.run(run, input=lowered, check=True)
    return list(np.load("out.npz").values())[-1]


def sigmoid(x):
    return 1 / (1 + np.exp(-x))


def gradient(x):
    return sigmoid(x) * (delay @ x) + delay.T @ np.logaddexp(x, 0)


delay = np.eye(4, k=-1)
xs = np.random.default_rng(0).normal(size=(3, 4))
x, v = xs[:2]
mixed = np.diag(sigmoid(x)) @ delay
hessian = np.diag(sigmoid(x) * sigmoid(-x) * (delay @ x)) + mixed + mixed.T

close = np.testing.assert_allclose
close(derive(["jvp"], x, v), gradient(x) @ v)
close(derive(["grad"], x), gradient(x))
close(derive(["grad", "vjp"], x, v), hessian @ v)
close(derive(["hessian"], x), hessian)
close(derive(["grad", "vmap"], xs), [gradient(row) for row in xs])


def limiter(x):
    """Takes complex samples too, whose imaginary parts then carry a derivative."""
    state = np.zeros(2)
    for frame in x:
        state = state / 2 + frame
        if (state @ state).real > 1:
            state = state / (state @ state)
    return state @ state


def limiter_gradient(x):
    steps = 1e-30j * np.eye(x.size).reshape(-1, *x.shape)
    return np.reshape([limiter(x + step).imag * 1e30 for step in steps], x.shape)


# The host's own type, through a loop that takes each side of a branch.
x = np.array([[0.3, -0.2], [1.5, 0.7], [-0.1, 0.2], [0.4, -2.0], [0.1, 0.3]])
v = np.random.default_rng(1).normal(size=x.shape)
curvature = (limiter_gradient(x + 1e-6 * v) - limiter_gradient(x - 1e-6 * v)) / 2e-6
stereo = partial(derive, name="limiter")
close(stereo(["jvp"], x, v), np.sum(limiter_gradient(x) * v))
close(stereo(["grad"], x), limiter_gradient(x))
close(stereo(["grad", "jvp"], x, v), curvature, rtol=1e-6)
close(stereo(["grad", "vjp"], x, v), curvature, rtol=1e-6)
close(np.tensordot(stereo(["hessian"], x), v), curvature, rtol=1e-6)
close(stereo(["grad", "vmap"], [x, v]), [limiter_gradient(x), limiter_gradient(v)])

# The whole back end works in a host that has registered nothing else.
for level in (0, 2):
    flags = ["--tad-derive", "--lower-signal", f"--tad-to-llvm=opt-level={level}"]
    for name in ("echo", "limiter"):
        lowered = subprocess.check_output([compiler, f"{folder}/{name}.mlir", *flags], text=True)
        assert f"llvm.func @{name}_grad" in lowered
