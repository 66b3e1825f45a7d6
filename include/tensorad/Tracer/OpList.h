// The operations that are both functions and methods. Tensor.h includes this
// list once for each, so it has no guard.
//
//   UNARY(f)                   f(x)       x.f()     x.f_()     f_out(out, x)
//   BINARY(f)                  f(x, y)    x.f(y)    x.f_(y)    f_out(out, x, y)
//   UPDATE(f, (params), (...)) f(x, ...)  x.f(...)  x.f_(...)  f_out(out, x,
//   ...) OP(f, (params), (...))     f(x, ...)  x.f(...)             f_out(out,
//   x, ...) REDUCTION(f)               an OP of axes and keepdims

// NOLINTBEGIN(readability-identifier-naming)
// clang-format off
#define TENSORAD_EACH(KIND, a, b, c, d) KIND(a) KIND(b) KIND(c) KIND(d)

TENSORAD_EACH(TENSORAD_UNARY, neg, negative, abs, absolute)
TENSORAD_EACH(TENSORAD_UNARY, sign, square, reciprocal, frac)
TENSORAD_EACH(TENSORAD_UNARY, floor, ceil, round, trunc)
TENSORAD_EACH(TENSORAD_UNARY, sqrt, rsqrt, cbrt, exp)
TENSORAD_EACH(TENSORAD_UNARY, exp2, expm1, log, log2)
TENSORAD_EACH(TENSORAD_UNARY, log10, log1p, erf, erfc)
TENSORAD_EACH(TENSORAD_UNARY, sin, cos, tan, sinc)
TENSORAD_EACH(TENSORAD_UNARY, asin, acos, atan, deg2rad)
TENSORAD_EACH(TENSORAD_UNARY, arcsin, arccos, arctan, rad2deg)
TENSORAD_EACH(TENSORAD_UNARY, sinh, cosh, tanh, logit)
TENSORAD_EACH(TENSORAD_UNARY, asinh, acosh, atanh, signbit)
TENSORAD_EACH(TENSORAD_UNARY, arcsinh, arccosh, arctanh, logical_not)
TENSORAD_EACH(TENSORAD_UNARY, isnan, isinf, isfinite, bitwise_not)
TENSORAD_EACH(TENSORAD_UNARY, relu, relu6, sigmoid, softplus)
TENSORAD_EACH(TENSORAD_UNARY, log_sigmoid, logsigmoid, silu, mish)
TENSORAD_UNARY(gelu)

TENSORAD_EACH(TENSORAD_BINARY, add, sub, mul, div)
TENSORAD_EACH(TENSORAD_BINARY, subtract, multiply, divide, true_divide)
TENSORAD_EACH(TENSORAD_BINARY, floor_divide, remainder, mod, fmod)
TENSORAD_EACH(TENSORAD_BINARY, pow, power, atan2, arctan2)
TENSORAD_EACH(TENSORAD_BINARY, maximum, minimum, fmax, fmin)
TENSORAD_EACH(TENSORAD_BINARY, hypot, copysign, logaddexp, xlogy)
TENSORAD_EACH(TENSORAD_BINARY, eq, ne, not_equal, clamp_min)
TENSORAD_EACH(TENSORAD_BINARY, lt, le, gt, ge)
TENSORAD_EACH(TENSORAD_BINARY, less, less_equal, greater, greater_equal)
TENSORAD_EACH(TENSORAD_BINARY, logical_and, logical_or, logical_xor, clamp_max)
TENSORAD_EACH(TENSORAD_BINARY, bitwise_and, bitwise_or, bitwise_xor, left_shift)
TENSORAD_EACH(TENSORAD_BINARY, right_shift, matmul, mm, bmm)
TENSORAD_EACH(TENSORAD_BINARY, mv, dot, inner, outer)

TENSORAD_UPDATE(clamp, (Operand min = None, Operand max = None), (min, max))
TENSORAD_UPDATE(clip, (Operand min = None, Operand max = None), (min, max))
TENSORAD_UPDATE(lerp, (Operand end, Operand weight), (end, weight))
TENSORAD_UPDATE(addcmul, (Operand a, Operand b, Operand value = 1), (a, b, value))
TENSORAD_UPDATE(addcdiv, (Operand a, Operand b, Operand value = 1), (a, b, value))
TENSORAD_UPDATE(masked_fill, (const Tensor &mask, Operand value), (mask, value))
TENSORAD_UPDATE(nan_to_num, (double nan = 0), (nan))
TENSORAD_UPDATE(leaky_relu, (Operand slope = 0.01), (slope))
TENSORAD_UPDATE(elu, (Operand alpha = 1.0), (alpha))
TENSORAD_UPDATE(tril, (int64_t diagonal = 0), (diagonal))
TENSORAD_UPDATE(triu, (int64_t diagonal = 0), (diagonal))
TENSORAD_OP(isclose, (Operand other, double rtol = 1e-5, double atol = 1e-8), (other, rtol, atol))
TENSORAD_OP(astype, (DType dtype), (dtype))
TENSORAD_OP(clone, (), ())
TENSORAD_OP(copy, (), ())
TENSORAD_OP(contiguous, (), ())

TENSORAD_EACH(TENSORAD_REDUCTION, sum, prod, mean, logsumexp)
TENSORAD_EACH(TENSORAD_REDUCTION, max, min, amax, amin)
TENSORAD_EACH(TENSORAD_REDUCTION, argmax, argmin, any, all)
TENSORAD_REDUCTION(count_nonzero)
TENSORAD_OP(max, (const Tensor &other), (other))
TENSORAD_OP(min, (const Tensor &other), (other))
TENSORAD_OP(var, (const Axes &axes = {}, bool keepdims = false, int64_t ddof = 0), (axes, keepdims, ddof))
TENSORAD_OP(std, (const Axes &axes = {}, bool keepdims = false, int64_t ddof = 0), (axes, keepdims, ddof))
TENSORAD_OP(norm, (double p = 2, const Axes &axes = {}, bool keepdims = false), (p, axes, keepdims))
TENSORAD_OP(cumsum, (std::optional<int64_t> axis = None), (axis))
TENSORAD_OP(cumprod, (std::optional<int64_t> axis = None), (axis))
TENSORAD_OP(softmax, (const Axes &axes = -1), (axes))
TENSORAD_OP(log_softmax, (const Axes &axes = -1), (axes))
TENSORAD_OP(trace, (), ())

// These give views.
TENSORAD_OP(detach, (), ())
TENSORAD_OP(negative_view, (), ())
TENSORAD_OP(reshape, (const Shape &shape), (shape))
TENSORAD_OP(view, (const Shape &shape), (shape))
TENSORAD_OP(flatten, (int64_t first = 0, int64_t last = -1), (first, last))
TENSORAD_OP(ravel, (), ())
TENSORAD_OP(squeeze, (const Axes &axes = {}), (axes))
TENSORAD_OP(unsqueeze, (int64_t axis), (axis))
TENSORAD_OP(expand_dims, (int64_t axis), (axis))
TENSORAD_OP(permute, (const Axes &order), (order))
TENSORAD_OP(transpose, (const Axes &order = {}), (order))
TENSORAD_OP(transpose, (int64_t a, int64_t b), (a, b))
TENSORAD_OP(swapaxes, (int64_t a, int64_t b), (a, b))
TENSORAD_OP(moveaxis, (int64_t from, int64_t to), (from, to))
TENSORAD_OP(movedim, (int64_t from, int64_t to), (from, to))
TENSORAD_OP(t, (), ())
TENSORAD_OP(expand, (const Shape &shape), (shape))
TENSORAD_OP(broadcast_to, (const Shape &shape), (shape))
TENSORAD_OP(select, (int64_t axis, Operand position), (axis, position))
TENSORAD_OP(narrow, (int64_t axis, Operand start, int64_t length), (axis, start, length))
TENSORAD_OP(slice, (int64_t axis, std::optional<int64_t> start = None, std::optional<int64_t> stop = None,
                    int64_t step = 1), (axis, start, stop, step))
TENSORAD_OP(diagonal, (int64_t offset = 0, int64_t a = 0, int64_t b = 1), (offset, a, b))

TENSORAD_OP(flip, (const Axes &axes = {}), (axes))
TENSORAD_OP(roll, (int64_t shift, std::optional<int64_t> axis = None), (shift, axis))
TENSORAD_OP(tile, (const Shape &counts), (counts))
TENSORAD_OP(repeat_interleave, (int64_t count, std::optional<int64_t> axis = None), (count, axis))
TENSORAD_OP(diag, (int64_t offset = 0), (offset))
TENSORAD_OP(pad, (const Padding &padding, Operand value = 0), (padding, value))
TENSORAD_OP(pad, (const Padding &padding, const std::string &mode, Operand value = 0), (padding, mode, value))

TENSORAD_OP(gather, (int64_t axis, const Tensor &index), (axis, index))
TENSORAD_OP(take_along_axis, (const Tensor &index, int64_t axis), (index, axis))
TENSORAD_OP(index_select, (int64_t axis, const Tensor &index), (axis, index))
TENSORAD_OP(take, (const Tensor &index, std::optional<int64_t> axis = None), (index, axis))
TENSORAD_OP(nonzero, (), ())
TENSORAD_UPDATE(scatter, (int64_t axis, const Tensor &index, Operand source), (axis, index, source))
TENSORAD_UPDATE(scatter_add, (int64_t axis, const Tensor &index, Operand source), (axis, index, source))
TENSORAD_UPDATE(index_add, (int64_t axis, const Tensor &index, const Tensor &source), (axis, index, source))
TENSORAD_OP(index, (const std::vector<Index> &key), (key))
TENSORAD_UPDATE(index_put, (const std::vector<Index> &key, Operand value, bool accumulate = false),
                (key, value, accumulate))
// clang-format on
// NOLINTEND(readability-identifier-naming)

#undef TENSORAD_EACH
#undef TENSORAD_UNARY
#undef TENSORAD_BINARY
#undef TENSORAD_UPDATE
#undef TENSORAD_OP
#undef TENSORAD_REDUCTION
