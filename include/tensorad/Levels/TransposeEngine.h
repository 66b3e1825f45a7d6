// Runs a linear computation backwards, from cotangents to cotangents.

#ifndef TENSORAD_LEVELS_TRANSPOSEENGINE_H
#define TENSORAD_LEVELS_TRANSPOSEENGINE_H

#include "tensorad/Levels/Linearity.h"

#include "mlir/IR/Builders.h"
#include "mlir/IR/IRMapping.h"

namespace mlir::tad {

/// Builds the transpose of linear ops, which it leaves as they are.
///
///   dy = A dx   gives   ct dx += transpose(A) ct dy
///
/// A rule builds with the engine. A zero cotangent is a null value, and a rule
/// is called only if some result of its op has a cotangent that is not.
class TransposeEngine : public OpBuilder {
public:
  TransposeEngine(const Linearity &linearity, MLIRContext *context)
      : OpBuilder(context), linearity(linearity) {}

  /// An engine for a region of the op at hand, which builds at the end of
  /// `block`. It starts without cotangents.
  TransposeEngine nest(Block *block) const;

  /// Transposes `ops`, last first.
  LogicalResult transpose(ArrayRef<Operation *> ops);

  /// Copies the primal ops of `block`, gives each value that it yields its seed
  /// if that is not null, and transposes the linear ops.
  LogicalResult transpose(Block &block, ArrayRef<Value> seeds);

  const Linearity &getLinearity() const { return linearity; }
  bool isLinear(Value value) const { return linearity.contains(value); }

  /// For a value that is not linear: its copy at the insertion point.
  Value getPrimal(Value value) const;
  SmallVector<Value> getPrimals(ValueRange values) const;
  SmallVector<OpFoldResult> getPrimals(ArrayRef<OpFoldResult> values) const;
  void setPrimal(Value value, Value copy) { primals.map(value, copy); }

  /// The sizes of a value, linear or not.
  SmallVector<OpFoldResult> getSizes(Value value);

  /// What has been added up for `linear` so far.
  Value getCotangent(Value linear) const { return cotangents.lookup(linear); }
  Value getCotangentOrZero(Value linear);
  void setCotangent(Value linear, Value cotangent);

  /// Adds what `build` returns to the cotangent of `operand`, which `op` uses
  /// as a term. A term that is not linear must be zero, and is skipped.
  LogicalResult accumulate(Operation *op, Value operand,
                           function_ref<Value()> build);
  LogicalResult accumulate(Operation *op, Value operand, Value cotangent) {
    return accumulate(op, operand, [&] { return cotangent; });
  }

  LogicalResult emitNotLinear(Operation *op) const {
    return linearity.emitNotLinear(op);
  }

private:
  const TransposeEngine &getRoot() const;

  const Linearity &linearity;
  const TransposeEngine *parent = nullptr;
  IRMapping primals;
  DenseMap<Value, Value> cotangents;
  /// Set on the outermost engine, when any has reported a missing zero.
  mutable bool isAborted = false;
};

} // namespace mlir::tad

#endif // TENSORAD_LEVELS_TRANSPOSEENGINE_H
