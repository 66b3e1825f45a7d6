"""Uses the C API as a host in another language would, in a context that has nothing else."""

import ctypes
import subprocess
import sys
from ctypes import c_size_t, c_void_p

library = ctypes.CDLL(sys.argv[1])


class String(ctypes.Structure):
    _fields_ = [("data", c_void_p), ("length", c_size_t)]


class Pair(ctypes.Structure):
    _fields_ = [("forward", c_void_p), ("backward", c_void_p), ("residuals", ctypes.c_ssize_t)]


def call(name, *arguments, result=c_void_p):
    function = getattr(library, name)
    function.restype = result
    texts = {x: ctypes.create_string_buffer(x.encode()) for x in arguments if isinstance(x, str)}

    def convert(x):
        if isinstance(x, str):
            return String(ctypes.addressof(texts[x]), len(x))
        return c_void_p(x) if isinstance(x, int) else x

    return function(*map(convert, arguments))


def collect(parts):
    @ctypes.CFUNCTYPE(None, String, c_void_p)
    def append(text, _):
        parts.append(ctypes.string_at(text.data, text.length).decode())

    return append


def show(function, handle):
    parts = []
    call(function, handle, collect(parts), None)
    return "".join(parts)


@ctypes.CFUNCTYPE(ctypes.c_int8, c_void_p, c_void_p)
def on_diagnostic(diagnostic, _):
    messages.append(show("mlirDiagnosticPrint", diagnostic))
    return 1


messages = []
context = call("mlirContextCreate")
call("mlirContextAttachDiagnosticHandler", context, on_diagnostic, None, None)
registry = call("mlirDialectRegistryCreate")
call("mlirDialectHandleInsertDialect", call("mlirGetDialectHandle__tad__"), registry)
call("mlirContextAppendDialectRegistry", context, registry)

PROGRAM = """
func.func @power(%x: f64, %n: i64) -> f64 {
  %c1 = arith.constant 1 : i64
  %last = arith.cmpi sle, %n, %c1 : i64
  %y = scf.if %last -> f64 {
    scf.yield %x : f64
  } else {
    %m = arith.subi %n, %c1 : i64
    %rest = func.call @power(%x, %m) : (f64, i64) -> f64
    %product = arith.mulf %x, %rest : f64
    scf.yield %product : f64
  }
  return %y : f64
}
func.func @power_dual() {
  %unused = arith.constant 1 : i64
  return
}
func.func private @outside(f64) -> f64
func.func @opaque(%x: f64) -> f64 {
  %y = func.call @outside(%x) : (f64) -> f64
  return %y : f64
}
func.func @frozen(%x: f64) -> f64 {
  %c = tad.detach %x : f64
  %square = arith.mulf %x, %x : f64
  %y = arith.mulf %square, %c : f64
  return %y : f64
}
"""
module = call("mlirModuleCreateParse", context, PROGRAM)
top = call("mlirModuleGetOperation", module)


def find(name):
    return call("mlirSymbolTableLookup", call("mlirSymbolTableCreate", top), name)


def run(function, *inputs):
    command = ["tensor-run", "-", f"--function={function}", *(f"--input={x}" for x in inputs)]
    printed = subprocess.check_output(command, input=show("mlirOperationPrint", top), text=True)
    return [float(x) for x in printed.split()]


# A failure is a diagnostic, and leaves the module as it was.
before = show("mlirOperationPrint", top)
for op, options, message in [
    (find("opaque"), "", "external function @outside"),
    (find("power"), "wrt=1", "names an argument of type 'i64'"),
    (find("power"), "mode=backwards", "'mode' is one of"),
    (find("power"), "function=frozen", "does not name @power"),
    (find("power"), "name=frozen", "exists already"),
    (top, "", "not a function"),
]:
    assert not call("mlirTadDifferentiate", op, options)
    assert message in messages.pop() and not messages, message
    assert show("mlirOperationPrint", top) == before

for op, options, message in [
    (find("opaque"), "", "external function @outside"),
    (find("frozen"), "mode=grad", "only mode=split"),
    (top, "", "not a function"),
]:
    pair = call("mlirTadDifferentiateSplit", op, options, result=Pair)
    assert not pair.forward and not pair.backward
    assert message in messages.pop() and not messages, message
    assert show("mlirOperationPrint", top) == before

# A success only adds functions. The helper's name, @power_dual, is taken.
assert call("mlirTadDifferentiate", find("power"), "mode=jvp")
assert call("mlirTadDifferentiate", find("power"), "mode=jvp name=again")
assert call("mlirTadDifferentiate", call("mlirTadDifferentiate", find("frozen"), ""), "name=second")
pair = call("mlirTadDifferentiateSplit", find("frozen"), "", result=Pair)
assert (pair.forward, pair.backward) == (find("frozen_forward"), find("frozen_backward"))
assert call("mlirTadDifferentiate", find("frozen"), "mode=split name=g") == find("g_forward")
assert show("mlirOperationPrint", top).startswith(before.rstrip()[:-1])
assert call("mlirTadLowerToLinalg", module, result=ctypes.c_int8)
assert "tad." not in show("mlirOperationPrint", top)
assert run("power_jvp", 2, 3, 1) == run("again", 2, 3, 1) == [8, 12]
assert run("second", 3) == [6]
value, *residuals = run("frozen_forward", 3)
assert value == 27 and len(residuals) == pair.residuals
assert run("frozen_backward", *residuals, 2) == run("g_backward", *residuals, 2) == [36]

call("mlirTadRegisterPasses")
manager = call("mlirPassManagerCreate", context)
passes = call("mlirPassManagerGetAsOpPassManager", manager)
pipeline = "builtin.module(tad-to-llvm)"
assert call("mlirParsePassPipeline", passes, pipeline, collect([]), None, result=ctypes.c_int8)
assert call("mlirPassManagerRunOnOp", manager, top, result=ctypes.c_int8)
assert "llvm.func @second" in show("mlirOperationPrint", top) and not messages
