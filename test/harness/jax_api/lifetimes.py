"""Compiled code inside XLA's executables: its errors, its lifetime, and JAX's cache on disk."""

import gc
import os
import subprocess
import sys
import tempfile
import threading
from concurrent.futures import ThreadPoolExecutor
from unittest.mock import patch

import jax
import jax.numpy as jnp
import numpy as np

import tensorad.jax
from harness.jax_api.cases import assert_same, check, get_error, main, random
from tensorad import _core
from tensorad.export import export

DIVIDE = """
func.func @main(%a: tensor<i32>, %b: tensor<i32>) -> tensor<i32> {
  %q = arith.divsi %a, %b : tensor<i32> loc("model.py":7:3)
  return %q : tensor<i32>
}
"""

CACHED = """
import jax, tensorad.jax
events = []
jax.monitoring.register_event_listener(lambda name, **_: events.append(name))
padding = [tensorad.jax.jit(lambda x: x + i).lower(1.0) for i in range({padding})]
gradient = tensorad.jax.grad(lambda x: {factor} * x**3)(2.0)
print(gradient, "/jax/compilation_cache/cache_hits" in events)
"""


@check
def a_failed_assert_is_an_error():
    """What JAX traces has no way to fail, so the text is replaced."""
    with patch("tensorad.jax._tracing.export_jaxpr", return_value=DIVIDE):
        divide = tensorad.jax.jit(lambda a, b: a + b)
        error = get_error(divide, 6, 0)
    assert isinstance(error, jax.errors.JaxRuntimeError), error
    assert "model.py:7:3" in str(error) and "divided by zero" in str(error), error
    assert divide(8, 2) == 4


@check
def an_executable_keeps_its_code():
    compiled = jax.jit(tensorad.jax.jit(jnp.cumsum)).lower(random(5)).compile()
    executable = compiled.runtime_executable()
    serialized = executable.serialize()
    client, devices = executable.client, executable.local_devices()
    del compiled
    jax.clear_caches()
    gc.collect()
    results = executable.execute_sharded([random(5)]).disassemble_into_single_device_arrays()
    assert_same(results[0][0], jnp.cumsum(random(5)))

    del executable, results
    gc.collect()
    error = get_error(client.deserialize_executable, serialized, devices)
    assert "does not hold" in str(error), error


@check
def other_shapes_are_refused():
    tensorad.jax.jit(jnp.sin)(1.0)
    target = _core.XlaTarget("divide", tensorad.compile(DIVIDE))
    call = jax.ffi.ffi_call("tensorad_call", jax.ShapeDtypeStruct((), np.int32))
    assert call(6, 2, key="divide") == 3
    assert "other shapes" in str(get_error(lambda: call(6, np.ones(0, np.int32), key="divide")))
    del target


@check
def the_persistent_cache():
    def run(**options):
        command = [sys.executable, "-c", CACHED.format(**options)]
        return subprocess.check_output(command, env=environment, text=True).split()

    with tempfile.TemporaryDirectory() as cache:
        environment = os.environ | {
            "JAX_COMPILATION_CACHE_DIR": cache,
            "JAX_PERSISTENT_CACHE_MIN_COMPILE_TIME_SECS": "0",
        }
        assert run(factor=1, padding=0) == ["12.0", "False"]
        assert run(factor=1, padding=2) == ["12.0", "True"]
        assert run(factor=2, padding=0) == ["24.0", "False"]


@check
def calls_from_many_threads():
    gradient = tensorad.jax.grad(lambda x: jnp.sin(x).sum(), threads=2)
    points = [random(100_000) + i for i in range(16)]
    gradient(points[0])
    with ThreadPoolExecutor(4) as pool:
        assert_same(list(pool.map(gradient, points)), list(map(jnp.cos, points)))


@check
def traces_in_many_threads():
    """The first trace to start is the first to end, and JAX's own code runs during both."""
    started, released = ([threading.Event() for _ in range(2)] for _ in range(2))

    def get_slope(i):
        def function(x):
            started[i].set()
            released[i].wait()
            return jnp.ldexp(x, 3 + i)

        return tensorad.jax.grad(function)(0.0)

    def trace_in_jax():
        def function(x):
            jax.debug.print("{}", x)
            return jax.nn.relu(jnp.ldexp(x, 3))

        jax.clear_caches()
        return str(jax.make_jaxpr(function)(0.0))

    before, call, slopes = trace_in_jax(), jax.custom_jvp.__call__, []
    with ThreadPoolExecutor(2) as pool:
        futures = []
        for i in range(2):
            futures.append(pool.submit(get_slope, i))
            started[i].wait()
        during = trace_in_jax()
        for i in range(2):
            released[i].set()
            slopes.append(futures[i].exception() or futures[i].result())
    assert slopes == [8, 16], slopes
    assert before == during == trace_in_jax() and jax.custom_jvp.__call__ is call


@check
def kernels_run_on_the_threads_of_xla():
    """Whichever thread takes a part, and also where there are more parts than threads."""
    x = random(300, 1000)
    want = jnp.sin(x).sum(0) @ jnp.cos(x).T
    before = len(os.listdir("/proc/self/task"))
    for threads in 2, 23:
        function = tensorad.jax.jit(lambda x: jnp.sin(x).sum(0) @ jnp.cos(x).T, threads=threads)
        results = np.asarray(jax.lax.map(function, jnp.stack([x] * 30)))
        assert (results == results[0]).all()
        assert_same(function(x), want)
    assert len(os.listdir("/proc/self/task")) < before + 22


@check
def an_export_holds_the_functions_that_it_calls():
    slope = tensorad.jax.grad(lambda x: jnp.sin(x).sum())
    program = export(lambda x: slope(2 * x) @ slope(x), [np.zeros(3, np.float32)])
    assert tensorad.compile(program.text)(np.zeros(3, np.float32)) == 3


@check
def an_export_takes_any_leaves():
    def model(weights, mode):
        return weights["f"](weights["a.b"] * weights["a"]["b"]) * len(mode)

    program = export(model, [{"a.b": 2.0, "a": {"b": 3.0}, "f": jnp.square}, "wide"])
    gradient = tensorad.compile(program.text, f"mode=grad {program.wrt}")
    assert gradient(*program.arguments.values()) == (96, 144)


@check
def the_module_needs_no_import_of_its_own():
    script = "import tensorad; print(tensorad.jax.grad.__name__, tensorad.export.export.__name__)"
    assert subprocess.check_output([sys.executable, "-c", script]) == b"grad export\n"


main()
