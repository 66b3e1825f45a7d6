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

namespace {
struct DTypeInfo {
  const char *name, *elementName;
  size_t byteWidth;
};
} // namespace

static const DTypeInfo &getInfo(DType dtype) {
  static constexpr DTypeInfo table[] = {
      {"bool", "i1", 1},     {"int32", "i32", 4},     {"int64", "i64", 8},
      {"float16", "f16", 2}, {"bfloat16", "bf16", 2}, {"float32", "f32", 4},
      {"float64", "f64", 8}};
  return table[static_cast<size_t>(dtype)];
}

size_t byteWidth(DType dtype) { return getInfo(dtype).byteWidth; }
const char *elementName(DType dtype) { return getInfo(dtype).elementName; }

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

namespace {
/// A float format of 16 bits.
struct HalfFormat {
  explicit HalfFormat(DType dtype) : fraction(dtype == f16 ? 10 : 7) {}

  uint16_t encode(double value) const {
    int sign = std::signbit(value) ? signBit : 0;
    if (std::isnan(value))
      return infinity | (1 << (fraction - 1));
    if (std::isinf(value))
      return sign | infinity;
    int exponent = std::max(std::ilogb(value), 1 - bias);
    double steps =
        std::nearbyint(std::ldexp(std::abs(value), fraction - exponent));
    int bits = ((exponent + bias - 1) << fraction) + static_cast<int>(steps);
    return sign | std::min(bits, infinity);
  }

  double decode(uint16_t bits) const {
    int size = bits & ~signBit;
    int exponent = std::max(size >> fraction, 1);
    double value = std::ldexp(size - ((exponent - 1) << fraction),
                              exponent - bias - fraction);
    if (size >= infinity)
      value = size == infinity ? HUGE_VAL : NAN;
    return (bits & signBit) ? -value : value;
  }

  static constexpr int signBit = 0x8000;
  int fraction;
  int bias = (1 << (14 - fraction)) - 1;
  int infinity = signBit - (1 << fraction);
};
} // namespace

long double readElement(const void *data, DType dtype, int64_t position) {
  switch (dtype) {
  case bool_:
    return static_cast<const uint8_t *>(data)[position] != 0;
  case i32:
    return static_cast<const int32_t *>(data)[position];
  case i64:
    return static_cast<const int64_t *>(data)[position];
  case f32:
    return static_cast<const float *>(data)[position];
  case f64:
    return static_cast<const double *>(data)[position];
  default:
    return HalfFormat(dtype).decode(
        static_cast<const uint16_t *>(data)[position]);
  }
}

void writeElement(void *data, DType dtype, int64_t position,
                  long double value) {
  auto put = [&]<typename T>(T element) {
    static_cast<T *>(data)[position] = element;
  };
  auto integer = [&] {
    using Limits = std::numeric_limits<int64_t>;
    return std::isnan(value) ? 0
                             : static_cast<int64_t>(std::clamp<long double>(
                                   value, Limits::min(), Limits::max()));
  };
  switch (dtype) {
  case bool_:
    return put(value != 0);
  case i32:
    return put(static_cast<int32_t>(integer()));
  case i64:
    return put(integer());
  case f32:
    return put(static_cast<float>(value));
  case f64:
    return put(static_cast<double>(value));
  default:
    return put(HalfFormat(dtype).encode(static_cast<double>(value)));
  }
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

void append(std::string &text, DType dtype) { text += getInfo(dtype).name; }

void append(std::string &text, const Shape &shape) {
  text += '[';
  append<int64_t>(text, shape);
  text += ']';
}

void append(std::string &text, const Type &type) {
  text += "tensor<";
  for (int64_t size : type.shape) {
    text += size == dynamicSize ? "?" : std::to_string(size);
    text += 'x';
  }
  text += elementName(type.dtype);
  text += '>';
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
