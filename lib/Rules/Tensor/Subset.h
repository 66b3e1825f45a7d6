// The part of a tensor that an op reads or writes.

#ifndef TENSORAD_LIB_RULES_TENSOR_SUBSET_H
#define TENSORAD_LIB_RULES_TENSOR_SUBSET_H

#include "mlir/IR/Builders.h"

namespace mlir::tad {

/// The position of an element, or of a slice with its sizes and strides.
struct Subset {
  /// `op` extracts or inserts an element or a slice. Each of its dynamic
  /// operands is looked up through `lookUp`.
  explicit Subset(Operation *op,
                  function_ref<Value(Value)> lookUp = std::identity());

  /// Whether both have the same constants and values.
  bool operator==(const Subset &other) const;

  Value read(OpBuilder &builder, Value whole, Type type) const;
  Value write(OpBuilder &builder, Value whole, Value part) const;

  /// With a stride of zero, several elements of the part are one of the whole.
  void requireDistinctElements(OpBuilder &builder) const;

  /// The same part of `count` rows of a batch, from row `first`.
  Subset inRows(OpFoldResult first, OpFoldResult count) const;

  Location loc;
  SmallVector<OpFoldResult> offsets, sizes, strides;
};

} // namespace mlir::tad

#endif // TENSORAD_LIB_RULES_TENSOR_SUBSET_H
