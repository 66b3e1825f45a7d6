// Builds the `linalg.generic` of one statement.

#ifndef TENSORAD_LIB_DIALECT_TRANSFORMS_RAISING_PAYLOAD_H
#define TENSORAD_LIB_DIALECT_TRANSFORMS_RAISING_PAYLOAD_H

#include "Dialect/Utils/GenericBuilderBase.h"
#include "Subscripts.h"

namespace mlir::tad::raising {

/// The scalar ops of a nest that some values need, and what those start from.
struct BackwardSlice {
  /// Stops at `given`, and at the reads of slices other than `computed`.
  BackwardSlice(const Nest &nest, ArrayRef<Value> roots, ArrayRef<Value> given,
                Value computed = {});
  /// What `statement` needs, with the conditions of the branches round it.
  BackwardSlice(const Nest &nest, const Statement &statement,
                ArrayRef<Value> given = {});

  SetVector<Value> values;
  /// Those of `values` that are elements of slices.
  SmallVector<Value> reads;
};

/// Copies a backward slice into the body of a generic over some loops of the
/// nest. The loops themselves disappear, and branches stay.
class PayloadBuilder : public GenericBuilderBase {
public:
  PayloadBuilder(OpBuilder &outer, InvariantBuilder &invariants,
                 const Nest &nest, Location loc, const Domain &loops,
                 ArrayRef<OpFoldResult> trips, const BackwardSlice &slice);

  /// The element of `input`, which may also be a scalar.
  Value read(Indexed input);
  Value write(Indexed output) { return addOutput(output); }
  void bind(Value original, Value copy) { copies.map(original, copy); }

  /// Copies the slice, all of whose sources must be bound, and returns the copy
  /// of `value`. That is `otherwise` on a trip that does not reach `user`.
  Value compute(Value value, Operation *user = nullptr, Value otherwise = {});

  Value finish(Value element);

private:
  Value copy(Block &block);
  Value copy(scf::IfOp op);
  void copyScalar(Operation *op);
  Value getCounter(const Loop &loop);

  InvariantBuilder &invariants;
  const Nest &nest;
  const Domain &loops;
  const BackwardSlice &slice;
  Region region;
  IRMapping copies;
  /// The arguments of `compute`.
  Value wanted, otherwise;
  Operation *user = nullptr;
};

} // namespace mlir::tad::raising

#endif // TENSORAD_LIB_DIALECT_TRANSFORMS_RAISING_PAYLOAD_H
