// The forms of loop that the rules work on, and their trip counts.

#ifndef TENSORAD_LIB_RULES_LOOPS_H
#define TENSORAD_LIB_RULES_LOOPS_H

#include "tensorad/Rules/RuleSet.h"

#include "mlir/Dialect/SCF/IR/SCF.h"

namespace mlir::tad {

/// How often `loop` runs, as an index. `lookUp` finds its bounds and step.
Value createTripCount(OpBuilder &builder, scf::ForOp loop,
                      function_ref<Value(Value)> lookUp = std::identity());

/// What the counter of `loop` is in iteration `trip`, counted from 0.
Value createCounter(OpBuilder &builder, scf::ForOp loop, Value trip,
                    function_ref<Value(Value)> lookUp = std::identity());

/// Whether `loop` counts an index up from 0, by 1.
bool isCounted(scf::ForOp loop);

/// An `scf.for` from 0 to `trips`, whose body has no terminator yet.
scf::ForOp createCountedLoop(OpBuilder &builder, Location loc, Value trips,
                             ValueRange inits);

/// A *plain* `scf.while` carries its condition as its first value. Its first
/// region only passes the values on, so the second is like an `scf.for`'s body.
scf::WhileOp createPlainWhile(OpBuilder &builder, Location loc,
                              ValueRange inits);

LogicalResult splitLoop(LoopLikeOpInterface loop, SplitEngine &engine);

} // namespace mlir::tad

#endif // TENSORAD_LIB_RULES_LOOPS_H
