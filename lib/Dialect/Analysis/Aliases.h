// Which handles may refer to the same memory.

#ifndef TENSORAD_LIB_DIALECT_ANALYSIS_ALIASES_H
#define TENSORAD_LIB_DIALECT_ANALYSIS_ALIASES_H

#include "tensorad/Dialect/Effects.h"

#include "llvm/ADT/EquivalenceClasses.h"

namespace mlir::tad {

/// Sorts the places of a function into classes, wherever in it they meet. Two
/// arguments are taken to be distinct, unless a caller shows otherwise.
class Aliases {
public:
  Aliases(Operation *function, MemoryAccesses &accesses)
      : Aliases(function, accesses, {}) {}

  /// The place that stands for all that `place` may alias.
  MemoryPlace getClass(MemoryPlace place) {
    return classes.getOrInsertLeaderValue(place);
  }
  /// Whether an op with unknown effects may reach `place` without naming it.
  bool isExposed(MemoryPlace place) {
    return exposed.contains(getClass(place));
  }

private:
  /// `callees` are those whose callers are being searched, the nearest last.
  Aliases(Operation *function, MemoryAccesses &accesses,
          ArrayRef<Operation *> callees);
  bool joinAlongControlFlow(Operation *op);
  void joinAsCallersDo(Operation *function, MemoryAccesses &accesses,
                       ArrayRef<Operation *> callees);
  void joinArguments(ValueRange arguments, ValueRange operands, Aliases &caller,
                     const MemoryAccesses &accesses);

  llvm::EquivalenceClasses<MemoryPlace> classes;
  DenseSet<MemoryPlace> exposed;
};

} // namespace mlir::tad

#endif // TENSORAD_LIB_DIALECT_ANALYSIS_ALIASES_H
