// Which handles may refer to the same memory.

#ifndef TENSORAD_LIB_DIALECT_ANALYSIS_ALIASES_H
#define TENSORAD_LIB_DIALECT_ANALYSIS_ALIASES_H

#include "tensorad/Dialect/Effects.h"

#include "llvm/ADT/EquivalenceClasses.h"

namespace mlir::tad {

/// A flow-insensitive alias analysis by unification, as Steensgaard's: two
/// places share a class if any op of the function may make them alias. Two
/// arguments are taken to be distinct, unless a caller shows otherwise.
class Aliases {
public:
  Aliases(Operation *function, MemoryAccesses &accesses)
      : Aliases(function, accesses, {}) {}

  /// The representative of the alias class of `place`.
  MemoryPlace getClass(MemoryPlace place) {
    return classes.getOrInsertLeaderValue(place);
  }
  /// Whether an op with unknown effects may reach `place` without naming it.
  bool isExposed(MemoryPlace place) {
    return exposed.contains(getClass(place));
  }

private:
  /// For a caller that is analysed on behalf of the chain `callees`, of which
  /// it calls the last.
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
