// The ops that all others are made of. They check nothing, broadcast nothing
// and promote nothing.

#ifndef TENSORAD_LIB_TRACER_GRAPH_PRIMITIVES_H
#define TENSORAD_LIB_TRACER_GRAPH_PRIMITIVES_H

#include "Graph.h"

namespace tensorad::detail::prim {

/// A number that is part of the program, or else an argument of it.
Value makeScalar(DType dtype, long double value, bool isConstant);
Value constant(DType dtype, long double value);
/// An integer argument of the present operation. If the user gave it, then the
/// program takes it as an argument.
Value given(int64_t value);
Value full(const Type &type, long double value);
/// The i64 position along `axis`.
Value iota(const Shape &shape, int64_t axis);

/// An op of `arith` or `math`, with its predicate if it has one.
Value map(const char *op, Values operands, std::optional<DType> result = None);
/// `x`, which a program checks as it runs, so that it may fail.
Value mayFail(Value x);
/// `x`, if `condition` holds when the program runs. That has rank 0.
Value require(Value x, Value condition, const char *message);
Value negate(const Value &x);
Value select(Value condition, Value a, Value b);
Value cast(Value x, DType dtype);

/// The tensor whose element at `d0, d1, ...` is that of `x` at `indices`.
Value rearrange(Value x, const Names &indices, const Shape &shape);
Value broadcast(Value x, const Shape &shape);
Value reshape(Value x, const Shape &shape);
Value permute(Value x, const Axes &order);
Value flip(Value x, const Axes &axes);
Value concatenate(Values parts, int64_t axis);

/// Puts `filling`, of rank 0, before and after each axis.
Value pad(Value x, const Shape &before, const Shape &after, Value filling);

/// A regular part of a tensor.
struct Box {
  explicit Box(const Shape &whole);
  /// Of rank 0, or null for 0.
  Values offsets;
  Shape sizes, strides;
};
/// `shape` is the box's sizes, perhaps without some that are 1.
Value slice(Value x, const Box &box, const Shape &shape);
Value update(Value x, const Box &box, Value part);

/// How `tad.gather` and `tad.scatter_add` find positions.
struct Addressing {
  static constexpr int64_t indexed = -1;
  Values indices;
  Shape coordinates, indexAxes;
};
Value gather(Value x, const Addressing &at, const Shape &shape);
Value scatterAdd(Value x, const Addressing &at, Value values);

/// An operand of a nest of loops, and its indices in terms of those.
struct Indexed {
  Value value;
  Names indices;
};
/// Combines by `op`, starting from `identity`, the elements of one operand or
/// the products of two. The result spans the first of the loops.
Value fold(const char *op, long double identity,
           const std::vector<Indexed> &operands, const Shape &loops,
           int64_t resultRank);
/// A `fold` of `axes`.
Value reduce(const char *op, long double identity, Value x, const Axes &axes);
/// Picks the op for an element type.
const char *choose(DType dtype, const char *forFloat, const char *forInteger,
                   const char *forBool);
/// The least value of the type, or the greatest.
long double extreme(DType dtype, bool isGreatest);

} // namespace tensorad::detail::prim

#endif // TENSORAD_LIB_TRACER_GRAPH_PRIMITIVES_H
