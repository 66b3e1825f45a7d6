// What ops read and write in memory, whatever their dialect.

#ifndef TENSORAD_DIALECT_EFFECTS_H
#define TENSORAD_DIALECT_EFFECTS_H

#include "mlir/IR/SymbolTable.h"

namespace mlir::tad {

/// Whether a value of `type` may refer to memory. Any type may, except numbers,
/// types with tangents, tensors and vectors of these, and functions.
bool isHandle(Type type);

/// An abstract location: the identity of a handle, of a global's name, or of a
/// side-effect resource.
using MemoryPlace = const void *;

/// How one op uses memory, by itself or through the functions that it calls.
struct MemoryAccess {
  /// The locations that the op names, by its values, symbols or effects.
  SmallVector<MemoryPlace, 2> places;
  bool reads = false;
  bool writes = false;
  /// Whether it may make any two of its places alias.
  bool joins = false;
  /// Whether a global or a resource is among `places`.
  bool isNamed = false;
  /// Whether it may also use memory that it does not name.
  bool isUnknown = false;
  /// Whether its places escape to code that we cannot see.
  bool exposes = false;
  /// Whether it may hand out the bits of a float as an integer.
  bool reinterprets = false;
};

/// Finds the accesses of ops, and remembers those of callees.
class MemoryAccesses {
public:
  MemoryAccess get(Operation *op);

  /// If `op` takes the address of a function: the places that this may use.
  SmallVector<MemoryPlace> getPlacesOfCallbacks(Operation *op);

  /// Whether `place` is a global that one of the ops seen so far has named.
  bool isGlobal(MemoryPlace place) const { return globals.contains(place); }

private:
  Operation *findCallee(Operation *op);
  void addGlobals(Operation *user, MemoryAccess &access);
  MemoryAccess getOwn(Operation *op);
  const MemoryAccess &summarize(Operation *callee);

  SymbolTableCollection symbols;
  DenseMap<Operation *, MemoryAccess> summaries;
  DenseSet<MemoryPlace> globals;
};

} // namespace mlir::tad

#endif // TENSORAD_DIALECT_EFFECTS_H
