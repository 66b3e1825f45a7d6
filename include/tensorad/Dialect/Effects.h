// What ops read and write in memory, whatever their dialect.

#ifndef TENSORAD_DIALECT_EFFECTS_H
#define TENSORAD_DIALECT_EFFECTS_H

#include "mlir/IR/SymbolTable.h"
#include "llvm/ADT/EquivalenceClasses.h"

namespace mlir::tad {

/// Whether a value of `type` may refer to memory. Any type may, except numbers,
/// tensors and vectors of them, and functions.
bool isHandle(Type type);

/// The identity of a handle, of a global's name, or of a resource.
using MemoryPlace = const void *;

/// How one op uses memory, by itself or through the functions that it calls.
struct MemoryAccess {
  /// What the op names. It may make any of these refer to any other.
  SmallVector<MemoryPlace, 2> places;
  bool reads = false;
  bool writes = false;
  /// Whether a global or a resource is among `places`.
  bool isNamed = false;
  /// Whether it may also use memory that it does not name.
  bool isUnknown = false;
  /// Whether code that we cannot see may use its places too.
  bool exposes = false;
};

/// Sorts the places of a function into classes that may alias. Two arguments
/// are taken not to.
class MemoryModel {
public:
  MemoryAccess getAccess(Operation *op);

  /// Finds the classes among the places that the ops in `root` name.
  void findAliases(Operation *root);

  /// The place that stands for all that `place` may alias.
  MemoryPlace getClass(MemoryPlace place) {
    return aliases.getOrInsertLeaderValue(place);
  }
  /// Whether an op with unknown effects may reach `place` without naming it.
  bool isExposed(MemoryPlace place) {
    return exposed.contains(getClass(place));
  }

private:
  void addOwnAccess(Operation *op, MemoryAccess &access);
  void addGlobal(Operation *user, SymbolRefAttr name, MemoryAccess &access);
  const MemoryAccess &summarize(Operation *callee);

  SymbolTableCollection symbols;
  DenseMap<Operation *, MemoryAccess> summaries;
  llvm::EquivalenceClasses<MemoryPlace> aliases;
  DenseSet<MemoryPlace> exposed;
};

} // namespace mlir::tad

#endif // TENSORAD_DIALECT_EFFECTS_H
