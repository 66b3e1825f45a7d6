// Emits the scalar body of a nest for several iterations of one loop at once.

#ifndef TENSORAD_LIB_LOWERING_CPU_KERNELS_VECTORIZATION_VECTORBODY_H
#define TENSORAD_LIB_LOWERING_CPU_KERNELS_VECTORIZATION_VECTORBODY_H

#include "Lowering/CPU/Kernels/LoopNest.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"

namespace mlir::tad::cpu {

/// How each value of a body changes from one iteration of a loop to the next.
/// A value that has a constant step is held as a scalar, that of the first
/// lane; a step of zero makes it uniform. The others need vectors.
class Steps {
public:
  using Step = std::optional<int64_t>;

  /// Without a loop every value is uniform, and the code is scalar.
  Steps(const LoopNest &nest, std::optional<unsigned> loop,
        ArrayRef<Value> trueInAllLanes = {});
  Steps assuming(ArrayRef<Value> trueInAllLanes) const {
    return {nest, loop, trueInAllLanes};
  }

  Step operator[](Value value) const { return steps.lookup_or(value, 0); }
  /// The step of the address that `extract` reads.
  Step getAddressStep(tensor::ExtractOp extract) const;

private:
  Step compute(OpResult result) const;

  const LoopNest &nest;
  std::optional<unsigned> loop;
  DenseMap<Value, Step> steps;
};

/// Returns what the body yields at `position`, a vector for each output.
/// `arguments` are null where the body does not use them.
Values emitBody(Emitter &b, const LoopNest &nest, const Steps &steps,
                ArrayRef<Index> position, ArrayRef<Value> arguments,
                Lanes lanes);

} // namespace mlir::tad::cpu

#endif // TENSORAD_LIB_LOWERING_CPU_KERNELS_VECTORIZATION_VECTORBODY_H
