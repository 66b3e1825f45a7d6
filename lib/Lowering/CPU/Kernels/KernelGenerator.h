// The kernels of a module: functions that each run one loop nest.

#ifndef TENSORAD_LIB_LOWERING_CPU_KERNELS_KERNELGENERATOR_H
#define TENSORAD_LIB_LOWERING_CPU_KERNELS_KERNELGENERATOR_H

#include "LoopNest.h"
#include "Lowering/CPU/Target.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "mlir/IR/SymbolTable.h"
#include "llvm/ADT/FoldingSet.h"

#include <map>

namespace mlir::tad::cpu {

/// Everything that the code of a kernel depends on.
using Signature = llvm::FoldingSetNodeID;

/// A kernel is named by this, its kind and sizes, a dot, and a number.
constexpr StringLiteral kernelPrefix = "tad.kernel.";

class Library {
public:
  Library(SymbolTable &symbols, Target target)
      : symbols(symbols), target(target) {}

  const Target &getTarget() const { return target; }

  /// Emits a call of the kernel for `nest`, on several threads if it is large.
  void run(Emitter &b, Nest nest);
  /// The same on the calling thread.
  void runSerially(Emitter &b, Nest nest);

  /// A nest that copies `from` to `to`. It fills, if `from` is a splat.
  Nest getCopy(ArrayRef<Index> sizes, Access from, Access to);
  /// A nest that gives an output of `nest` the value of its splat.
  Nest getFill(const Nest &nest, const Access &output);
  /// A nest that folds `from` into `to`.
  Nest getReduction(vector::CombiningKind kind, ArrayRef<Index> sizes,
                    Access from, Access to);

  /// Calls the function with `signature`, which `emit` defines on first use.
  /// What one pointer argument writes, no other may reach.
  void call(Emitter &b, StringRef name, const Signature &signature,
            ValueRange arguments,
            function_ref<void(Emitter &, ValueRange)> emit);

private:
  Nest getTransfer(std::optional<vector::CombiningKind> kind,
                   ArrayRef<Index> sizes, Access from, Access to);

  SymbolTable &symbols;
  Target target;
  std::map<Signature, StringAttr> functions;
  DenseMap<std::pair<Type, int>, std::unique_ptr<Block>> transfers;
};

// The emitters of kernels. The first two decline a nest of another form.

LogicalResult emitContraction(Emitter &b, Library &library, const Nest &nest);
LogicalResult emitTranspose(Emitter &b, Library &library, const Nest &nest);
void emitLoops(Emitter &b, Library &library, Nest nest);

/// Emits `nest` as one task for each thread, unless it is too small for that
/// or has no loop to divide.
LogicalResult emitTasks(Emitter &b, Library &library, const Nest &nest);

} // namespace mlir::tad::cpu

#endif // TENSORAD_LIB_LOWERING_CPU_KERNELS_KERNELGENERATOR_H
