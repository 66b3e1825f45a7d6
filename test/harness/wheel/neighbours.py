"""The package works beside other copies of LLVM, OpenMP and SLEEF, and leaves them alone.

With the argument `first` it is loaded before the frameworks, and otherwise after them.
"""

import ctypes
import sys

from harness.wheel.standalone import check_module

if sys.argv[1] == "first":
    check_module()
    # A global symbol would take the place of PyTorch's own.
    for name in ("Sleef_sin_u10", "GOMP_parallel", "dgemm_", "LLVMContextCreate"):
        assert not hasattr(ctypes.CDLL(None), name), name

import jax  # noqa: E402
import torch  # noqa: E402
from triton._C.libtriton import llvm  # noqa: E402

llvm.init_targets()
assert jax.jit(jax.grad(lambda x: x**3))(2.0) == 12
check_module()

# Here the back end is found by its entry point.
x = torch.linspace(0, 1, 100_000, requires_grad=True)
torch.compile(lambda x: x.sin().sum(), backend="tensorad", fullgraph=True)(x).backward()
torch.testing.assert_close(x.grad, x.detach().cos())
