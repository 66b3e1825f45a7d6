// The module that is being lifted, and what has been learnt about its buffers.

#ifndef TENSORAD_LIB_DIALECT_TRANSFORMS_BUFFERS_PROGRAM_H
#define TENSORAD_LIB_DIALECT_TRANSFORMS_BUFFERS_PROGRAM_H

#include "View.h"
#include "tensorad/Dialect/Transforms/BuffersToTensors.h"

#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/IR/BuiltinOps.h"
#include "llvm/ADT/MapVector.h"

#include <map>

namespace mlir::tad::buffers {

/// Lifting is optimistic. Where an op shows that an earlier choice was wrong,
/// as that a buffer can keep its shape, it notes a fact and goes on; and the
/// function is then built again. Facts are only added, so this ends.
struct Facts {
  /// Whether one was added during this attempt.
  bool changed = false;
  /// The buffers that stay memory.
  llvm::MapVector<Origin, BufferObstacle> memory;
  /// Those whose staying is no error by itself: poison, structs, C's heap and
  /// LLVM's globals.
  DenseSet<Origin> optional;
  /// The buffers whose addresses matter, as they do to a `reinterpret_cast`.
  DenseSet<Origin> flat;
  /// The buffers that have been left uninitialized, and those of them that must
  /// start as zeros after all: an op reads many elements, written or not.
  DenseSet<Origin> uninitialized, readInBulk;
  /// The element types that `memref.view` gives each buffer of bytes.
  DenseMap<Origin, SetVector<Type>> viewedAs;
  /// The element type of each pointer argument, struct or block of the heap, or
  /// null until an op shows it.
  DenseMap<Origin, Type> pointees;
  /// Whether one of those was found, which voids the other facts.
  bool foundPointee = false;
  /// Which of its buffers each specialization of a callee writes.
  DenseSet<std::pair<Attribute, unsigned>> writtenByCallee;
  /// For a result of a specialization that is a view of one of the buffers that
  /// it takes, the number of that buffer.
  DenseMap<std::pair<Attribute, unsigned>, unsigned> viewedByResult;
  /// The buffers that the ops at a location write, for error messages.
  DenseMap<Location, SetVector<Origin>> writtenAt;
};

/// Rewrites `vector.expandload` and `vector.compressstore` a lane at a time.
void unrollCompressedAccesses(Operation *root);

class Program {
public:
  explicit Program(Operation *module) : symbols(module) {}

  SymbolTable &getSymbols() { return symbols; }

  /// A copy of `function`, outside the module, in which `affine` and `cf` ops
  /// are `scf` ops and parallel loops that use memory are serial. Null if
  /// `function` has no body, or that is not one block.
  func::FuncOp getNormalized(func::FuncOp function);

  /// What an op or function may use through symbols, however indirectly.
  struct Reach {
    /// Of the `memref` and the LLVM dialect.
    SetVector<Operation *> globals;
    /// Whether it calls code that we cannot see.
    bool isOpaque = false;
  };
  Reach getReach(Operation *op);

  /// Whether a call of `function` can be replaced by its body.
  bool isInlinable(func::FuncOp function);
  /// Whether `function` is or calls a recursive one that makes buffers or
  /// views.
  bool recursesOnBuffers(func::FuncOp function);

private:
  const Reach &getReachOfSymbol(Operation *symbol);
  void forEachSymbol(Operation *root, function_ref<void(Operation *)> visit);

  SymbolTable symbols;
  DenseMap<Operation *, OwningOpRef<ModuleOp>> normalized;
  std::map<Operation *, Reach> reaches;
  DenseMap<Operation *, bool> inlinable, recursing;
};

} // namespace mlir::tad::buffers

#endif // TENSORAD_LIB_DIALECT_TRANSFORMS_BUFFERS_PROGRAM_H
