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
using KernelKey = llvm::FoldingSetNodeID;

/// A kernel is named by this, its kind and sizes, a dot, and a number.
constexpr StringLiteral kernelPrefix = "tad.kernel.";

class KernelGenerator {
public:
  KernelGenerator(SymbolTable &symbols, Target target)
      : symbols(symbols), target(target) {}

  const Target &getTarget() const { return target; }

  /// Emits a call of the kernel for `nest`, on several threads if it is large.
  void emitCall(Emitter &b, LoopNest nest);
  /// The same on the calling thread.
  void emitSerialCall(Emitter &b, LoopNest nest);

  /// A nest that copies `from` to `to`. It fills, if `from` is a splat.
  LoopNest getCopy(ArrayRef<Index> sizes, Access from, Access to);
  /// A nest that gives an output of `nest` the value of its splat.
  LoopNest getFill(const LoopNest &nest, const Access &output);
  /// A nest that folds `from` into `to`.
  LoopNest getReduction(vector::CombiningKind kind, ArrayRef<Index> sizes,
                        Access from, Access to);

  /// Calls the function with `signature`, which `emit` defines on first use.
  /// What one pointer argument writes, no other may reach.
  void call(Emitter &b, StringRef name, const KernelKey &key,
            ValueRange arguments,
            function_ref<void(Emitter &, ValueRange)> emit);

private:
  LoopNest getTransfer(std::optional<vector::CombiningKind> kind,
                       ArrayRef<Index> sizes, Access from, Access to);

  SymbolTable &symbols;
  Target target;
  std::map<KernelKey, StringAttr> functions;
  DenseMap<std::pair<Type, int>, std::unique_ptr<Block>> transfers;
};

// The emitters of kernels. The first two decline a nest of another form.

LogicalResult emitContraction(Emitter &b, KernelGenerator &kernels,
                              const LoopNest &nest);
LogicalResult emitTranspose(Emitter &b, KernelGenerator &kernels,
                            const LoopNest &nest);
void emitLoops(Emitter &b, KernelGenerator &kernels, LoopNest nest);

/// Emits `nest` as one task for each thread, unless it is too small for that
/// or has no loop to divide.
LogicalResult emitTasks(Emitter &b, KernelGenerator &kernels,
                        const LoopNest &nest);

} // namespace mlir::tad::cpu

#endif // TENSORAD_LIB_LOWERING_CPU_KERNELS_KERNELGENERATOR_H
