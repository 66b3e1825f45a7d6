// Runs a `linalg.generic` on a part of its iteration space.

#ifndef TENSORAD_LOWERING_CPU_TENSORS_SLICING_H
#define TENSORAD_LOWERING_CPU_TENSORS_SLICING_H

#include "mlir/Dialect/Linalg/IR/Linalg.h"

namespace mlir::tad::cpu {

/// The operands of a `tensor.extract_slice` or a `tensor.insert_slice`.
struct Slice {
  /// All of a tensor of the given sizes.
  Slice(OpBuilder &b, ArrayRef<OpFoldResult> sizes)
      : offsets(sizes.size(), b.getIndexAttr(0)), sizes(sizes),
        strides(sizes.size(), b.getIndexAttr(1)) {}

  Value extract(OpBuilder &b, Location loc, Value tensor) const;
  Value insert(OpBuilder &b, Location loc, Value part, Value tensor) const;

  SmallVector<OpFoldResult> offsets, sizes, strides;
};

/// A copy of `op` on `parts` of its operands, in which each loop's index starts
/// from its entry in `starts`.
linalg::GenericOp cloneOnParts(OpBuilder &b, linalg::GenericOp op,
                               ValueRange parts, ArrayRef<OpFoldResult> starts);

} // namespace mlir::tad::cpu

#endif // TENSORAD_LOWERING_CPU_TENSORS_SLICING_H
