// The operands of a `tensor.extract_slice` or a `tensor.insert_slice`.

#ifndef TENSORAD_DIALECT_SLICE_H
#define TENSORAD_DIALECT_SLICE_H

#include "mlir/Dialect/Tensor/IR/Tensor.h"

namespace mlir::tad {

struct Slice {
  /// All of a tensor of the given sizes.
  Slice(OpBuilder &b, ArrayRef<OpFoldResult> sizes)
      : offsets(sizes.size(), b.getIndexAttr(0)), sizes(sizes),
        strides(sizes.size(), b.getIndexAttr(1)) {}

  Value extract(OpBuilder &b, Location loc, Value tensor) const {
    return tensor::ExtractSliceOp::create(b, loc, tensor, offsets, sizes,
                                          strides);
  }
  Value insert(OpBuilder &b, Location loc, Value part, Value tensor) const {
    return tensor::InsertSliceOp::create(b, loc, part, tensor, offsets, sizes,
                                         strides);
  }

  SmallVector<OpFoldResult> offsets, sizes, strides;
};

} // namespace mlir::tad

#endif // TENSORAD_DIALECT_SLICE_H
