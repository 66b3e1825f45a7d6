"""What a `tensorad.Function` takes, gives, shares and raises."""

import faulthandler
import gc
import os
import sys
import threading
import tracemalloc
import weakref
from concurrent.futures import ThreadPoolExecutor

import numpy as np

import tensorad
from harness.cases import raises, run_tests
from harness.python.programs import LOSS, identity

W, X = np.array([0.5, -1.0, 2.0]), np.array([3.0, 4.0, 5.0])
DOUBLE = """func.func @main(%x: tensor<?x?xf32> ATTRIBUTES) -> tensor<?x?xf32> {
  %y = linalg.add ins(%x, %x : tensor<?x?xf32>, tensor<?x?xf32>)
                  outs(%x : tensor<?x?xf32>) -> tensor<?x?xf32>
  return %y : tensor<?x?xf32>
}"""


class Foreign:
    """An array of which only DLPack is known."""

    def __init__(self, array):
        self.array = array

    def __dlpack__(self, **options):
        return self.array.__dlpack__(**options)


class OldForeign(Foreign):
    def __dlpack__(self, stream=None):
        return self.array.__dlpack__()


class Capsule(Foreign):
    def __dlpack__(self, **_):
        return self.array

    def __dlpack_device__(self):
        return 1, 0


def test_import_is_light():
    assert not {"jax", "torch"} & sys.modules.keys()


def test_gradient():
    for optimize in (True, False):
        step = tensorad.compile(LOSS, derive="mode=value_and_grad", optimize=optimize)
        loss, dw, dx = step(W, X)
        assert loss.shape == () and np.isclose(loss, np.sin(W) @ X)
        np.testing.assert_allclose([dw, dx], [np.cos(W) * X, np.sin(W)])
    assert [(x.shape, x.dtype) for x in step.results[:2]] == [((), "float64"), ((None,), "float64")]
    assert repr(step).endswith("(?xf64, ?xf64) -> (f64, ?xf64, ?xf64)>")


def test_element_types():
    names = {"i1": "bool", "complex<f32>": "complex64", "complex<f64>": "complex128"}
    names |= {f"f{bits}": f"float{bits}" for bits in (16, 32, 64)}
    names |= {f"{u}i{bits}": f"{u}int{bits}" for u in ("", "u") for bits in (8, 16, 32, 64)}
    for element, name in names.items():
        function = tensorad.compile(identity(f"tensor<?x{element}>"))
        for x in np.arange(5).astype(name), np.zeros(0, name):
            for y in function(x), function(Foreign(x)):
                assert y.dtype == name and np.array_equal(x, y) and not np.shares_memory(x, y)
            (y,) = function.call([x], lambda capsule: np.from_dlpack(Capsule(capsule)))
            assert y.dtype == name and np.array_equal(x, y)


def test_layouts():
    double = tensorad.compile(DOUBLE.replace("ATTRIBUTES", ""))
    x = np.arange(24, dtype=np.float32).reshape(4, 6)
    unaligned = np.frombuffer(bytearray(b"\0" + x.tobytes()), np.float32, offset=1).reshape(4, 6)
    for view in x, x.T, x[::-1, 1::2], x[1:], np.broadcast_to(x[0], (3, 6)), unaligned:
        for given in view, Foreign(view), view.tolist():
            assert np.array_equal(double(given), 2 * view)
    for given in x.astype(">f4"), OldForeign(x), x.__dlpack__():
        assert np.array_equal(double(given), 2 * x)
    assert x[1, 0] == 6


def test_contiguous_arguments_are_not_copied():
    x = np.ones(1 << 20)
    loss = tensorad.compile(LOSS)
    tracemalloc.start()
    loss(x, x)
    assert tracemalloc.get_traced_memory()[1] < x.nbytes // 10
    tracemalloc.stop()


def test_donation():
    double = tensorad.compile(DOUBLE.replace("ATTRIBUTES", "{tad.donated}"))
    for wrap in lambda x: x, Foreign:
        x = np.ones((2, 3), np.float32)
        y, alive = double(wrap(x)), weakref.ref(x)
        assert np.shares_memory(x, y)
        del x
        assert alive() is not None and (y == 2).all()
        del y
        assert alive() is None
        x = np.ones((2, 3), np.float32)
        x.flags.writeable = False
        assert (double(wrap(x)) == 2).all() and (x == 1).all()


def test_results_outlive_the_function():
    y = tensorad.compile(identity("tensor<3xf64>"))(X)
    gc.collect()
    y += 1
    assert np.array_equal(y, X + 1)


def test_numbers():
    single, whole = (tensorad.compile(identity(type)) for type in ("f32", "i8"))
    assert [single(x) for x in (0.1, 2, True, np.float16(3))] == [np.float32(0.1), 2, 1, 3]
    assert whole(-3) == -3 and whole(2.0) == 2
    assert tensorad.compile(identity("complex<f64>"))(1 + 2j) == 1 + 2j
    for function, x in (whole, 300), (whole, 0.5), (single, 1e300), (single, 1j):
        with raises(ValueError, "argument 0 of @main", "cannot hold"):
            function(x)


def test_numpy_scalars_that_have_dlpack():
    """NumPy 2.6's have it, and are still converted."""

    class Scalar(np.float16):
        def __dlpack__(self, **options):
            return np.asarray(self).__dlpack__(**options)

    assert tensorad.compile(identity("f32"))(Scalar(3)) == 3


def test_bad_arguments():
    loss = tensorad.compile(LOSS)
    with raises(TypeError, "takes 2 inputs, but got 1"):
        loss(W)
    with raises(TypeError, "argument 1 of @main needs ?xf64, but got 3xf32"):
        loss(W, X.astype(np.float32))
    with raises(ValueError, "argument 1 of @main needs ?xf64, but got 1x3xf64"):
        loss(W, X[None])
    for x in None, "text", {}, [[1], [2, 3]], np.array(["a"]), Foreign(np.array(["a"])):
        with raises(TypeError, "argument 1 of @main needs ?xf64"):
            loss(W, x)
    with raises(tensorad.ExecutionError, "<string>:4:10: error"):
        loss(W, X[:2])
    assert np.isclose(loss(W, X), np.sin(W) @ X)


def test_split():
    forward, backward = tensorad.compile(LOSS, derive="mode=split wrt=0")
    loss, *residuals = forward(W, X)
    assert np.isclose(loss, np.sin(W) @ X) and any(x is X for x in residuals)
    assert all([loss, *residuals][i] is (W, X)[j] for i, j in forward.borrowed.items())
    assert len(forward.results) == len(backward.arguments)
    for seed in 1.0, 2.0:
        np.testing.assert_allclose(backward(*residuals, seed), seed * np.cos(W) * X)


def test_threads():
    step = tensorad.compile(LOSS, derive="wrt=1")
    points = [np.full(1000, i / 7) for i in range(200)]
    with ThreadPoolExecutor(4) as pool:
        np.testing.assert_allclose(list(pool.map(step, points, points)), np.sin(points))


def test_the_gil_is_released():
    """The call reads from a pipe, to which another thread writes only once it has begun."""
    relay = tensorad.compile("""
        func.func private @write(i32, !llvm.ptr, i64) -> i64
        func.func private @read(i32, !llvm.ptr, i64) -> i64
        func.func @main(%out: i32, %in: i32) -> i8 {
          %one = arith.constant 1 : i64
          %byte = llvm.alloca %one x i8 : (i64) -> !llvm.ptr
          %sent = call @write(%out, %byte, %one) : (i32, !llvm.ptr, i64) -> i64
          %got = call @read(%in, %byte, %one) : (i32, !llvm.ptr, i64) -> i64
          %value = llvm.load %byte : !llvm.ptr -> i8
          return %value : i8
        }""")
    (begun, out), (answer, reply) = os.pipe(), os.pipe()
    thread = threading.Thread(target=lambda: os.read(begun, 1) and os.write(reply, b"\7"))
    thread.start()
    assert relay(out, answer) == 7
    thread.join()


if __name__ == "__main__":
    faulthandler.dump_traceback_later(600, exit=True)
    run_tests(globals())
