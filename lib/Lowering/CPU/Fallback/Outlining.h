// Moves consecutive ops into a function of their own.

#ifndef TENSORAD_LIB_LOWERING_CPU_FALLBACK_OUTLINING_H
#define TENSORAD_LIB_LOWERING_CPU_FALLBACK_OUTLINING_H

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/IR/SymbolTable.h"

namespace mlir::tad::cpu {

/// The ops of one block from `first` to `last`, both included.
struct OpRange {
  Operation *first, *last;

  Block::iterator begin() const { return first->getIterator(); }
  Block::iterator end() const { return std::next(last->getIterator()); }
};

/// Replaces `range` with a call of a new private function, which takes what the
/// ops use and returns what is used after them. Scalar constants are copied
/// into it. `destinations` maps a result to the earlier tensor that it updates,
/// whose argument is marked as a `tad.destination`.
std::pair<func::FuncOp, func::CallOp>
outline(OpRange range, const Twine &name, SymbolTable &symbols,
        const DenseMap<Value, Value> &destinations);

/// The keys of a set in which functions are equal if they differ only in their
/// names and locations.
struct FunctionEquivalence : llvm::DenseMapInfo<func::FuncOp> {
  static unsigned getHashValue(func::FuncOp function);
  static bool isEqual(func::FuncOp lhs, func::FuncOp rhs);
};

} // namespace mlir::tad::cpu

#endif // TENSORAD_LIB_LOWERING_CPU_FALLBACK_OUTLINING_H
