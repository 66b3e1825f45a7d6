#include "Support.h"
#include "tensorad/Runtime/Runtime.h"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <limits>
#include <numeric>
#include <pthread.h>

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

std::string Type::str() const { return join(dtype, shape); }

Buffer Buffer::allocate(const Type &type) {
  if (type.rank() == 0)
    return {};
  checkSizes(type.shape);
  void *block = tensorad_pool_alloc(type.bytes());
  if (!block)
    misuse("out of memory: cannot allocate ", type.str());
  return {std::shared_ptr<void>(block, tensorad_pool_free)};
}

void copyStrided(const Type &type, const void *from, const Shape &fromStrides,
                 void *to, const Shape &toStrides) {
  if (type.numel() == 0)
    return;
  // The trailing axes that are dense on both sides are copied at once.
  int64_t rank = type.rank(), run = 1;
  while (rank > 0 && fromStrides[rank - 1] == run && toStrides[rank - 1] == run)
    run *= type.shape[--rank];
  auto width = static_cast<int64_t>(byteWidth(type.dtype));
  auto copy = [&](auto &self, int64_t axis, const char *source,
                  char *target) -> void {
    if (axis == rank) {
      std::memcpy(target, source, run * width);
      return;
    }
    for (int64_t i = 0; i < type.shape[axis]; ++i)
      self(self, axis + 1, source + (i * fromStrides[axis] * width),
           target + (i * toStrides[axis] * width));
  };
  copy(copy, 0, static_cast<const char *>(from), static_cast<char *>(to));
}

void append(std::string &text, const Shape &shape) {
  text += '[';
  append<int64_t>(text, shape);
  text += ']';
}

constexpr Site nowhere = {"tensorad", {{}, nullptr, 0}};
constinit static thread_local Site outermostSite = nowhere;
constinit static thread_local int operationDepth = 0;

namespace {
/// The end of a thread's stack that is left for throwing an error.
struct StackReserve {
  StackReserve() {
    pthread_attr_t attributes;
    if (pthread_getattr_np(pthread_self(), &attributes) != 0)
      return;
    pthread_attr_getstack(&attributes, &bottom, &size);
    pthread_attr_destroy(&attributes);
    size = std::min(size / 4, size_t{256} << 10);
  }

  void *bottom = nullptr;
  size_t size = 0;
};
} // namespace

void checkStack(const Site &site) {
  static thread_local const StackReserve reserve;
  // A fiber's stack lies elsewhere, on either side.
  uintptr_t room = reinterpret_cast<uintptr_t>(__builtin_frame_address(0)) -
                   reinterpret_cast<uintptr_t>(reserve.bottom);
  if (room < reserve.size)
    fail(site, "out of stack: the functions or wrappers nest too deeply");
}

InOperation::InOperation(const Site &site) {
  checkStack(operationDepth > 0 ? outermostSite : site);
  if (operationDepth++ == 0)
    outermostSite = site;
}

InOperation::~InOperation() { --operationDepth; }

int InOperation::depth() { return operationDepth; }

Site InOperation::outermost() {
  return operationDepth > 0 ? outermostSite : nowhere;
}

InCallback::InCallback() : site(outermostSite) { --operationDepth; }

InCallback::~InCallback() {
  ++operationDepth;
  outermostSite = site;
}

std::string describe(Location at) {
  return at.file ? join(at.file, ":", at.line) : "";
}

void fail(const Site &site, const char *message) {
  throw Error(join(describe(site.at), site.at.file ? ": " : "", site.name, ": ",
                   message));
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

tensorad::DType tensorad::promote_types(DType a, DType b) {
  return std::min(a, b) == f16 && std::max(a, b) == bf16 ? f32 : std::max(a, b);
}
