"""A perceptron with and without dropout.

The generator's seed is an `ml_program` global, for which the back end has only a fallback.
"""

from itertools import pairwise

import numpy as np
from case import OUTPUT, TensorAD, save, time_in_turn
from report import Table, format_time
from workloads import Random

BATCH, WIDTHS = 128, (784, 256, 128, 10)

HEADER = """
#all = affine_map<(i, j) -> (i, j)>
#row = affine_map<(i, j) -> (j)>
ml_program.global private mutable @global_seed(dense<0> : tensor<i64>) : tensor<i64>
"""

CONSTANTS = """
  %zero = arith.constant 0.0 : f32
  %keep = arith.constant 0.8 : f32
  %keep64 = arith.constant 0.8 : f64
  %scale = arith.constant 5.4210108624275222e-20 : f64
  %c32 = arith.constant 32 : i64
  %multiplier = arith.constant 6364136223846793005 : i64
  %increment = arith.constant 1442695040888963407 : i64
"""

# `$N` is the layer's number, `$T` the type of its result and `$E` that without its element.
LINEAR = """
  %empty$N = tensor.empty() : $T
  %zeros$N = linalg.fill ins(%zero : f32) outs(%empty$N : $T) -> $T
  %product$N = linalg.matmul ins($X, %w$N : $IN, $W) outs(%zeros$N : $T) -> $T
  %linear$N = linalg.generic {indexing_maps = [#all, #row, #all], $PARALLEL}
      ins(%product$N, %b$N : $T, $B) outs(%empty$N : $T) {
  ^bb0(%p: f32, %b: f32, %out: f32):
    %sum = arith.addf %p, %b : f32
    linalg.yield %sum : f32
  } -> $T
"""

RELU = """
  %relu$N = linalg.generic {indexing_maps = [#all, #all], $PARALLEL}
      ins(%linear$N : $T) outs(%empty$N : $T) {
  ^bb0(%v: f32, %out: f32):
    %positive = arith.cmpf ugt, %v, %zero : f32
    %r = arith.select %positive, %v, %zero : f32
    linalg.yield %r : f32
  } -> $T
"""


def square_and_swap(source: str, addend: str, name: str) -> str:
    """A round of the counter-based generator "Squares": a square, a sum, and a rotation."""
    return f"""
    %{name}2 = arith.muli %{source}, %{source} : i64
    %{name}Sum = arith.addi %{name}2, %{addend} : i64
    %{name}Low = arith.shrui %{name}Sum, %c32 : i64
    %{name}High = arith.shli %{name}Sum, %c32 : i64
    %{name} = arith.ori %{name}Low, %{name}High : i64"""


ROUNDS = "".join(map(square_and_swap, "yefg", "yzyz", "efgh"))
DROPOUT = f"""
  %state$N = ml_program.global_load @global_seed : tensor<i64>
  %old$N = tensor.extract %state$N[] : tensor<i64>
  %scaled$N = arith.muli %old$N, %multiplier : i64
  %key$N = arith.addi %scaled$N, %increment : i64
  %next$N = tensor.insert %key$N into %state$N[] : tensor<i64>
  ml_program.global_store @global_seed = %next$N : tensor<i64>
  %width$N = arith.constant $WIDTH : i64
  %doubles$N = tensor.empty() : $Ef64>
  %uniform$N = linalg.generic {{indexing_maps = [#all], $PARALLEL}} outs(%doubles$N : $Ef64>) {{
  ^bb0(%out: f64):
    %i = linalg.index 0 : index
    %j = linalg.index 1 : index
    %i64 = arith.index_cast %i : index to i64
    %j64 = arith.index_cast %j : index to i64
    %start = arith.muli %i64, %width$N : i64
    %counter = arith.addi %start, %j64 : i64
    %y = arith.muli %counter, %key$N : i64
    %z = arith.addi %y, %key$N : i64{ROUNDS}
    %last2 = arith.muli %h, %h : i64
    %last = arith.addi %last2, %y : i64
    %low = arith.shrui %last, %c32 : i64
    %bits = arith.xori %hSum, %low : i64
    %real = arith.uitofp %bits : i64 to f64
    %unit = arith.mulf %real, %scale : f64
    linalg.yield %unit : f64
  }} -> $Ef64>
  %flags$N = tensor.empty() : $Ei1>
  %mask$N = linalg.generic {{indexing_maps = [#all, #all], $PARALLEL}}
      ins(%uniform$N : $Ef64>) outs(%flags$N : $Ei1>) {{
  ^bb0(%u: f64, %out: i1):
    %kept = arith.cmpf olt, %u, %keep64 : f64
    linalg.yield %kept : i1
  }} -> $Ei1>
  %factor$N = arith.uitofp %mask$N : $Ei1> to $T
  %masked$N = arith.mulf %factor$N, %relu$N : $T
  %dropout$N = linalg.generic {{indexing_maps = [#all, #all], $PARALLEL}}
      ins(%masked$N : $T) outs(%empty$N : $T) {{
  ^bb0(%v: f32, %out: f32):
    %r = arith.divf %v, %keep : f32
    linalg.yield %r : f32
  }} -> $T
"""

LOSS = """
  %squares = arith.mulf %linear$N, %linear$N : $T
  %nothing = arith.constant dense<0.0> : tensor<f32>
  %loss = linalg.reduce {arith.addf} ins(%squares : $T) outs(%nothing : tensor<f32>)
      dimensions = [0, 1]
  return %loss : tensor<f32>
"""


def write_perceptron(has_dropout: bool) -> str:
    """Takes the weights and the bias of each layer, and then a batch."""
    arguments, body, source = [], CONSTANTS, "%x"
    for number, (before, width) in enumerate(pairwise(WIDTHS)):
        hidden = RELU + DROPOUT * has_dropout
        text = LINEAR + (LOSS if number == len(WIDTHS) - 2 else hidden)
        weights, bias = f"tensor<{before}x{width}xf32>", f"tensor<{width}xf32>"
        for name, value in {
            "$PARALLEL": 'iterator_types = ["parallel", "parallel"]',
            "$WIDTH": str(width),
            "$IN": f"tensor<{BATCH}x{before}xf32>",
            "$T": "$Ef32>",
            "$E": f"tensor<{BATCH}x{width}x",
            "$W": weights,
            "$B": bias,
            "$X": source,
            "$N": str(number),
        }.items():
            text = text.replace(name, value)
        arguments += [f"%w{number}: {weights}", f"%b{number}: {bias}"]
        body += text
        source = f"%dropout{number}" if has_dropout else f"%relu{number}"
    arguments.append(f"%x: tensor<{BATCH}x{WIDTHS[0]}xf32>")
    return f"{HEADER}func.func @main({', '.join(arguments)}) -> tensor<f32> {{{body}}}\n"


def measure_dropout() -> None:
    plain = save("perceptron.mlir", write_perceptron(has_dropout=False))
    dropout = save("perceptron-dropout.mlir", write_perceptron(has_dropout=True))
    random, inputs = Random(), OUTPUT / "perceptron.npz"
    layers = [array for shape in pairwise(WIDTHS) for array in random.layer(*shape)]
    np.savez(inputs, *layers, random.single(BATCH, WIDTHS[0]))
    derive = f"--derive=mode=value_and_grad wrt={','.join(map(str, range(len(layers))))}"
    table = Table("A perceptron with dropout, on one core", "", "Without", "With", "Ratio")
    for name, flags in ("value", []), ("value and gradient", [derive]):
        seconds = time_in_turn(
            {
                kind: TensorAD([program, f"--input=@{inputs}", *flags])
                for kind, program in (("without", plain), ("with", dropout))
            }
        )
        ratio = seconds["with"] / seconds["without"]
        table.add(name, *map(format_time, seconds.values()), f"{ratio:.2f}")
