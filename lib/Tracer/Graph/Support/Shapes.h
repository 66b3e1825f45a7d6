// Arithmetic on shapes and lists of axes, and the checks of those that a user
// gives.

#ifndef TENSORAD_LIB_TRACER_GRAPH_SUPPORT_SHAPES_H
#define TENSORAD_LIB_TRACER_GRAPH_SUPPORT_SHAPES_H

#include "tensorad/Tracer/Basics.h"

namespace tensorad::detail {

int64_t product(const Shape &shape);
Shape rowMajorStrides(const Shape &shape);
/// 0, 1, ... below `count`.
Shape sequence(int64_t count);
bool contains(const Shape &list, int64_t item);
/// The axes below `rank` that are not among `axes`.
Axes otherAxes(const Axes &axes, int64_t rank);

/// `axis`, which may count from the end, as a position below `rank`.
int64_t checkAxis(int64_t axis, int64_t rank);
int64_t checkAxis(int64_t axis, const Shape &shape);
/// These axes in ascending order, or all if there are none.
Axes checkAxes(const Axes &axes, const Shape &shape);
/// Throws if a size is negative, or if the count of bytes could overflow.
void checkSizes(const Shape &shape);
/// Throws if sums of a few of these `amounts` and sizes could overflow.
void checkAmounts(const Shape &amounts, const char *what);

} // namespace tensorad::detail

#endif // TENSORAD_LIB_TRACER_GRAPH_SUPPORT_SHAPES_H
