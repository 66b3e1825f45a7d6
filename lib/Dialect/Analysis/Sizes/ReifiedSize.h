// Asks an op for a size of its result, without leaving IR behind.

#ifndef TENSORAD_LIB_DIALECT_ANALYSIS_SIZES_REIFIEDSIZE_H
#define TENSORAD_LIB_DIALECT_ANALYSIS_SIZES_REIFIEDSIZE_H

#include "SymbolicExpr.h"

#include "mlir/IR/Builders.h"
#include "llvm/ADT/SetVector.h"

namespace mlir::tad {

/// `ReifyRankedShapedTypeOpInterface` describes a size by building IR that
/// computes it. This object holds that IR, just before the op, so that it can
/// be read or copied, and erases it when it goes out of scope.
class ReifiedSize : OpBuilder::Listener {
public:
  explicit ReifiedSize(Variable size);
  ReifiedSize(const ReifiedSize &) = delete;
  ReifiedSize &operator=(const ReifiedSize &) = delete;
  ~ReifiedSize() override;

  /// Whether the op gave the size, by ops that have no effects and do not use
  /// its results. The other methods require this.
  explicit operator bool() const { return bool(reified); }

  /// The size modulo 2^64, if it is a polynomial in values of the program.
  std::optional<SymbolicExpr> evaluate() const;

  /// Computes the size at `builder`. `buildSize` stands in for `tensor.dim`.
  OpFoldResult
  clone(OpBuilder &builder,
        function_ref<OpFoldResult(const SymbolicExpr &)> buildSize) const;

private:
  void notifyOperationInserted(Operation *op, OpBuilder::InsertPoint) override {
    temporaries.insert(op);
  }
  bool findSlice(Operation *described);
  std::optional<SymbolicExpr> matchSizeInProgram(Operation *op) const;

  OpFoldResult reified;
  SetVector<Operation *> temporaries;
  /// The temporaries that `reified` depends on, in order.
  SmallVector<Operation *> slice;
};

} // namespace mlir::tad

#endif // TENSORAD_LIB_DIALECT_ANALYSIS_SIZES_REIFIEDSIZE_H
