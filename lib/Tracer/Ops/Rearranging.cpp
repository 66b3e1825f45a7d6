// Operations that join, split, pad and repeat.

#include "Indexing.h"

#include <algorithm>
#include <numeric>

namespace tensorad {
using namespace detail;

static void checkSome(const Leaves &parts) {
  if (parts.empty())
    misuse("there are no tensors");
}

Tensor concatenate(const std::vector<Tensor> &parts, int64_t axis,
                   Location at) {
  return ListOp("concatenate", at, parts)([&](const Leaves &parts) {
    checkSome(parts);
    int64_t along = checkAxis(axis, parts[0].shape());
    DType dtype = resultType(parts);
    auto asPart = [&](const Tensor &x) {
      Shape shape = x.shape();
      if (x.ndim() == parts[0].ndim())
        shape[along] = parts[0].size(along);
      if (shape != parts[0].shape())
        misuse("the shapes ", parts[0].shape(), " and ", x.shape(),
               " may differ only in axis ", axis);
      return prim::cast(valueOf(x), dtype);
    };
    return makeTensor(prim::concatenate(mapEach(parts, asPart), along));
  });
}

Tensor stack(const std::vector<Tensor> &parts, int64_t axis, Location at) {
  return ListOp("stack", at, parts)([&](const Leaves &parts) {
    auto asPart = [&](const Tensor &x) {
      if (x.shape() != parts[0].shape())
        misuse("the shapes ", parts[0].shape(), " and ", x.shape(), " differ");
      return x.unsqueeze(axis);
    };
    return concatenate(mapEach(parts, asPart), axis);
  });
}

std::vector<Tensor> split_with_sizes(const Tensor &x, const Shape &sizes,
                                     int64_t axis, Location at) {
  InOperation inside("split", at);
  checkAmounts(sizes, "size");
  if (std::reduce(sizes.begin(), sizes.end()) != x.size(axis))
    misuse("the sizes ", sizes, " do not add up to axis ", axis, " of shape ",
           x.shape());
  int64_t end = 0;
  return mapEach(sizes, [&](int64_t size) {
    end += size;
    return x.narrow(axis, end - size, size);
  });
}

std::vector<Tensor> split(const Tensor &x, int64_t size, int64_t axis,
                          Location at) {
  InOperation inside("split", at);
  if (size < 1)
    misuse("the size ", size, " is not positive");
  int64_t whole = x.size(axis);
  Shape sizes = sequence((std::max<int64_t>(whole - 1, 0) / size) + 1);
  for (int64_t &each : sizes)
    each = std::min(whole - (each * size), size);
  return split_with_sizes(x, sizes, axis);
}

std::vector<Tensor> chunk(const Tensor &x, int64_t count, int64_t axis,
                          Location at) {
  InOperation inside("chunk", at);
  if (count < 1)
    misuse("the count ", count, " is not positive");
  return split(x, (std::max<int64_t>(x.size(axis) - 1, 0) / count) + 1, axis);
}

std::vector<Tensor> unbind(const Tensor &x, int64_t axis, Location at) {
  InOperation inside("unbind", at);
  return mapEach(sequence(x.size(axis)),
                 [&](int64_t i) { return x.select(axis, i); });
}

std::vector<Tensor> Tensor::split(int64_t size, int64_t axis,
                                  Location at) const {
  return tensorad::split(*this, size, axis, at);
}

std::vector<Tensor> Tensor::chunk(int64_t count, int64_t axis,
                                  Location at) const {
  return tensorad::chunk(*this, count, axis, at);
}

std::vector<Tensor> Tensor::unbind(int64_t axis, Location at) const {
  return tensorad::unbind(*this, axis, at);
}

Tensor flip(const Tensor &x, const Axes &axes, Location at) {
  return Op("flip", at, x)([&](const Tensor &x) {
    return prim::flip(valueOf(x), checkAxes(axes, x.shape()));
  });
}

Tensor roll(const Tensor &x, int64_t shift, std::optional<int64_t> axis,
            Location at) {
  return Op("roll", at, x)([&](const Tensor &x) {
    if (!axis)
      return roll(x.ravel(), shift, 0).reshape(x.shape());
    int64_t size = std::max<int64_t>(x.size(*axis), 1);
    int64_t cut = (size - (shift % size)) % size;
    return concatenate({x.slice(*axis, cut), x.slice(*axis, 0, cut)}, *axis);
  });
}

/// `x` with `count` copies along `axis`, of the whole or of each entry.
static Tensor repeatAlong(const Tensor &x, int64_t axis, int64_t count,
                          bool isWhole) {
  checkSizes(count);
  if (count == 1)
    return unaliased(x);
  Shape spread = x.shape(), merged = spread;
  spread.insert(spread.begin() + axis + !isWhole, count);
  checkSizes(spread);
  merged[axis] *= count;
  return unaliased(x.unsqueeze(axis + !isWhole).expand(spread).reshape(merged));
}

Tensor tile(const Tensor &x, const Shape &counts, Location at) {
  return Op("tile", at, x)([&](const Tensor &x) {
    Tensor y = unaliased(x);
    while (y.ndim() < std::ssize(counts))
      y = y.unsqueeze(0);
    int64_t axis = y.ndim() - std::ssize(counts);
    for (int64_t count : counts)
      y = repeatAlong(y, axis++, count, /*isWhole=*/true);
    return y;
  });
}

Tensor repeat_interleave(const Tensor &x, int64_t count,
                         std::optional<int64_t> axis, Location at) {
  return Op("repeat_interleave", at, x)([&](const Tensor &x) {
    Tensor y = axis ? x : x.ravel();
    return repeatAlong(y, checkAxis(axis.value_or(0), y.shape()), count,
                       /*isWhole=*/false);
  });
}

/// For each element of a matrix like `x`, its column minus its row.
static Tensor offsetsIn(const Tensor &x) {
  if (x.ndim() < 2)
    misuse("the shape ", x.shape(), " has fewer than two axes");
  Shape matrix = sublist(x.shape(), x.ndim() - 2);
  return positionsIn(matrix, 1) - positionsIn(matrix, 0);
}

Tensor tril(const Tensor &x, int64_t diagonal, Location at) {
  return Op("tril", at, x)([&](const Tensor &x) {
    return masked_fill(x, offsetsIn(x) > diagonal, 0);
  });
}

Tensor triu(const Tensor &x, int64_t diagonal, Location at) {
  return Op("triu", at, x)([&](const Tensor &x) {
    return masked_fill(x, offsetsIn(x) < diagonal, 0);
  });
}

Tensor diag(const Tensor &x, int64_t offset, Location at) {
  return Op("diag", at, x)([&](const Tensor &x) {
    if (x.ndim() == 2)
      return unaliased(x.diagonal(offset));
    if (x.ndim() != 1)
      misuse("the shape ", x.shape(), " is neither a vector's nor a matrix's");
    checkAmounts(offset, "offset");
    int64_t size = x.size(0) + std::abs(offset);
    Tensor matrix = zeros({size, size}, x.dtype());
    matrix.diagonal(offset).copy_(x);
    return matrix;
  });
}

Padding::Padding(std::initializer_list<std::initializer_list<Int>> byAxis,
                 Location at) {
  for (std::initializer_list<Int> pair : byAxis) {
    if (pair.size() != 2)
      fail({"pad", at}, "each axis needs a pair of amounts");
    pairs = chain(std::move(pairs), Shape(pair));
  }
}

/// What goes before each axis of `x`, and what goes after.
static std::pair<Shape, Shape> resolve(const Padding &padding,
                                       const Tensor &x) {
  const Shape &pairs = padding.pairs;
  int64_t count = std::ssize(pairs) / 2, rank = x.ndim();
  if (pairs.size() % 2 != 0 ||
      (padding.startsAtLast ? count > rank : count != rank && count != 1))
    misuse("the padding ", pairs, " does not suit shape ", x.shape());
  checkAmounts(pairs, "padding");
  Shape before, after;
  for (int64_t axis = 0; axis < rank; ++axis) {
    int64_t pair = padding.startsAtLast ? rank - 1 - axis : axis % count;
    before.push_back(pair < count ? pairs[2 * pair] : 0);
    after.push_back(pair < count ? pairs[(2 * pair) + 1] : 0);
    if (x.size(axis) + std::min<int64_t>(before.back(), 0) +
            std::min<int64_t>(after.back(), 0) <
        0)
      misuse("the padding ", pairs, " takes away more than shape ", x.shape());
  }
  return {before, after};
}

/// Pads one axis with elements of `x`.
static Tensor extend(const Tensor &x, int64_t axis, int64_t before,
                     int64_t after, const std::string &mode) {
  int64_t size = x.size(axis);
  if (size == 0)
    misuse("cannot extend the empty axis ", axis, " of shape ", x.shape());
  Tensor i = positionsIn(before + size + after, 0) - before;
  if (mode == "edge" || mode == "replicate")
    return x.take(clamp(i, 0, size - 1), axis);
  if (mode == "wrap" || mode == "circular")
    return x.take(i % size, axis);
  if (mode != "reflect" && mode != "symmetric")
    misuse("the mode \"", mode,
           "\" is none of constant, edge, replicate, wrap, "
           "circular, reflect and symmetric");
  bool repeatsEdge = mode == "symmetric" || size == 1;
  int64_t period = 2 * (size - !repeatsEdge);
  i = i % period;
  return x.take(where(i < size, i, period - repeatsEdge - i), axis);
}

Tensor pad(const Tensor &x, const Padding &padding, const std::string &mode,
           Operand value, Location at) {
  return Op("pad", at, x, value)([&](const Tensor &x, const Tensor &value) {
    auto [before, after] = resolve(padding, x);
    Tensor y = x;
    for (int64_t axis = 0; axis < x.ndim(); ++axis) {
      // A negative amount crops.
      int64_t &first = before[axis], &last = after[axis];
      y = y.slice(axis, std::max<int64_t>(-first, 0),
                  y.size(axis) + std::min<int64_t>(last, 0));
      first = std::max<int64_t>(first, 0);
      last = std::max<int64_t>(last, 0);
      if (mode != "constant" && first + last > 0)
        y = extend(y, axis, first, last, mode);
    }
    if (mode != "constant")
      return valueOf(y);
    return prim::pad(valueOf(y), before, after, convert(value, {x.dtype()}));
  });
}

Tensor pad(const Tensor &x, const Padding &padding, Operand value,
           Location at) {
  return pad(x, padding, "constant", value, at);
}

} // namespace tensorad
