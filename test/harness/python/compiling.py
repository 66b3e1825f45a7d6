"""`tensorad.compile`, its cache, and `tensorad.opt`."""

import os
import subprocess
import sys
import tempfile
import warnings
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path
from unittest.mock import patch

import numpy as np

import tensorad
from harness.cases import raises, run_tests
from harness.python.programs import LOSS, identity
from tensorad import _cache, _compiler, _core

CUBE = """func.func @cube(%x: f64) -> f64 {
  %square = arith.mulf %x, %x : f64
  %cube = arith.mulf %square, %x : f64
  return %cube : f64
}"""
DENSE_ROWS = """func.func @main(%x: tensor<2x2xf64>) -> tensor<?xi64> {
  %rows, %values = tad.unpack_rows %x : tensor<2x2xf64> -> tensor<?xi64>, tensor<?x2xf64>
  return %rows : tensor<?xi64>
}"""


@contextmanager
def fresh_cache():
    """Gives its folder, and a mock that counts the compilations."""
    with (
        tempfile.TemporaryDirectory() as folder,
        patch.dict(os.environ, TENSORAD_CACHE_DIR=folder),
        patch.object(_core, "generate", wraps=_core.generate) as generate,
    ):
        yield Path(folder), generate


def test_sources():
    Path("cube.mlir").write_text(CUBE, encoding="utf-16")
    subprocess.run(["tensor-opt", "cube.mlir", "--emit-bytecode", "-o", "cube.mlirbc"], check=True)
    for program in CUBE, Path("cube.mlir"), Path("cube.mlirbc"), Path("cube.mlirbc").read_bytes():
        assert tensorad.compile(program)(2.0) == 8
    assert tensorad.compile(CUBE, derive=["mode=grad"] * 2)(2.0) == 12
    assert tensorad.compile(CUBE + identity("f64"), "mode=grad", function="cube")(2.0) == 12
    assert tensorad.compile(CUBE, "mode=split", function="cube_forward")(2.0)[0] == 8


def test_compile_errors():
    with raises(FileNotFoundError, "absent.mlir"):
        tensorad.compile(Path("absent.mlir"))
    with raises(ValueError, "Path('model.mlir')"):
        tensorad.compile("model.mlir")
    with raises(TypeError, "int"):
        tensorad.compile(3)
    with raises(ValueError, "threads"):
        tensorad.compile(CUBE, threads=-1)
    Path("bad.mlir").write_bytes(CUBE.encode().replace(b"%square, %x", b"%square, %y /* \xff"))
    for parts, program, options in [
        (["bad.mlir:3:"], Path("bad.mlir"), {}),
        (["nesting"], "[" * 100_000, {}),
        (["absent"], CUBE, {"function": "absent"}),
        (["sideways"], CUBE, {"derive": "mode=sideways"}),
        (["absent.so"], CUBE, {"shared_libraries": [Path("absent.so")]}),
        (["argument 0", "i3"], identity("i3"), {}),
    ]:
        with raises(tensorad.CompileError, *parts):
            tensorad.compile(program, **options)
    opaque = """func.func private @opaque(f64) -> f64
        func.func @main(%x: f64) -> f64 {
          %y = call @opaque(%x) : (f64) -> f64 loc("model.py":7:3)
          return %y : f64
        }"""
    with raises(tensorad.CompileError, "model.py:7:3: error"):
        tensorad.compile(opaque, derive="mode=grad")


def test_opt():
    for pipeline in "{}", "builtin.module({})":
        text = tensorad.opt(CUBE, pipeline.format("tad-derive{mode=split}, tad-to-linalg, cse"))
        assert "@cube_backward" in text and " tad." not in text and "loc(" not in text
    assert tensorad.compile(text, function="cube_forward")(2.0)[0] == 8
    assert '"<string>":2:' in tensorad.opt(CUBE, "cse", locations=True)
    with raises(tensorad.CompileError, "no-such-pass"):
        tensorad.opt(CUBE, "no-such-pass")
    with raises(tensorad.CompileError, "error"):
        tensorad.opt(CUBE, "tad-derive{wrt=5}")


def test_cache_keys():
    with fresh_cache() as (folder, generate):
        for _ in range(2):
            assert tensorad.compile(CUBE, threads=1)(2.0) == 8
            assert tensorad.compile(CUBE, threads=2)(2.0) == 8
            assert tensorad.compile(CUBE, threads=1, optimize=False)(2.0) == 8
            assert tensorad.compile(CUBE.replace("mulf", "addf"), threads=1)(2.0) == 6
            assert tensorad.compile(CUBE, "mode=grad", threads=1)(2.0) == 12
            for module, name in (_core, "PROCESSOR"), (_compiler, "COMPILER"):
                with patch.object(module, name, "another"):
                    tensorad.compile(CUBE, threads=1)
        assert generate.call_count == len(list(folder.iterdir())) == 7


def test_another_process_hits_the_cache():
    with fresh_cache():
        tensorad.compile(LOSS, "mode=split")
        script = f"""
import tensorad, tensorad._core
del tensorad._core.generate
forward, backward = tensorad.compile({LOSS!r}, "mode=split")
print(*backward(*forward([0.0], [3.0])[1:], 1.0))"""
        assert subprocess.check_output([sys.executable, "-c", script]) == b"[3.] [0.]\n"


def test_damaged_entries():
    with fresh_cache() as (folder, generate):
        tensorad.compile(identity("f64"))
        (other,) = folder.iterdir()
        tensorad.compile(CUBE)
        (entry,) = set(folder.iterdir()) - {other}
        whole = entry.read_bytes()
        flipped = whole[:500] + bytes([whole[500] ^ 1]) + whole[501:]
        for damaged in b"", whole[:20], whole[:-1], flipped, other.read_bytes():
            entry.write_bytes(damaged)
            generate.reset_mock()
            assert tensorad.compile(CUBE)(2.0) == tensorad.compile(CUBE)(2.0) == 8
            assert generate.call_count == 1


def test_no_cache():
    with fresh_cache() as (folder, _):
        (folder / "file").touch()
        for place in "", str(folder / "file" / "below"):
            os.environ["TENSORAD_CACHE_DIR"] = place
            assert tensorad.compile(CUBE)(2.0) == 8
        assert [path.name for path in folder.iterdir()] == ["file"]


def test_eviction():
    with fresh_cache() as (folder, generate):
        tensorad.compile(CUBE, threads=1)
        (old,) = folder.iterdir()
        os.utime(old, (0, 0))
        (folder / "notes.txt").write_bytes(bytes(100_000))
        with patch.object(_cache, "MOST_BYTES", old.stat().st_size * 3 // 2):
            tensorad.compile(CUBE, threads=2)
        tensorad.compile(CUBE, threads=2)
        assert generate.call_count == 2 and not old.exists() and (folder / "notes.txt").exists()


def test_warnings_are_cached_too():
    with fresh_cache(), warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        for _ in range(2):
            assert np.array_equal(tensorad.compile(DENSE_ROWS)(np.eye(2)), [0, 1])
    assert [(x.category, x.filename) for x in caught] == [(tensorad.CompileWarning, __file__)] * 2
    assert "<string>:2:" in str(caught[1].message)


def test_concurrent_compiles():
    with fresh_cache() as (folder, _), ThreadPoolExecutor(4) as pool:
        functions = pool.map(tensorad.compile, [CUBE] * 8, ["mode=grad"] * 8)
        assert [function(2.0) for function in functions] == [12] * 8
        assert len(list(folder.iterdir())) == 1


def test_exit_and_fork_with_busy_threads():
    script = f"""
import os, sys, threading, numpy, tensorad
step, x = tensorad.compile({LOSS!r}, "mode=grad", threads=2), numpy.ones(200_000)
step(x, x)
if not os.fork():
    sys.exit(int(step(x, x)[0][-1] != step([1.0], [1.0])[0][0]))
assert os.wait()[1] == 0
begun = threading.Barrier(3)
def repeat(job):
    begun.wait()
    while True:
        job()
for job in lambda: step(x, x), lambda: tensorad.compile({LOSS!r}):
    threading.Thread(target=repeat, args=[job], daemon=True).start()
begun.wait()
tensorad.compile({CUBE!r})"""
    environment = os.environ | {"TENSORAD_CACHE_DIR": ""}
    subprocess.run([sys.executable, "-c", script], env=environment, check=True, timeout=300)


if __name__ == "__main__":
    run_tests(globals())
