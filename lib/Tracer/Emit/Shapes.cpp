// Reshapes, concatenation, padding and slices, as `tensor` ops.

#include "Ops.h"

#include <cassert>

namespace tensorad::detail {

/// Collapses to the finest shape that both shapes are expansions of, and then
/// expands. From 2x3x4 to 3x2x4:
///
///   %1 = tensor.collapse_shape %0 [[0, 1], [2]] : ... into tensor<6x4xf32>
///   %2 = tensor.expand_shape %1 [[0, 1], [2]] ... into tensor<3x2x4xf32>
SsaValue emitReshape(Emitter &e, SsaValue x, const Type &type) {
  if (type.numel() == 0)
    return e.empty(type);
  assert(x.type.numel() == type.numel() && "a reshape keeps every element");
  const Shape from = x.type.shape, &to = type.shape;
  // For each axis of `common`, the axes of `from` and of `to` that it spans.
  std::vector<Axes> collapsed, expanded;
  Shape common;
  size_t i = 0, j = 0;
  while (i < from.size() && j < to.size()) {
    collapsed.emplace_back(i);
    expanded.emplace_back(j);
    int64_t left = from[i++], right = to[j++];
    while (left != right) {
      if (left < right) {
        collapsed.back().push_back(i);
        left *= from[i++];
      } else {
        expanded.back().push_back(j);
        right *= to[j++];
      }
    }
    common.push_back(left);
  }
  // The axes that are left have size 1, and join the last group.
  for (; i < from.size() && !common.empty(); ++i)
    collapsed.back().push_back(i);
  for (; j < to.size() && !common.empty(); ++j)
    expanded.back().push_back(j);

  if (common != from)
    x = e.define(type.with(common), "tensor.collapse_shape ", x, " [",
                 collapsed, "] : ", x.type, " into ", type.with(common));
  if (common != to)
    x = e.define(type, "tensor.expand_shape ", x, " [", expanded,
                 "] output_shape ", to, " : ", x.type, " into ", type);
  return x;
}

SsaValue emitConcatenate(Emitter &e, const AxisAttrs &attrs, const SsaValues &x,
                         const Type &type) {
  return e.define(type, "tensor.concat dim(", attrs.axis, ") ", x, " : (",
                  typesOf(x), ") -> ", type);
}

SsaValue emitPad(Emitter &e, const PadAttrs &attrs, const SsaValues &x,
                 const Type &type) {
  std::string filling = e.element(x[1]);
  SsaValue result = e.startOp({type}).front();
  e.write("tensor.pad ", x[0], " low", attrs.before, " high", attrs.after);
  Strings position =
      mapEach(type.shape, [&](int64_t) { return e.freshName() + ": index"; });
  e.region(join(position), [&] {
    e.statement("tensor.yield ", filling, " : ", elementName(type.dtype));
  });
  e.write(" : ", x[0].type, " to ", type);
  e.endOp();
  return result;
}

/// Emits the offsets, and returns the bounds, as in `[%4, 0] [1, 8] [1, 1]`.
static std::string emitBounds(Emitter &e, const SliceAttrs &attrs,
                              const SsaValues &x) {
  Strings offsets = mapEach(attrs.offsetOperands, [&](int64_t operand) {
    return operand == SliceAttrs::zeroOffset
               ? "0"
               : e.index(x[operand], /*mayBeStatic=*/true);
  });
  return join("[", offsets, "] ", attrs.sizes, " ", attrs.strides);
}

SsaValue emitExtractSlice(Emitter &e, const SliceAttrs &attrs,
                          const SsaValues &x, const Type &type) {
  return e.define(type, "tensor.extract_slice ", x[0], emitBounds(e, attrs, x),
                  " : ", x[0].type, " to ", type);
}

SsaValue emitInsertSlice(Emitter &e, const SliceAttrs &attrs,
                         const SsaValues &x, const Type &type) {
  return e.define(type, "tensor.insert_slice ", x[1], " into ", x[0],
                  emitBounds(e, attrs, x), " : ", x[1].type, " into ", type);
}

} // namespace tensorad::detail
