"""Checks the derivatives that the example compiler gets from its three rules."""

import subprocess
import sys

import numpy as np

compiler, program = sys.argv[1:]


def derive(modes, *arguments):
    flags = [
        f"--tad-derive=function=f{i} mode={mode} name=f{i + 1}" for i, mode in enumerate(modes)
    ]
    flags[0] = flags[0].replace("f0", "echo")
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

# The whole back end works in a host that has registered nothing else.
for level in (0, 2):
    flags = ["--tad-derive", "--lower-signal", f"--tad-to-llvm=opt-level={level}"]
    assert b"llvm.func @echo_grad" in subprocess.check_output([compiler, program, *flags])
