// Gives nodes their values.

#ifndef TENSORAD_LIB_TRACER_GRAPH_EVALUATE_H
#define TENSORAD_LIB_TRACER_GRAPH_EVALUATE_H

#include "Graph.h"

namespace tensorad::detail {

/// A chain of this many pending ops is evaluated though nothing reads it, so
/// that a loop that never reads does not build an ever longer program.
constexpr int64_t maxPendingDepth = 128;

/// Computes `roots` in one program, along with each value on the way that
/// something else still refers to.
void evaluate(Values roots);

/// The present value of `x`, in memory that nobody borrows.
Value snapshot(const Value &x);

/// Gives `node` the data of `computed`, which has the same value.
void shareValue(Node &node, const Node &computed);

} // namespace tensorad::detail

#endif // TENSORAD_LIB_TRACER_GRAPH_EVALUATE_H
