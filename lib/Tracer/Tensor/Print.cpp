// Tensors as text, in PyTorch's layout.

#include "Op.h"
#include "tensorad/Tracer/Autograd.h"

#include <algorithm>
#include <cmath>
#include <cstdio>
#include <ostream>

namespace tensorad {
using namespace detail;

namespace {
class Printer {
public:
  explicit Printer(const Tensor &x);
  std::string print(size_t indent) const { return print(0, 0, indent); }

private:
  /// The positions along an axis that are shown, with -1 for the gap.
  Shape shownAlong(size_t axis) const;
  void collect(size_t axis, int64_t first,
               std::vector<long double> &shown) const;
  std::string format(long double value) const;
  std::string print(size_t axis, int64_t first, size_t indent) const;

  static constexpr int64_t mostInFull = 1000, edge = 3, lineWidth = 80;
  Type type;
  Shape strides = rowMajorStrides(type.shape);
  Buffer data;
  const char *floatFormat = "%.0Lf.";
  size_t width = 1;
};
} // namespace

Printer::Printer(const Tensor &x) : type(typeOf(x)), data(readBuffer(x)) {
  std::vector<long double> shown;
  collect(0, 0, shown);
  if (type.isFloat())
    std::erase_if(shown,
                  [](long double x) { return x == 0 || !std::isfinite(x); });
  if (type.isFloat() && !shown.empty()) {
    auto [least, most] = std::ranges::minmax(
        mapEach(shown, [](long double x) { return std::abs(x); }));
    if (most / least > 1e3 || most > 1e8 || least < 1e-4)
      floatFormat = "%.4Le";
    else if (std::ranges::any_of(shown,
                                 [](auto x) { return x != std::ceil(x); }))
      floatFormat = "%.4Lf";
  }
  for (long double value : shown)
    width = std::max(width, format(value).size());
}

Shape Printer::shownAlong(size_t axis) const {
  int64_t size = type.shape[axis];
  if (type.numel() <= mostInFull || size <= 2 * edge)
    return sequence(size);
  return {0, 1, 2, -1, size - 3, size - 2, size - 1};
}

void Printer::collect(size_t axis, int64_t first,
                      std::vector<long double> &shown) const {
  if (axis == type.shape.size())
    return shown.push_back(readElement(data.data(), type.dtype, first));
  for (int64_t i : shownAlong(axis))
    if (i >= 0)
      collect(axis + 1, first + (i * strides[axis]), shown);
}

std::string Printer::format(long double value) const {
  if (type.dtype == bool_)
    return value != 0 ? "True" : "False";
  if (!type.isFloat())
    return join(static_cast<int64_t>(value));
  if (std::isnan(value))
    return "nan";
  if (std::isinf(value))
    return value > 0 ? "inf" : "-inf";
  char text[32];
  std::snprintf(text, sizeof(text), floatFormat, value);
  return text;
}

std::string Printer::print(size_t axis, int64_t first, size_t indent) const {
  if (axis == type.shape.size()) {
    std::string text = format(readElement(data.data(), type.dtype, first));
    return text.insert(0, width - std::min(width, text.size()), ' ');
  }
  size_t axesLeft = type.shape.size() - axis - 1, count = 0;
  size_t perLine =
      axesLeft > 0 ? 1
                   : std::max<size_t>((lineWidth - indent) / (width + 2), 1);
  std::string text = "[";
  for (int64_t i : shownAlong(axis)) {
    if (count > 0 && count % perLine == 0)
      text.append(",")
          .append(std::max<size_t>(axesLeft, 1), '\n')
          .append(indent + 1, ' ');
    else if (count > 0)
      text += ", ";
    ++count;
    if (i >= 0)
      text += print(axis + 1, first + (i * strides[axis]), indent + 1);
    else
      text += axesLeft > 0 ? "..." : " ...";
  }
  return text + "]";
}

std::string to_string(const Tensor &x, Location at) {
  InOperation inside("print", at);
  if (!x.defined())
    return "None";
  std::string text = "tensor(";
  bool isEmpty = x.numel() == 0;
  text += isEmpty ? "[]" : Printer(x).print(text.size());
  if (isEmpty && x.ndim() > 1)
    text += join(", size=(",
                 static_cast<const std::vector<int64_t> &>(x.shape()), ")");
  DType dtype = x.dtype();
  if (dtype != get_default_dtype() &&
      (isEmpty || (dtype != i64 && dtype != bool_)))
    text += join(", dtype=", dtype);
  return text + (x.requires_grad() ? ", requires_grad=True)" : ")");
}

std::string Tensor::physical(Location at) const {
  InOperation inside("physical", at);
  if (wrapper())
    return join(wrapper()->name(), "(", elem().physical(), ")");
  if (is_neg())
    return join("negative_view(", negative_view().physical(), ")");
  if (int highest = level(); highest >= 0) {
    auto [primal, tangent] = unpack_dual(*this, highest);
    return join("dual(level=", highest, ", primal=", primal.physical(),
                ", tangent=", tangent.physical(), ")");
  }
  return to_string(*this);
}

std::ostream &operator<<(std::ostream &os, const Operand &x) {
  return os << to_string(x, x.at);
}

std::ostream &operator<<(std::ostream &os, DType dtype) {
  return os << join(dtype);
}

std::ostream &operator<<(std::ostream &os, const Shape &shape) {
  return os << join(shape);
}

} // namespace tensorad
