// Types, buffers, text and errors.

#ifndef TENSORAD_LIB_TRACER_GRAPH_SUPPORT_H
#define TENSORAD_LIB_TRACER_GRAPH_SUPPORT_H

#include "tensorad/Tracer/Basics.h"

#include <memory>
#include <string>
#include <string_view>

namespace tensorad::detail {

/// The first size of the stored rows of a sparse tensor. No other is dynamic.
constexpr int64_t dynamicSize = -1;

int64_t product(const Shape &shape);
Shape rowMajorStrides(const Shape &shape);
/// 0, 1, ... below `count`.
Shape sequence(int64_t count);
bool contains(const Shape &list, int64_t item);
/// The axes below `rank` that are not among `axes`.
Axes otherAxes(const Axes &axes, int64_t rank);
size_t byteWidth(DType dtype);

struct Type {
  DType dtype = f64;
  Shape shape = {};

  int64_t rank() const { return std::ssize(shape); }
  int64_t numel() const { return product(shape); }
  size_t bytes() const { return numel() * byteWidth(dtype); }
  bool isFloat() const { return is_floating_point(dtype); }
  Type with(DType other) const { return {other, shape}; }
  Type with(Shape other) const { return {dtype, std::move(other)}; }
  /// As in `f32[2, 3]`, for messages.
  std::string str() const;
  bool operator==(const Type &) const = default;
};
using Types = std::vector<Type>;

/// Row-major elements. They never change, unless they are borrowed or donated.
struct Buffer {
  static Buffer allocate(const Type &type);
  void *data() const { return memory ? memory.get() : scalar; }

  /// May be null at rank 0, where the element is then in `scalar`.
  std::shared_ptr<void> memory = nullptr;
  alignas(int64_t) mutable char scalar[sizeof(int64_t)] = {};
  /// The first size, where the type has a dynamic one.
  int64_t rows = 0;
};

long double readElement(const void *data, DType dtype, int64_t position);
void writeElement(void *data, DType dtype, int64_t position, long double value);
/// Copies the elements of `type` between two layouts.
void copyStrided(const Type &type, const void *from, const Shape &fromStrides,
                 void *to, const Shape &toStrides);

inline void append(std::string &text, std::string_view more) { text += more; }
template <Integer T>
void append(std::string &text, T number) {
  text += std::to_string(number);
}
void append(std::string &text, DType dtype);
void append(std::string &text, const Shape &shape);
template <typename T>
void append(std::string &text, const std::vector<T> &items) {
  std::string_view separator;
  for (const T &item : items) {
    text += separator;
    append(text, item);
    separator = ", ";
  }
}

template <typename... Parts>
std::string join(const Parts &...parts) {
  std::string text;
  (append(text, parts), ...);
  return text;
}

template <typename T, typename F>
auto mapEach(const std::vector<T> &items, const F &f) {
  std::vector<std::decay_t<decltype(f(items.front()))>> results;
  results.reserve(items.size());
  for (const T &item : items)
    results.push_back(f(item));
  return results;
}

template <typename T, typename... Rest>
std::vector<T> chain(std::vector<T> first, const Rest &...rest) {
  (first.insert(first.end(), rest.begin(), rest.end()), ...);
  return first;
}

template <typename T, typename F>
std::vector<T> filter(std::vector<T> items, const F &keeps) {
  std::erase_if(items, [&](const T &item) { return !keeps(item); });
  return items;
}

/// `count` items from `first` on, or all of those.
template <typename T>
std::vector<T> sublist(const std::vector<T> &items, size_t first,
                       std::optional<size_t> count = None) {
  auto begin = items.begin() + first;
  return {begin, count ? begin + *count : items.end()};
}

/// While it lives, this thread is inside an operation. Errors and recorded ops
/// are put down to the outermost one, which is what the user called.
class InOperation {
public:
  explicit InOperation(const Site &site);
  InOperation(const char *name, Location at) : InOperation(Site{name, at}) {}
  InOperation(const InOperation &) = delete;
  InOperation &operator=(const InOperation &) = delete;
  ~InOperation();

  static int depth();
  static Site outermost();
};

/// While it lives, an operation is calling back into its caller's code.
class InCallback {
public:
  InCallback();
  InCallback(const InCallback &) = delete;
  InCallback &operator=(const InCallback &) = delete;
  ~InCallback();

private:
  Site site;
};

std::string describe(Location at);

template <typename... Parts>
[[noreturn]] void misuse(const Parts &...parts) {
  fail(InOperation::outermost(), join(parts...).c_str());
}

/// `axis`, which may count from the end, as a position below `rank`.
int64_t checkAxis(int64_t axis, int64_t rank);
int64_t checkAxis(int64_t axis, const Shape &shape);
/// These axes in ascending order, or all if there are none.
Axes checkAxes(const Axes &axes, const Shape &shape);
void checkSizes(const Shape &shape);
/// Throws if sums of a few of these `amounts` and sizes could overflow.
void checkAmounts(const Shape &amounts, const char *what);
/// Throws if this thread's stack is nearly used up.
void checkStack(const Site &site);

} // namespace tensorad::detail

#endif // TENSORAD_LIB_TRACER_GRAPH_SUPPORT_H
