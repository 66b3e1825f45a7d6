// Operations whose results alias their operand.

#include "Indexing.h"

#include <algorithm>

namespace tensorad {
using namespace detail;

Tensor detach(const Tensor &x, Location at) {
  return Op("detach", at,
            x)([](const Tensor &x) { return makeDetached(x, detail::detach); });
}

Tensor negative_view(const Tensor &x, Location at) {
  return Op("negative_view", at, x)([](const Tensor &x) {
    if (x.dtype() == bool_)
      misuse("cannot negate ", typeOf(x).str());
    ViewStep step(
        x.shape(), prim::negate,
        [](const Value &, const Value &part) { return prim::negate(part); });
    step.isNegation = true;
    return makeView(x, std::move(step));
  });
}

/// Sets the strides after a reshape. It has some only if its source is
/// row-major, or if it just adds and removes axes of size 1.
static bool restrideReshape(Layout &layout, const Shape &from,
                            const Shape &to) {
  Shape strides = rowMajorStrides(to);
  if (!isRowMajor(from, layout.strides)) {
    auto isLong = [](int64_t size) { return size != 1; };
    if (filter(from, isLong) != filter(to, isLong))
      return false;
    for (size_t i = 0, j = 0; j < to.size(); ++j) {
      while (to[j] != 1 && from[i] == 1)
        ++i;
      if (to[j] != 1)
        strides[j] = layout.strides[i++];
    }
  }
  layout.strides = strides;
  return true;
}

static Tensor reshapeView(const Tensor &x, const Shape &to) {
  const Shape &from = x.shape();
  return makeView(
      x, {to, [=](const Value &whole) { return prim::reshape(whole, to); },
          [=](const Value &, const Value &part) {
            return prim::reshape(part, from);
          },
          [=](Layout &layout) { return restrideReshape(layout, from, to); }});
}

Tensor reshape(const Tensor &x, const Shape &shape, Location at) {
  return Op("reshape", at, x)([&](const Tensor &x) {
    Shape to = shape;
    auto open = std::ranges::find(to, -1);
    if (open != to.end())
      *open = 1;
    checkSizes(to);
    bool isAmbiguous = open != to.end() && product(to) == 0;
    if (open != to.end() && !isAmbiguous)
      *open = x.numel() / product(to);
    if (isAmbiguous || product(to) != x.numel())
      misuse("cannot give the shape ", shape, " to a tensor of shape ",
             x.shape());
    return reshapeView(x, to);
  });
}

Tensor view(const Tensor &x, const Shape &shape, Location at) {
  return reshape(x, shape, at);
}

Tensor flatten(const Tensor &x, int64_t first, int64_t last, Location at) {
  return Op("flatten", at, x)([&](const Tensor &x) {
    Shape shape = x.ndim() == 0 ? Shape(1) : x.shape();
    int64_t from = checkAxis(first, shape), to = checkAxis(last, shape) + 1;
    if (to <= from)
      misuse("axis ", first, " comes after axis ", last, " of shape ", shape);
    Shape merged = product(sublist(shape, from, to - from));
    return reshapeView(
        x, chain(sublist(shape, 0, from), merged, sublist(shape, to)));
  });
}

Tensor ravel(const Tensor &x, Location at) { return flatten(x, 0, -1, at); }

Tensor squeeze(const Tensor &x, const Axes &axes, Location at) {
  return Op("squeeze", at, x)([&](const Tensor &x) {
    Axes dropped = checkAxes(axes, x.shape());
    Shape shape;
    for (int64_t axis = 0; axis < x.ndim(); ++axis)
      if (x.size(axis) != 1 || !contains(dropped, axis))
        shape.push_back(x.size(axis));
    return reshapeView(x, shape);
  });
}

Tensor unsqueeze(const Tensor &x, int64_t axis, Location at) {
  return Op("unsqueeze", at, x)([&](const Tensor &x) {
    Shape shape = x.shape();
    shape.insert(shape.begin() + checkAxis(axis, x.ndim() + 1), 1);
    return reshapeView(x, shape);
  });
}

Tensor expand_dims(const Tensor &x, int64_t axis, Location at) {
  return unsqueeze(x, axis, at);
}

static Tensor permuteView(const Tensor &x, const Axes &given) {
  Axes order =
      mapEach(given, [&](int64_t axis) { return checkAxis(axis, x.shape()); });
  if (!std::ranges::is_permutation(order, sequence(x.ndim())))
    misuse(given, " is not an order of the axes of shape ", x.shape());
  Axes inverse = order;
  for (size_t i = 0; i < order.size(); ++i)
    inverse[order[i]] = static_cast<int64_t>(i);
  auto reorder = [order](const Shape &list) {
    return mapEach(order, [&](int64_t axis) { return list[axis]; });
  };
  return makeView(
      x, {reorder(x.shape()),
          [=](const Value &whole) { return prim::permute(whole, order); },
          [=](const Value &, const Value &part) {
            return prim::permute(part, inverse);
          },
          [=](Layout &layout) {
            layout.strides = reorder(layout.strides);
            return true;
          }});
}

Tensor permute(const Tensor &x, const Axes &order, Location at) {
  return Op("permute", at,
            x)([&](const Tensor &x) { return permuteView(x, order); });
}

Tensor transpose(const Tensor &x, const Axes &order, Location at) {
  return Op("transpose", at, x)([&](const Tensor &x) {
    Axes reversed = sequence(x.ndim());
    std::ranges::reverse(reversed);
    return permuteView(x, order.empty() ? reversed : order);
  });
}

Tensor transpose(const Tensor &x, int64_t a, int64_t b, Location at) {
  return Op("transpose", at, x)([&](const Tensor &x) {
    Axes order = sequence(x.ndim());
    std::swap(order[checkAxis(a, x.shape())], order[checkAxis(b, x.shape())]);
    return permuteView(x, order);
  });
}

Tensor swapaxes(const Tensor &x, int64_t a, int64_t b, Location at) {
  return transpose(x, a, b, at);
}

Tensor t(const Tensor &x, Location at) { return transpose(x, {}, at); }

Tensor moveaxis(const Tensor &x, int64_t from, int64_t to, Location at) {
  return Op("moveaxis", at, x)([&](const Tensor &x) {
    int64_t moved = checkAxis(from, x.shape());
    Axes order = sequence(x.ndim());
    std::erase(order, moved);
    order.insert(order.begin() + checkAxis(to, x.shape()), moved);
    return permuteView(x, order);
  });
}

Tensor movedim(const Tensor &x, int64_t from, int64_t to, Location at) {
  return moveaxis(x, from, to, at);
}

static Tensor broadcastView(const Tensor &x, const Shape &shape) {
  const Shape &from = x.shape();
  Shape to = shape;
  int64_t added = std::ssize(to) - x.ndim();
  for (int64_t axis = 0; added >= 0 && axis < x.ndim(); ++axis)
    if (to[added + axis] == -1)
      to[added + axis] = from[axis];
  checkSizes(to);
  if (!broadcastsTo(from, to))
    misuse("the shape ", from, " does not broadcast to ", shape);
  if (product(to) == x.numel())
    return reshapeView(x, to);
  ViewStep step(
      to, [=](const Value &whole) { return prim::broadcast(whole, to); },
      nullptr,
      [=](Layout &layout) {
        for (size_t axis = 0; axis < from.size(); ++axis)
          layout.strides[axis] *= from[axis] != 1;
        layout.strides.insert(layout.strides.begin(), added, 0);
        return true;
      });
  step.readOnlyKind = "a broadcast view";
  return makeView(x, std::move(step));
}

Tensor expand(const Tensor &x, const Shape &shape, Location at) {
  return Op("expand", at,
            x)([&](const Tensor &x) { return broadcastView(x, shape); });
}

Tensor broadcast_to(const Tensor &x, const Shape &shape, Location at) {
  return Op("broadcast_to", at,
            x)([&](const Tensor &x) { return broadcastView(x, shape); });
}

/// The view of `box`, without the `numDropped` axes from `firstDropped` on.
static Tensor boxView(const Tensor &x, const prim::SliceBounds &box,
                      int64_t firstDropped, int64_t numDropped) {
  auto drop = [=](const Shape &list) {
    return chain(sublist(list, 0, firstDropped),
                 sublist(list, firstDropped + numDropped));
  };
  Shape shape = drop(box.sizes);
  auto restride = [=](Layout &layout) {
    for (size_t axis = 0; axis < box.offsets.size(); ++axis) {
      const Value &start = box.offsets[axis];
      if (start && !start->isNumber && !start->isConstant)
        return false;
      if (start)
        layout.offset +=
            *static_cast<int64_t *>(start->data.data()) * layout.strides[axis];
      layout.strides[axis] *= box.strides[axis];
    }
    layout.strides = drop(layout.strides);
    return true;
  };
  return makeView(x, {shape,
                      [=](const Value &whole) {
                        return prim::extractSlice(whole, box, shape);
                      },
                      [=](const Value &whole, const Value &part) {
                        return prim::insertSlice(whole, box, part);
                      },
                      restride});
}

Tensor detail::sliceView(const Tensor &x, int64_t axis, const Value &start,
                         std::optional<int64_t> length, int64_t step) {
  prim::SliceBounds box(x.shape());
  box.offsets[axis] = start;
  box.sizes[axis] = length.value_or(1);
  box.strides[axis] = box.sizes[axis] > 1 ? step : 1;
  return boxView(x, box, axis, length ? 0 : 1);
}

Tensor detail::selectView(const Tensor &x, int64_t axis,
                          const Values &positions) {
  prim::SliceBounds box(x.shape());
  for (int64_t i = 0; i < std::ssize(positions); ++i) {
    box.offsets[axis + i] = positions[i];
    box.sizes[axis + i] = 1;
  }
  return boxView(x, box, axis, std::ssize(positions));
}

Tensor detail::reversedView(const Tensor &x, int64_t axis) {
  auto flip = [=](const Value &x) { return prim::flip(x, axis); };
  return makeView(x,
                  {x.shape(), flip,
                   [=](const Value &, const Value &part) { return flip(part); },
                   [axis, size = x.size(axis)](Layout &layout) {
                     layout.offset += (size - 1) * layout.strides[axis];
                     layout.strides[axis] *= -1;
                     return true;
                   }});
}

/// The diagonal of the last two axes, which have one size.
static Tensor squareDiagonal(const Tensor &x) {
  const Shape &whole = x.shape();
  int64_t last = x.ndim() - 1;
  Shape shape = sublist(whole, 0, last);
  auto read = [=](const Value &matrix) {
    return prim::rearrange(
        matrix, indexByLoops(chain(sequence(last), Shape(last - 1))), shape);
  };
  auto write = [=](const Value &matrix, const Value &part) {
    Value isOn = prim::elementwise(
        Opcode::Equal, {prim::iota(whole, last - 1), prim::iota(whole, last)});
    return prim::select(
        isOn, prim::rearrange(part, indexByLoops(sequence(last)), whole),
        matrix);
  };
  return makeView(x, {shape, read, write, [=](Layout &layout) {
                        layout.strides[last - 1] += layout.strides[last];
                        layout.strides.pop_back();
                        return true;
                      }});
}

Tensor diagonal(const Tensor &x, int64_t offset, int64_t a, int64_t b,
                Location at) {
  return Op("diagonal", at, x)([&](const Tensor &x) {
    Axes both = {checkAxis(a, x.shape()), checkAxis(b, x.shape())};
    if (both[0] == both[1])
      misuse("the axes ", a, " and ", b, " of shape ", x.shape(),
             " are the same");
    Tensor y = permuteView(x, chain(otherAxes(both, x.ndim()), both));
    y = offset < 0 ? y.slice(-2, -offset) : y.slice(-1, offset);
    int64_t size = std::min(y.size(-2), y.size(-1));
    return squareDiagonal(y.slice(-2, 0, size).slice(-1, 0, size));
  });
}

Tensor contiguous(const Tensor &x, Location at) {
  return Op("contiguous", at, x)(
      [](const Tensor &x) { return x.is_contiguous() ? x : unaliased(x); });
}

} // namespace tensorad
