"""Both tools read a program however it was saved, and refuse what is none."""

import codecs
import subprocess
from pathlib import Path

PROGRAM = """// Négation
func.func @main(%x: f64) -> f64 {
  %y = arith.negf %x : f64 // Brackets in comments do not count: BRACKETS
  return %y : f64
}
""".replace("BRACKETS", "(" * 2000)
PATH = "my modèle.mlir"


def run(*command, stdin=None):
    done = subprocess.run(command, input=stdin, capture_output=True)
    return done.returncode, done.stdout, done.stderr.decode()


def run_both(contents):
    Path(PATH).write_bytes(contents)
    return run("tensor-opt", PATH), run("tensor-run", PATH, "--input=2")


def refuses(contents, message):
    for status, output, errors in run_both(contents):
        assert status == 1 and not output and message in errors, (message, errors[:500])


def nested(depth):
    opening = "func.func @main(%x: f64) -> f64 {\n%c = arith.cmpf olt, %x, %x : f64\n"
    branches = "scf.if %c {\n" * depth + 'cf.assert %c, "deep"\n' + "}\n" * depth
    return (opening + branches + "%y = arith.negf %x : f64\nreturn %y : f64\n}").encode()


plain = PROGRAM.encode()
expected = run_both(plain)
assert expected[1] == (0, b"-2.0\n", "")
for contents in [
    codecs.BOM_UTF8 + plain,
    plain.replace(b"\n", b"\r\n"),
    plain.replace(b"\n", b"\r"),
    PROGRAM.replace("\n", "\r\n").encode("utf-16"),
    codecs.BOM_UTF16_BE + PROGRAM.encode("utf-16-be"),
    *map(PROGRAM.encode, ["utf-16-le", "utf-16-be", "utf-32", "latin-1"]),
    run("tensor-opt", "--emit-bytecode", stdin=plain)[1],
    run("tensor-opt", "--mlir-print-op-generic", stdin=plain)[1],
]:
    assert run_both(contents) == expected, contents[:60]
assert run("tensor-run", "-", "--input=2", stdin=PROGRAM.encode("utf-16")) == expected[1]

refuses(plain.replace(b"%x :", b"%z :").replace(b"\n", b"\r"), f"{PATH}:3:19: error:")
refuses(PROGRAM.encode("utf-16")[:-1], "not valid UTF-16")
refuses(b"\x93NUMPY\1\0", "neither MLIR text nor MLIR bytecode")
refuses(run("tensor-opt", "--emit-bytecode", stdin=plain)[1][:-20], "error:")

generic = plain.replace(b"arith.negf %x : f64", b'"other.op"(%x) : (f64) -> f64')
left_over = b"""func.func @main(%x: f64) -> f64 {
  %y = arith.negf %x : f64
  %z = "stablehlo.sort"(%y) : (f64) -> f64
  return %z : f64
}"""


def to_bytecode(text):
    return run("tensor-opt", "--allow-unregistered-dialect", "--emit-bytecode", stdin=text)[1]


# Only a program that has not been through a framework's lowering is sent there.
LOWER, LEFT, OTHER = "lower the program to linalg on tensors first", "behind", "Lower its ops"
for contents, advice in [
    (plain.replace(b"arith.negf", b"stablehlo.negate"), LOWER),
    (generic.replace(b"%x: f64", b"%x: !torch.float"), LOWER),
    (generic, OTHER),
    (to_bytecode(generic), OTHER),
    (left_over, LEFT),
    (to_bytecode(left_over), LEFT),
    (plain.replace(b"%x: f64", b"%x: f64 {mhlo.precision = #stablehlo<precision HIGH>}"), LEFT),
    (plain.replace(b"arith.negf", b"tm_tensor.scan"), LEFT),
    (plain.replace(b"arith.negf", b"torch_c.to_f64"), LEFT),
    (plain.replace(b"arith.negf", b"stablehlo.custom_call"), LEFT),
]:
    refuses(contents, advice)
    for _, _, errors in run_both(contents):
        assert errors.count("error:") == errors.count("note:") == 1, errors
        assert "tensor-export (tools/models/export.py)" in errors
        assert ("legalize-to-linalg" in errors) == (advice == LOWER), errors
    # Only tensor-opt has that flag.
    assert "allow-unregistered" not in run("tensor-run", PATH)[2]

assert run_both(nested(999))[1] == expected[1]
refuses(nested(1000), "on line 1002, nesting is deeper than the limit of 1000")
refuses(b"#a = " + b"[" * 100_000, "nesting is deeper")
refuses(b"!t = " + b"tuple<" * 100_000, "nesting is deeper")
refuses(run("mlir-opt", "--emit-bytecode", stdin=nested(1001))[1], "nesting is deeper")
