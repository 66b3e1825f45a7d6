#include "Shapes.h"
#include "Errors.h"
#include "Lists.h"

#include <algorithm>
#include <functional>
#include <numeric>

namespace tensorad::detail {

int64_t product(const Shape &shape) {
  return std::accumulate(shape.begin(), shape.end(), int64_t{1},
                         std::multiplies());
}

Shape rowMajorStrides(const Shape &shape) {
  Shape strides = shape;
  std::exclusive_scan(shape.rbegin(), shape.rend(), strides.rbegin(),
                      int64_t{1}, std::multiplies());
  return strides;
}

Shape sequence(int64_t count) {
  Shape numbers;
  try {
    numbers.resize(count);
  } catch (const std::bad_alloc &) {
    misuse("out of memory: cannot allocate ", count, " positions");
  }
  std::iota(numbers.begin(), numbers.end(), 0);
  return numbers;
}

bool contains(const Shape &list, int64_t item) {
  return std::ranges::find(list, item) != list.end();
}

Axes otherAxes(const Axes &axes, int64_t rank) {
  return filter(sequence(rank),
                [&](int64_t axis) { return !contains(axes, axis); });
}

int64_t checkAxis(int64_t axis, int64_t rank) {
  if (axis < -rank || axis >= rank)
    misuse("axis ", axis, " is out of range for a result of rank ", rank);
  return axis < 0 ? axis + rank : axis;
}

int64_t checkAxis(int64_t axis, const Shape &shape) {
  if (axis < -std::ssize(shape) || axis >= std::ssize(shape))
    misuse("axis ", axis, " is out of range for shape ", shape);
  return checkAxis(axis, std::ssize(shape));
}

Axes checkAxes(const Axes &axes, const Shape &shape) {
  if (axes.empty() || (shape.empty() && (axes == Axes(0) || axes == Axes(-1))))
    return sequence(std::ssize(shape));
  Axes sorted =
      mapEach(axes, [&](int64_t axis) { return checkAxis(axis, shape); });
  std::ranges::sort(sorted);
  if (std::ranges::adjacent_find(sorted) != sorted.end())
    misuse("the axes ", axes, " name one axis twice");
  return sorted;
}

void checkSizes(const Shape &shape) {
  int64_t bytes = sizeof(double);
  for (int64_t size : shape) {
    if (size < 0)
      misuse("the shape ", shape, " has a negative size");
    if (__builtin_mul_overflow(bytes, std::max<int64_t>(size, 1), &bytes))
      misuse("the shape ", shape, " is too large");
  }
}

void checkAmounts(const Shape &amounts, const char *what) {
  constexpr int64_t most = int64_t{1} << 60;
  for (int64_t amount : amounts)
    if (amount < -most || amount > most)
      misuse("the ", what, " ", amount, " is too large");
}

} // namespace tensorad::detail

tensorad::Shape::Shape(std::initializer_list<detail::Int> values) {
  reserve(values.size());
  for (detail::Int each : values)
    push_back(each.value);
}
