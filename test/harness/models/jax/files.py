"""Files of StableHLO: as JAX writes them, in each form, and with ops that it does not write."""

import io
from functools import partial
from pathlib import Path

import jax
import jax.numpy as jnp
import numpy as np

import tensorad
from harness.cases import check_all, raises
from harness.models.jax.compare import check_together
from harness.models.jax.numerical import PLAIN
from tensorad.export import ExportError
from tensorad.jax._export import export_stablehlo

FILE = Path("model.stablehlo")


def as_text(function, *point):
    return jax.jit(function, keep_unused=True).lower(*point).as_text().encode()


def as_bytecode(function, *point):
    stream = io.BytesIO()
    jax.jit(function).lower(*point).compiler_ir().operation.write_bytecode(stream)
    return stream.getvalue()


def as_artifact(function, *point, platform="cpu"):
    exporter = jax.export.export(jax.jit(function), platforms=[platform])
    return exporter(*point).mlir_module_serialized


def convert(data):
    FILE.write_bytes(data)
    return export_stablehlo(FILE).text


def through(write):
    return {"export_text": lambda *arguments: convert(write(*arguments))}


def pick(*names):
    return {name: PLAIN[name] for name in names}


def control(x):
    y = jax.lax.cond(x[0] > 0, jnp.arcsinh, jax.scipy.special.erf, x)
    return jax.lax.fori_loop(0, 3, lambda i, y: y.at[i].add(y[0] ** 2), y), jax.lax.top_k(y, 2)


UNUSUAL = """
func.func @unusual(%x: tensor<4xf32>, %at: tensor<1x3xi32>, %flag: tensor<i1>)
    -> (tensor<4xf32>, tensor<4xf32>, tensor<4xf32>, tensor<4xf32>) {
  %two = stablehlo.constant dense<2.0> : tensor<f32>
  %by_size = "stablehlo.sort"(%x) ({
  ^bb0(%a: tensor<f32>, %b: tensor<f32>):
    %p = stablehlo.abs %a : tensor<f32>
    %q = stablehlo.abs %b : tensor<f32>
    %less = stablehlo.compare LT, %p, %q : (tensor<f32>, tensor<f32>) -> tensor<i1>
    stablehlo.return %less : tensor<i1>
  }) {dimension = 0, is_stable = true} : (tensor<4xf32>) -> tensor<4xf32>
  %falling = "stablehlo.sort"(%x) ({
  ^bb0(%a: tensor<f32>, %b: tensor<f32>):
    %more = stablehlo.compare GT, %a, %b, TOTALORDER : (tensor<f32>, tensor<f32>) -> tensor<i1>
    stablehlo.return %more : tensor<i1>
  }) : (tensor<4xf32>) -> tensor<4xf32>
  %first = stablehlo.slice %x [0:3] : (tensor<4xf32>) -> tensor<3xf32>
  %scattered = "stablehlo.scatter"(%x, %at, %first) ({
  ^bb0(%old: tensor<f32>, %new: tensor<f32>):
    %double = stablehlo.multiply %new, %two : tensor<f32>
    %sum = stablehlo.add %old, %double : tensor<f32>
    stablehlo.return %sum : tensor<f32>
  }) {scatter_dimension_numbers = #stablehlo.scatter<inserted_window_dims = [0],
      scatter_dims_to_operand_dims = [0], index_vector_dim = 0>}
      : (tensor<4xf32>, tensor<1x3xi32>, tensor<3xf32>) -> tensor<4xf32>
  %chosen = "stablehlo.if"(%flag) ({
    %y = stablehlo.composite "own.square" %x {decomposition = @square}
        : (tensor<4xf32>) -> tensor<4xf32>
    stablehlo.return %y : tensor<4xf32>
  }, {
    stablehlo.return %x : tensor<4xf32>
  }) : (tensor<i1>) -> tensor<4xf32>
  return %by_size, %falling, %scattered, %chosen
      : tensor<4xf32>, tensor<4xf32>, tensor<4xf32>, tensor<4xf32>
}
func.func private @square(%x: tensor<4xf32>) -> tensor<4xf32> {
  %y = stablehlo.multiply %x, %x : tensor<4xf32>
  return %y : tensor<4xf32>
}
"""


def check_unusual_ops():
    x, at = np.float32([3, -1, -4, 1]), np.int32([[3, 7, 3]])
    got = tensorad.compile(convert(UNUSUAL.encode()))(x, at, True)
    np.testing.assert_equal(got, [[-1, 1, 3, -4], [3, 1, -1, -4], [3, -1, -4, -1], [9, 1, 16, 1]])


def check_mistakes():
    with raises(ExportError, "cannot read absent"):
        export_stablehlo(Path("absent"))
    artifact = as_artifact(jnp.sin, 1.0)
    for data in (b"import jax", b"\0\1\2", artifact[: len(artifact) // 2]):
        with raises(ExportError, "is not StableHLO"):
            convert(data)
    with raises(ExportError, "@main"):
        convert(b"")
    schur = as_text(jax.scipy.linalg.schur, np.eye(2))
    line = 1 + next(i for i, x in enumerate(schur.splitlines()) if b"custom_call" in x)
    with raises(ExportError, f"{FILE}:{line}: ", "lapack_dgees_ffi"):
        convert(schur)


CASES = {
    # The JAX route shares the lowerings, so these are the functions that JAX writes otherwise here.
    "text": (
        partial(check_together, **through(as_text)),
        pick("keys", "lu", "solve", "slogdet", "lstsq", "sort", "cumulative", "scatter_few"),
        1e-9,
    ),
    "bytecode": (partial(check_together, **through(as_bytecode)), pick("rfft"), 1e-9),
    "artifact": (
        partial(check_together, **through(as_artifact)),
        pick("special", "eigh") | {"control": (control, (3,))},
        1e-9,
    ),
    # It has StableHLO's own factorization and solve, in place of LAPACK's.
    "for_a_tpu": (
        partial(check_together, **through(partial(as_artifact, platform="tpu"))),
        pick("cholesky", "triangular"),
        1e-9,
    ),
    "unusual_ops": (check_unusual_ops,),
    "mistakes": (check_mistakes,),
}

if __name__ == "__main__":
    check_all(lambda check, *arguments: check(*arguments), CASES)
