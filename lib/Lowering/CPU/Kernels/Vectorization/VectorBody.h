// Emits the scalar body of a nest for several iterations of one loop at once.

#ifndef TENSORAD_LIB_LOWERING_CPU_KERNELS_VECTORIZATION_VECTORBODY_H
#define TENSORAD_LIB_LOWERING_CPU_KERNELS_VECTORIZATION_VECTORBODY_H

#include "Lowering/CPU/Kernels/LoopNest.h"
#include "Uniformity.h"

namespace mlir::tad::cpu {

/// Emits the body of `nest` for `lanes`, of which the first is the iteration at
/// `position`. Returns what it yields, a vector for each output. `arguments`
/// are the values of the block arguments, and may be null for unused ones.
///
/// Each op on varying values is widened, an `scf.if` on a varying condition is
/// if-converted, and a `cf.assert` fails if it does in any active lane:
///
///   %y = scf.if %c { yield tensor.extract %t[%i] } else { yield %zero }
///
/// becomes
///
///   %x = scf.if (any lane of %c) { yield gather %t[%i], mask = %c } ...
///   %y = arith.select %c, %x, %zero
Values emitBody(Emitter &b, const LoopNest &nest, const Uniformity &uniformity,
                ArrayRef<Index> position, ArrayRef<Value> arguments,
                Lanes lanes);

} // namespace mlir::tad::cpu

#endif // TENSORAD_LIB_LOWERING_CPU_KERNELS_VECTORIZATION_VECTORBODY_H
