// The forms of loop that the rules work on.

#ifndef TENSORAD_LIB_RULES_CONTROLFLOW_LOOPS_H
#define TENSORAD_LIB_RULES_CONTROLFLOW_LOOPS_H

#include "tensorad/Dialect/TripCounts.h"
#include "tensorad/Rules/RuleSet.h"

#include "mlir/Dialect/SCF/IR/SCF.h"

namespace mlir::tad {

/// Whether `loop` counts an index up from 0, by 1.
bool isCounted(scf::ForOp loop);

/// Whether the lower bound and the step of `loop` are constants.
bool hasConstantStride(scf::ForOp loop);

/// In the body of `loop`: the number of the trip, from 0, as an index.
Value createTrip(OpBuilder &builder, scf::ForOp loop);

/// An `scf.for` from 0 to `trips`, whose body has no terminator yet.
scf::ForOp createCountedLoop(OpBuilder &builder, Location loc, Value trips,
                             ValueRange inits);

/// A *plain* `scf.while` carries its condition as its first value. Its first
/// region only passes the values on, so the second is like an `scf.for`'s body.
scf::WhileOp createPlainWhile(OpBuilder &builder, Location loc,
                              ValueRange inits);

/// Whether `op` may run before its loop, if its operands are the same each
/// trip.
bool isHoistable(Operation *op);

/// Makes an `scf.for` or an `scf.while` carry one tensor that each trip
/// would make anew and use only in part. Returns whether there was one.
bool carryScratch(Operation *loop, ExpandEngine &engine);

LogicalResult splitLoop(LoopLikeOpInterface loop, SplitEngine &engine);

} // namespace mlir::tad

#endif // TENSORAD_LIB_RULES_CONTROLFLOW_LOOPS_H
