"""Ops on a batch of square matrices that are loops in the IR, where a trace would unroll them."""

from typing import Any

import torch
from torch_mlir import ir

from tensorad.export.rewriting import find_ops, replace

from .own_ops import add_functions, create, like_first

# `steps` steps of Gaussian elimination with complete pivoting, which keep the determinant. They
# leave the pivots on the diagonal, and then the block that remains. A pivot of 0 changes nothing.
ELIMINATE = """
func.func private @{name}(%input: !matrices, %steps: tensor<i64>) -> !matrices {{
  {prologue}
  %no_places = tensor.empty({dynamic}) : !integers
  %eliminated = scf.for %k = %c0 to %count step %c1 iter_args(%a = %input) -> !matrices {{
    %k64 = arith.index_cast %k : index to i64
    %corners = linalg.fill ins(%k64 : i64) outs(%no_places : !integers) -> !integers
    %values = "tad.detach"(%a) : (!matrices) -> !matrices
    %largest:3 = linalg.generic {{indexing_maps = [#bij, #b, #b, #b],
        iterator_types = ["parallel", "reduction", "reduction"]}}
        ins(%values : !matrices)
        outs(%zeros, %corners, %corners : !numbers, !integers, !integers) {{
    ^bb0(%x: !float, %best: !float, %row: i64, %column: i64):
      %i = linalg.index 1 : index
      %j = linalg.index 2 : index
      %nearer = arith.minsi %i, %j : index
      %remains = arith.cmpi sge, %nearer, %k : index
      %size = math.absf %x : !float
      %is_larger = arith.cmpf ogt, %size, %best : !float
      %is_nan = arith.cmpf uno, %x, %x : !float
      %is_better = arith.ori %is_larger, %is_nan : i1
      %wins = arith.andi %remains, %is_better : i1
      %i64 = arith.index_cast %i : index to i64
      %j64 = arith.index_cast %j : index to i64
      %new_best = arith.select %wins, %size, %best : !float
      %new_row = arith.select %wins, %i64, %row : i64
      %new_column = arith.select %wins, %j64, %column : i64
      linalg.yield %new_best, %new_row, %new_column : !float, i64, i64
    }} -> (!numbers, !integers, !integers)
    %swapped = linalg.generic {{indexing_maps = [#b, #b, #bij],
        iterator_types = ["parallel", "parallel", "parallel"]}}
        ins(%largest#1, %largest#2 : !integers, !integers) outs(%empty : !matrices) {{
    ^bb0(%row64: i64, %column64: i64, %out: !float):
      %b = linalg.index 0 : index
      %i = linalg.index 1 : index
      %j = linalg.index 2 : index
      %row = arith.index_cast %row64 : i64 to index
      %column = arith.index_cast %column64 : i64 to index
      %i_is_k = arith.cmpi eq, %i, %k : index
      %j_is_k = arith.cmpi eq, %j, %k : index
      %i_is_row = arith.cmpi eq, %i, %row : index
      %j_is_column = arith.cmpi eq, %j, %column : index
      %other_i = arith.select %i_is_row, %k, %i : index
      %other_j = arith.select %j_is_column, %k, %j : index
      %from_i = arith.select %i_is_k, %row, %other_i : index
      %from_j = arith.select %j_is_k, %column, %other_j : index
      %x = tensor.extract %a[%b, %from_i, %from_j] : !matrices
      %swaps_rows = arith.cmpi ne, %row, %k : index
      %swaps_columns = arith.cmpi ne, %column, %k : index
      %is_odd = arith.xori %swaps_rows, %swaps_columns : i1
      %negates = arith.andi %is_odd, %i_is_k : i1
      %negated = arith.negf %x : !float
      %signed = arith.select %negates, %negated, %x : !float
      linalg.yield %signed : !float
    }} -> !matrices
    %pivots = tensor.extract_slice %swapped[0, %k, %k] [{batch}, 1, 1] [1, 1, 1]
        : !matrices to !numbers
    %rows = tensor.extract_slice %swapped[0, %k, 0] [{batch}, 1, {size}] [1, 1, 1]
        : !matrices to !vectors
    %columns = tensor.extract_slice %swapped[0, 0, %k] [{batch}, {size}, 1] [1, 1, 1]
        : !matrices to !vectors
    %next = linalg.generic {{indexing_maps = [#bij, #b, #bj, #bi, #bij],
        iterator_types = ["parallel", "parallel", "parallel"]}}
        ins(%swapped, %pivots, %rows, %columns : !matrices, !numbers, !vectors, !vectors)
        outs(%empty : !matrices) {{
    ^bb0(%x: !float, %pivot: !float, %above: !float, %left: !float, %out: !float):
      %i = linalg.index 1 : index
      %j = linalg.index 2 : index
      %nearer = arith.minsi %i, %j : index
      %remains = arith.cmpi sgt, %nearer, %k : index
      %has_pivot = arith.cmpf une, %pivot, %zero : !float
      %changes = arith.andi %remains, %has_pivot : i1
      %divisor = arith.select %changes, %pivot, %one : !float
      %multiplier = arith.divf %left, %divisor : !float
      %product = arith.mulf %multiplier, %above : !float
      %difference = arith.subf %x, %product : !float
      %y = arith.select %changes, %difference, %x : !float
      linalg.yield %y : !float
    }} -> !matrices
    scf.yield %next : !matrices
  }}
  return %eliminated : !matrices
}}
"""

# The sum of each matrix's principal minors of its own order, which is at most `steps`. The
# recurrence of Faddeev and LeVerrier divides by no element, so it has every derivative at 0.
SUM_MINORS = """
func.func private @{name}(%input: !matrices, %steps: tensor<i64>, %orders: !numbers) -> !numbers {{
  {prologue}
  %ones = linalg.fill ins(%one : !float) outs(%no_numbers : !numbers) -> !numbers
  %blank = linalg.fill ins(%zero : !float) outs(%empty : !matrices) -> !matrices
  %last:3 = scf.for %k = %c0 to %count step %c1
      iter_args(%p = %blank, %sums = %ones, %found = %zeros) -> (!matrices, !numbers, !numbers) {{
    %k64 = arith.index_cast %k : index to i64
    %before = arith.sitofp %k64 : i64 to !float
    %order = arith.addf %before, %one : !float
    %products = linalg.batch_matmul ins(%input, %p : !matrices, !matrices)
        outs(%blank : !matrices) -> !matrices
    %next_p = linalg.generic {{indexing_maps = [#bij, #b, #bij, #bij],
        iterator_types = ["parallel", "parallel", "parallel"]}}
        ins(%input, %sums, %products : !matrices, !numbers, !matrices) outs(%empty : !matrices) {{
    ^bb0(%x: !float, %sum: !float, %product: !float, %out: !float):
      %scaled = arith.mulf %x, %sum : !float
      %difference = arith.subf %scaled, %product : !float
      linalg.yield %difference : !float
    }} -> !matrices
    %next_sums = linalg.generic {{indexing_maps = [#bij, #b],
        iterator_types = ["parallel", "reduction", "reduction"]}}
        ins(%next_p : !matrices) outs(%zeros : !numbers) {{
    ^bb0(%x: !float, %sum: !float):
      %i = linalg.index 1 : index
      %j = linalg.index 2 : index
      %is_diagonal = arith.cmpi eq, %i, %j : index
      %share = arith.divf %x, %order : !float
      %term = arith.select %is_diagonal, %share, %zero : !float
      %total = arith.addf %sum, %term : !float
      linalg.yield %total : !float
    }} -> !numbers
    %wanted = linalg.fill ins(%order : !float) outs(%no_numbers : !numbers) -> !numbers
    %is_wanted = arith.cmpf oeq, %orders, %wanted : !numbers
    %next_found = arith.select %is_wanted, %next_sums, %found : tensor<{extent}xi1>, !numbers
    scf.yield %next_p, %next_sums, %next_found : !matrices, !numbers, !numbers
  }}
  return %last#2 : !numbers
}}
"""

ALIASES = """
!float = {element}
!numbers = tensor<{extent}x{element}>
!integers = tensor<{extent}xi64>
!vectors = tensor<{extent}x{size}x{element}>
!matrices = tensor<{extent}x{size}x{size}x{element}>
#b = affine_map<(b, i, j) -> (b)>
#bi = affine_map<(b, i, j) -> (b, i)>
#bj = affine_map<(b, i, j) -> (b, j)>
#bij = affine_map<(b, i, j) -> (b, i, j)>
"""
PROLOGUE = """
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %zero = arith.constant 0.0 : !float
  %one = arith.constant 1.0 : !float
  %count64 = tensor.extract %steps[] : tensor<i64>
  %count = arith.index_cast %count64 : i64 to index
  %batch = tensor.dim %input, %c0 : !matrices
  %empty = tensor.empty({dynamic}) : !matrices
  %no_numbers = tensor.empty({dynamic}) : !numbers
  %zeros = linalg.fill ins(%zero : !float) outs(%no_numbers : !numbers) -> !numbers
"""
FUNCTIONS = {"eliminate": ELIMINATE, "sum_minors": SUM_MINORS}

torch.library.define("tensorad::eliminate", "(Tensor a, Tensor steps) -> Tensor")
torch.library.register_fake("tensorad::eliminate", like_first)
torch.library.define("tensorad::sum_minors", "(Tensor a, Tensor steps, Tensor orders) -> Tensor")
torch.library.register_fake("tensorad::sum_minors", lambda a, *_: a.new_empty(a.size(0)))


def write_function(template: str, name: str, matrices: Any) -> str:
    is_dynamic = matrices.is_dynamic_dim(0)
    fields = {
        "name": name,
        "element": matrices.element_type,
        "size": matrices.shape[1],
        "extent": "?" if is_dynamic else matrices.shape[0],
        "batch": "%batch" if is_dynamic else matrices.shape[0],
        "dynamic": "%batch" if is_dynamic else "",
    }
    return (ALIASES + template).format(prologue=PROLOGUE.format(**fields), **fields)


def define_loops(module: Any) -> None:
    names: dict[tuple[str, str], str] = {}
    for kind, template in FUNCTIONS.items():
        for op in find_ops(module, f"tad.{kind}"):
            matrices = op.operands[0].type
            if (key := (kind, str(matrices))) not in names:
                names[key] = f"{kind}{len(names)}"
                add_functions(module, write_function(template, names[key], matrices))
            callee = ir.FlatSymbolRefAttr.get(names[key])
            with ir.InsertionPoint(op), op.location:
                call = create("func.call", op.result.type, *op.operands, callee=callee)
            replace(op, [call])
