// The trips of an `scf.for`, counted so that nothing overflows.

#ifndef TENSORAD_DIALECT_TRIPCOUNTS_H
#define TENSORAD_DIALECT_TRIPCOUNTS_H

#include "mlir/Dialect/SCF/IR/SCF.h"

namespace mlir::tad {

/// How often `loop` runs, as an index. `lookUp` finds its bounds and step.
Value createTripCount(OpBuilder &builder, scf::ForOp loop,
                      function_ref<Value(Value)> lookUp = std::identity());

/// What the counter of `loop` is in iteration `trip`, counted from 0.
Value createCounter(OpBuilder &builder, scf::ForOp loop, Value trip,
                    function_ref<Value(Value)> lookUp = std::identity());

/// Makes `loop`, whose counter has 64 bits, count its trips instead.
void countTrips(scf::ForOp loop);

} // namespace mlir::tad

#endif // TENSORAD_DIALECT_TRIPCOUNTS_H
