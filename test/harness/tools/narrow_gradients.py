"""--check-gradients finds wrong rules in narrow floats, and only those."""

import subprocess
from pathlib import Path

import numpy as np


def check(program, *flags):
    """The status, and the line that sums up."""
    command = ["tensor-run", "-", "--check-gradients", *flags]
    done = subprocess.run(command, input=program, capture_output=True, text=True)
    assert "entries checked" in done.stdout, (program, done.stderr)
    return done.returncode, done.stdout.splitlines()[-1].split("checked, ")[1]


def with_rule(body, slope, declarations="", type="f32"):
    """1000 + body(x), with a rule that claims this slope."""
    return f"""
      func.func private @f(%x: {type}) -> {type} {{
        {body}
        return %y : {type}
      }}
      func.func private @f_jvp(%x: {type}, %y: {type}, %t: {type}) -> {type} {{
        %slope = arith.constant {slope:e} : {type}
        %d = arith.mulf %slope, %t : {type}
        return %d : {type}
      }}
      func.func @main(%x: {type}) -> {type} {{
        %y = tad.custom_call @f(%x) jvp @f_jvp : ({type}) -> {type}
        %offset = arith.constant 1000.0 : {type}
        %z = arith.addf %y, %offset : {type}
        return %z : {type}
      }}
      {declarations}"""


def scaled(constant):
    return constant + "\n%y = arith.mulf %k, %x : f32"


def first_of(constant, type):
    return scaled(f"""{constant}
        %c0 = arith.constant 0 : index
        %e = tensor.extract %all[%c0] : tensor<2x{type}>
        %k = arith.extf %e : {type} to f32""")


Path("scale.c").write_text(
    """float scale(float x) { return -6 * x; }
       float first(float *block, float *data, long offset, long size, long stride) {
         return -6 * *data;
       }"""
)
subprocess.run(["cc", "-shared", "-fPIC", "scale.c", "-o", "scale.so"], check=True)
SIX = "%k = arith.constant -6.0 : f32"
RESOURCE = '{-# dialect_resources: {builtin: {w: "0x0200000000C60000"}} #-}'

# Each is -6x.
for body, declarations in [
    (scaled("%h = arith.constant -6.0 : f16\n%k = arith.extf %h : f16 to f32"), ""),
    (first_of("%all = arith.constant dense<[-6.0, 1.0]> : tensor<2xf8E4M3FN>", "f8E4M3FN"), ""),
    (first_of("%all = arith.constant sparse<[[0]], [-6.0]> : tensor<2xbf16>", "bf16"), ""),
    (first_of("%all = arith.constant dense_resource<w> : tensor<2xf16>", "f16"), RESOURCE),
    (
        scaled("""%g = memref.get_global @g : memref<f16>
        %h = memref.load %g[] : memref<f16>
        %k = arith.extf %h : f16 to f32"""),
        'memref.global "private" constant @g : memref<f16> = dense<-6.0>',
    ),
    (
        f"""{SIX}
        %h = arith.truncf %x : f32 to bf16
        %w = arith.extf %h : bf16 to f32
        %y = arith.mulf %k, %w : f32""",
        "",
    ),
    (scaled("%i = arith.constant 0xC0C00000 : i32\n%k = arith.bitcast %i : i32 to f32"), ""),
    (
        scaled("""%h = arith.constant -1.5 : f16
        %s = arith.constant 5.0 : f32
        %k = arith.scaling_extf %h, %s : f16, f32 to f32"""),
        "",
    ),
    (
        f"""{SIX}
        %i = arith.bitcast %x : f32 to i32
        %one = arith.constant 0x00800000 : i32
        %j = arith.addi %i, %one : i32
        %twice = arith.bitcast %j : i32 to f32
        %same = arith.subf %twice, %x : f32
        %y = arith.mulf %k, %same : f32""",
        "",
    ),
    ("%y = func.call @scale(%x) : (f32) -> f32", "func.func private @scale(f32) -> f32"),
    (
        """%t = tensor.from_elements %x : tensor<1xf32>
        %h = "tosa.const"() {values = dense<-6.0> : tensor<1xf16>} : () -> tensor<1xf16>
        %k = tosa.cast %h : (tensor<1xf16>) -> tensor<1xf32>
        %shift = "tosa.const"() {values = dense<0> : tensor<1xi8>} : () -> tensor<1xi8>
        %p = tosa.mul %t, %k, %shift : (tensor<1xf32>, tensor<1xf32>, tensor<1xi8>) -> tensor<1xf32>
        %c0 = arith.constant 0 : index
        %y = tensor.extract %p[%c0] : tensor<1xf32>""",
        "",
    ),
]:
    for slope, verdict in [(-6, (0, "1 agree")), (-6.1, (1, "0 agree, 1 differ"))]:
        program = with_rule(body, slope, declarations)
        assert check(program, "--input=0.7", "--shared-libs=scale.so") == verdict, program

# A buffer that an external function reads cannot be widened.
BUFFER = """%b = memref.alloca() : memref<1xf32>
    %c0 = arith.constant 0 : index
    memref.store %x, %b[%c0] : memref<1xf32>
    %y = func.call @first(%b) : (memref<1xf32>) -> f32"""
for slope, status in [(-6, 0), (0, 1), (-7, 1)]:
    program = with_rule(BUFFER, slope, "func.func private @first(memref<1xf32>) -> f32")
    assert check(program, "--input=0.7", "--shared-libs=scale.so")[0] == status

for type in ["f16", "bf16"]:
    body = f"%y = arith.addf %x, %x : {type}"
    assert check(with_rule(body, 2, type=type), "--input=0.7") == (0, "1 agree")
    assert check(with_rule(body, 2.25, type=type), "--input=0.7") == (1, "0 agree, 1 differ")


def perceptron(activation, type):
    """The squared outputs of 784-128-128-10 units, on a batch of 64."""
    sizes = [784, 128, 128, 10]
    shapes, lines = [], []
    for i, (m, n) in enumerate(zip(sizes, sizes[1:], strict=False)):
        shapes += [(m, n), (n,)]
        x, w, b, y = (f"tensor<{shape}x{type}>" for shape in [f"64x{m}", f"{m}x{n}", n, f"64x{n}"])
        lines.append(f"""
          %zero{i} = arith.constant dense<0.0> : {y}
          %bias{i} = linalg.broadcast ins(%a{2 * i + 1} : {b}) outs(%zero{i} : {y}) dimensions = [0]
          %z{i} = linalg.matmul ins(%h{i}, %a{2 * i} : {x}, {w}) outs(%bias{i} : {y}) -> {y}
          %h{i + 1} = {activation.format(i=i)} : {y}""")
    shapes.append((64, 784))
    random = np.random.default_rng(0)
    arrays = [random.normal(size=shape) / np.sqrt(shape[0]) for shape in shapes]
    np.savez("perceptron.npz", *arrays[:-1], 8 * arrays[-1])
    names = [f"%a{i}" for i in range(6)] + ["%h0"]
    types = [f"tensor<{'x'.join(map(str, shape))}x{type}>" for shape in shapes]
    arguments = ", ".join(map(": ".join, zip(names, types, strict=True)))
    return f"""func.func @main({arguments}) -> tensor<{type}> {{
      {"".join(lines)}
      %squares = arith.mulf %z2, %z2 : {y}
      %start = arith.constant dense<0.0> : tensor<{type}>
      %loss = linalg.reduce {{ arith.addf }} ins(%squares : {y}) outs(%start : tensor<{type}>)
          dimensions = [0, 1]
      return %loss : tensor<{type}>
    }}"""


RELU, TANH = "arith.maximumf %z{i}, %zero{i}", "math.tanh %z{i}"
FLAGS = "--input=@perceptron.npz", "--threads=1"
for activation in [RELU, TANH]:
    assert check(perceptron(activation, "f32"), *FLAGS) == (0, "778 agree")
status, summary = check(perceptron(RELU, "bf16"), *FLAGS)
assert status == 0 and "off by rounding" in summary
