// Finds which values of a body need a vector when one loop is vectorized.

#ifndef TENSORAD_LIB_LOWERING_CPU_KERNELS_VECTORIZATION_UNIFORMITY_H
#define TENSORAD_LIB_LOWERING_CPU_KERNELS_VECTORIZATION_UNIFORMITY_H

#include "Lowering/CPU/Kernels/LoopNest.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"

#include <optional>

namespace mlir::tad::cpu {

/// Classifies each value by how it changes from one lane to the next, as the
/// vectorizers of SPMD code do. With `j` vectorized:
///
///   %i = linalg.index 0                    uniform: stride 0
///   %j = linalg.index 1                    linear: stride 1
///   %k = arith.muli %j, %c2                linear: stride 2
///   %x = tensor.extract %t[%i, %k]         varying: no stride
///
/// A uniform or linear value stays a scalar, that of the first lane. So a
/// `tensor.extract` whose address has the stride 1 is a load and not a gather.
class Uniformity {
public:
  /// The constant difference between adjacent lanes, if there is one.
  using Stride = std::optional<int64_t>;

  /// Without a `loop`, every value is uniform, and the code is scalar. The
  /// conditions in `trueInAllLanes` are taken to be uniform.
  Uniformity(const LoopNest &nest, std::optional<unsigned> loop,
             ArrayRef<Value> trueInAllLanes = {});
  Uniformity assuming(ArrayRef<Value> trueInAllLanes) const {
    return {nest, loop, trueInAllLanes};
  }

  Stride getStride(Value value) const { return strides.lookup_or(value, 0); }
  bool isUniform(Value value) const { return getStride(value) == 0; }
  bool isVarying(Value value) const { return !getStride(value); }
  /// The stride, in elements, of the address that `extract` reads.
  Stride getAddressStride(tensor::ExtractOp extract) const;

private:
  Stride compute(OpResult result) const;
  Stride computeLinear(Operation *op) const;

  const LoopNest &nest;
  std::optional<unsigned> loop;
  DenseMap<Value, Stride> strides;
};

} // namespace mlir::tad::cpu

#endif // TENSORAD_LIB_LOWERING_CPU_KERNELS_VECTORIZATION_UNIFORMITY_H
