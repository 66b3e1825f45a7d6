"""Derivatives of lookups, sparse and dense, against values worked out in NumPy."""

import subprocess
import unittest
from pathlib import Path

import numpy as np

W = np.array([[1.0, 2], [3, 4], [5, 6], [7, 8]])
SPARSE = "mode=grad wrt=0 sparse=0"
SUM_OF_SQUARES = """
  %squares = arith.mulf %rows, %rows : !Rows
  %zero = arith.constant dense<0.0> : tensor<f64>
  %loss = linalg.reduce {arith.addf} ins(%squares : !Rows) outs(%zero : tensor<f64>)
      dimensions = DIMS
"""
JAX_GATHER = """
  %empty = tensor.empty() : !Rows
  %rows = linalg.generic {indexing_maps = [affine_map<(i, j) -> (i, j)>],
                          iterator_types = ["parallel", "parallel"]} outs(%empty : !Rows) {
  ^bb0(%out: f64):
    %i = linalg.index 0 : index
    %j = linalg.index 1 : index
    %id = tensor.extract %ids[%i] : !Ids
    %wanted = arith.index_cast %id : i64 to index
    %first = arith.constant 0 : index
    %last = arith.constant 3 : index
    %raised = arith.maxsi %first, %wanted : index
    %row = arith.minsi %raised, %last : index
    %element = tensor.extract %table[%row, %j] : !Table
    linalg.yield %element : f64
  } -> !Rows
"""


def loss(attributes="", ids="?", table="4x2", id_type="i64", lookup=None, name="main"):
    """A function of a table and ids: the sum of the squares of those rows."""
    dims = [dim for dim in ids.split("x") if dim]
    lookup = (
        lookup or f"%rows = tad.embedding %table[%ids] {{{attributes}}} : !Table, !Ids -> !Rows"
    )
    return f"""
!Table = tensor<{table}xf64>
!Ids = tensor<{"x".join([*dims, id_type])}>
!Rows = tensor<{"x".join([*dims, table.split("x")[1]])}xf64>
func.func @{name}(%table: !Table, %ids: !Ids) -> tensor<f64> {{
  {lookup}
  {SUM_OF_SQUARES.replace("DIMS", str(list(range(len(dims) + 1))))}
  return %loss : tensor<f64>
}}
"""


def gradient(ids, table=W):
    return 2 * table * np.bincount(np.ravel(ids), minlength=len(table))[:, None]


def attempt(program, inputs, derive=(), flags=()):
    np.savez("in.npz", *inputs)
    Path("out.npz").unlink(missing_ok=True)
    command = ["tensor-run", "-", "--input=@in.npz", "--output=@out.npz", *flags]
    command += [f"--derive={step}" for step in derive]
    return subprocess.run(command, input=program, capture_output=True, text=True, check=False)


class Embedding(unittest.TestCase):
    def expect(self, program, inputs, derive, want, remark=""):
        for flags in ([], ["-O0"]):
            done = attempt(program, inputs, derive, flags)
            self.assertEqual(done.returncode, 0, done.stderr)
            self.assertIn(remark, done.stderr) if remark else self.assertEqual(done.stderr, "")
            with np.load("out.npz") as results:
                got = list(results.values())[-len(want) :]
            for actual, desired in zip(got, want, strict=True):
                self.assertEqual(actual.shape, np.shape(desired))
                np.testing.assert_allclose(actual, desired, rtol=1e-12)

    def expect_gradient(self, program, ids, want, rows, table=W):
        want, inputs = np.array(want, float), [table, np.array(ids, np.int64)]
        self.expect(program, inputs, ["mode=grad wrt=0"], [want])
        self.expect(program, inputs, [SPARSE], [rows, want[rows]])

    def test_repeated_ids(self):
        want = [[2, 4], [0, 0], [30, 36], [0, 0]]
        self.expect_gradient(loss(), [2, 0, 2, 2], want, [0, 2])
        self.expect_gradient(loss(ids="4", lookup=JAX_GATHER), [2, -7, 2, 2], want, [0, 2])

    def test_ids_of_any_rank_and_width(self):
        self.expect_gradient(loss(ids=""), 3, gradient(3), [3])
        ids = [[[3, 1], [1, 1]]]
        self.expect_gradient(loss("", "1x?x2", "?x?", "i32"), ids, gradient(ids), [1, 3])

    def test_ids_of_several_digits(self):
        rng = np.random.default_rng(0)
        table, ids = rng.random((70000, 2)), rng.choice(rng.integers(0, 70000, 300), 500)
        for shape in ("70000x2", "?x2"):
            want = [np.unique(ids), gradient(ids, table)[np.unique(ids)]]
            self.expect(loss(table=shape), [table, ids], [SPARSE], want)

    def test_frequencies(self):
        program, ids = loss("scale_grad_by_freq"), [2, 0, 2, 2, 3]
        self.expect_gradient(program, ids, [[2, 4], [0, 0], [10, 12], [14, 16]], [0, 2, 3])
        self.expect(program, [W, ids, np.ones((4, 2))], ["mode=jvp"], [58])

    def test_padding(self):
        for program in (loss("padding_idx = 1"), loss("padding_idx = -3", table="?x2")):
            self.expect_gradient(program, [1, 3], [[0, 0], [0, 0], [0, 0], [14, 16]], [3])
            self.expect(program, [W, [1, 3], np.ones((4, 2))], ["mode=jvp"], [138, 30])

    def test_no_rows(self):
        for ids in ([1, 1], []):
            self.expect_gradient(loss("padding_idx = 1"), ids, 0 * W, [])
            self.expect(step("padding_idx = 1"), [W, np.array(ids, int), np.inf], [], [W])

    def test_update(self):
        self.expect(step(), [W, [2, 0, 2], 0.25], [], [W - 0.25 * gradient([2, 0, 2])])

    def test_tied_weights(self):
        program = loss(ids="1").split("  %squares")[0] + TIED
        want = np.array([[3, 4], [19, 24], [3, 4], [3, 4]])
        self.expect(program, [W, [1]], ["mode=grad wrt=0"], [want])
        self.expect(program, [W, [1]], [SPARSE], [range(4), want], remark="dense")

    def test_out_of_range(self):
        for ids in ([0, -1], [4]):
            for program, more, derive in [
                (loss(), [], []),
                (loss(), [], [SPARSE]),
                (step(), [1.0], []),
            ]:
                done = attempt(program, [W, ids, *more], derive)
                self.assertEqual(done.returncode, 1)
                self.assertRegex(done.stderr, r":6:\d+.*out of range")
                self.assertFalse(Path("out.npz").exists())

    def test_sparse_needs_a_gradient_with_rows(self):
        for options, message in [
            ("mode=jvp sparse=0", "needs mode=grad"),
            ("mode=vjp wrt=2 sparse=0", "not in wrt"),
            ("mode=vjp sparse=2", "has no rows"),
        ]:
            done = attempt(step(), [W], [options])
            self.assertEqual(done.returncode, 1)
            self.assertIn(message, done.stderr)

    def test_lookups_in_a_loop(self):
        ids = np.array([[3, 0], [3, 3], [0, 0]])
        program = loss(ids="2", name="one") + LOOP
        self.expect_gradient(program, ids, gradient(ids), [0, 3])
        self.expect(program, [W, ids, -W], [SPARSE, "mode=jvp"], [-gradient(ids)[[0, 3]]])
        twice = [SPARSE, "mode=vjp sparse=0"]
        self.expect(program, [W, ids, W[[0, 3]]], twice, [[0, 3], gradient(ids)[[0, 3]]])
        batch = np.stack([ids, ids // 2])
        each = np.stack([gradient(example)[[0, 1, 3]] for example in batch])
        self.expect(program, [W, batch], [SPARSE, "mode=vmap wrt=1"], [each])

    def test_second_order(self):
        ids, v = [2, 0, 2], W[::-1].copy()
        product = gradient(ids, v)
        self.expect(loss(), [W, ids, v], [SPARSE, "mode=jvp"], [product[[0, 2]]])
        self.expect(loss(), [W, ids, v[[0, 2]]], [SPARSE, "mode=vjp"], [product])
        for outer in ("jvp", "vjp"):
            self.expect(loss(), [W, ids, v], ["mode=grad", f"mode={outer}"], [product])
        steps = ["mode=grad", "mode=vjp sparse=0"]
        self.expect(loss(), [W, ids, v], steps, [[0, 2], product[[0, 2]]])

    def test_batches(self):
        ids = np.array([[2, 2, 0], [2, 3, 3]])
        each = np.stack([gradient(np.unique(example)) for example in ids])
        program = loss("scale_grad_by_freq", ids="3")
        self.expect(program, [W, ids], ["mode=grad", "mode=vmap wrt=1"], [each])
        union = [[[0, 2, 3]] * 2, each[:, [0, 2, 3]]]
        self.expect(program, [W, ids], [SPARSE, "mode=vmap wrt=1"], union)
        batched, seeds = ["mode=vmap wrt=1", "mode=vjp sparse=0"], np.ones(2)
        self.expect(program, [W, ids, seeds], batched, [[0, 2, 3], each.sum(0)[[0, 2, 3]]])

    def test_a_table_for_each_example(self):
        ids = np.array([[[2, 2, 0], [2, 3, 3]], [[1, 1, 1], [0, 1, 2]]])
        tables = np.stack([W, -W])
        want = [sum(gradient(np.unique(ids[i, j]), tables[j]) for i in range(2)) for j in range(2)]
        steps = ["mode=vmap", "mode=vmap wrt=1", "mode=vjp"]
        program = loss("scale_grad_by_freq", ids="3")
        self.expect(program, [tables, ids, np.ones((2, 2))], steps, [want])


def step(attributes=""):
    return loss(attributes, name="loss") + STEP


STEP = """
func.func @main(%table: !Table {tad.donated}, %ids: !Ids, %rate: f64) -> !Table {
  %w = tad.watch %table level 1 : !Table
  %loss = call @loss(%w, %ids) : (!Table, !Ids) -> tensor<f64>
  %g = tad.backward %loss wrt %w level 1 : tensor<f64> -> !Table
  %rates = tensor.splat %rate : !Table
  %step = arith.mulf %rates, %g : !Table
  %next = arith.subf %table, %step : !Table
  return %next : !Table
}
"""
TIED = """
  %zero = arith.constant dense<0.0> : tensor<f64>
  %zeros = arith.constant dense<0.0> : tensor<1x4xf64>
  %scores = linalg.contract indexing_maps = [affine_map<(i, j, k) -> (i, k)>,
      affine_map<(i, j, k) -> (j, k)>, affine_map<(i, j, k) -> (i, j)>]
      ins(%rows, %table : !Rows, !Table) outs(%zeros : tensor<1x4xf64>) -> tensor<1x4xf64>
  %loss = linalg.reduce {arith.addf} ins(%scores : tensor<1x4xf64>) outs(%zero : tensor<f64>)
      dimensions = [0, 1]
  return %loss : tensor<f64>
}
"""
LOOP = """
func.func @main(%table: !Table, %ids: tensor<?x2xi64>) -> tensor<f64> {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %n = tensor.dim %ids, %c0 : tensor<?x2xi64>
  %zero = arith.constant dense<0.0> : tensor<f64>
  %total = scf.for %i = %c0 to %n step %c1 iter_args(%sum = %zero) -> tensor<f64> {
    %some = tensor.extract_slice %ids[%i, 0] [1, 2] [1, 1] : tensor<?x2xi64> to !Ids
    %loss = func.call @one(%table, %some) : (!Table, !Ids) -> tensor<f64>
    %next = arith.addf %sum, %loss : tensor<f64>
    scf.yield %next : tensor<f64>
  }
  return %total : tensor<f64>
}
"""

if __name__ == "__main__":
    unittest.main()
