// Prints arrays by NumPy's rules.

#include "tensorad/Arrays/Text.h"

#include <array>
#include <charconv>
#include <cmath>

namespace mlir::tad {

constexpr size_t lineWidth = 75;
/// A larger array shows only `edgeItems` at each end of each dimension.
constexpr int64_t summaryThreshold = 1000;
constexpr int64_t edgeItems = 3;

namespace {
/// A finite float as `whole.fraction` and `exponent`, such as `e-05` or none.
struct Digits {
  std::string whole, fraction, exponent;
};
} // namespace

static std::string toChars(double value, bool scientific, int precision) {
  std::array<char, 400> text{};
  auto format =
      scientific ? std::chars_format::scientific : std::chars_format::fixed;
  char *end = text.data() + text.size();
  return {text.data(),
          std::to_chars(text.data(), end, value, format, precision).ptr};
}

/// The fewest digits after the point, up to `most`, that identify `value`.
static Digits getDigits(DType dtype, double value, bool scientific, int most) {
  std::string text;
  for (int precision = 0; precision <= most; ++precision) {
    text = toChars(value, scientific, precision);
    double parsed = 0;
    std::from_chars(text.data(), text.data() + text.size(), parsed);
    if (roundTo(dtype, parsed) == value)
      break;
  }
  StringRef mantissa = StringRef(text).split('e').first;
  auto [whole, fraction] = mantissa.split('.');
  return {whole.str(), fraction.rtrim('0').str(), text.substr(mantissa.size())};
}

std::string formatElement(DType dtype, Number value) {
  if (dtype == DType::Bool)
    return value != 0 ? "True" : "False";
  if (!isFloat(dtype))
    return value < 0 ? std::to_string(static_cast<int64_t>(value))
                     : std::to_string(static_cast<uint64_t>(value));
  if (std::isnan(value))
    return "nan";
  if (std::isinf(value))
    return value < 0 ? "-inf" : "inf";
  Number size = std::fabs(value);
  bool scientific = size != 0 && (size < 1e-4 || size >= 1e16);
  auto [whole, fraction, exponent] =
      getDigits(dtype, static_cast<double>(value), scientific, 24);
  if (fraction.empty() && !scientific)
    fraction = "0";
  return whole + (fraction.empty() ? "" : ".") + fraction + exponent;
}

/// Formats floats in one notation, with their points in line once they are
/// padded on the left.
static std::vector<std::string> formatFloats(DType dtype, ArrayRef<Number> all,
                                             int precision) {
  Number least = INFINITY;
  Number most = 0;
  for (Number value : all) {
    if (value != 0 && std::isfinite(value)) {
      least = std::min(least, std::fabs(value));
      most = std::max(most, std::fabs(value));
    }
  }
  bool scientific = most >= 1e8 || least < 1e-4 || most / least > 1000;

  std::vector<Digits> digits(all.size());
  size_t fractionWidth = 0;
  size_t exponentWidth = 0;
  for (auto [value, parts] : llvm::zip_equal(all, digits)) {
    if (std::isfinite(value))
      parts =
          getDigits(dtype, static_cast<double>(value), scientific, precision);
    fractionWidth = std::max(fractionWidth, parts.fraction.size());
    exponentWidth = std::max(exponentWidth, parts.exponent.size());
  }

  std::vector<std::string> words;
  for (auto [value, parts] : llvm::zip_equal(all, digits)) {
    if (!std::isfinite(value)) {
      words.push_back(formatElement(dtype, value));
      continue;
    }
    parts.fraction.resize(fractionWidth, scientific ? '0' : ' ');
    if (scientific)
      parts.exponent.insert(2, exponentWidth - parts.exponent.size(), '0');
    words.push_back(parts.whole + "." + parts.fraction + parts.exponent);
  }
  return words;
}

namespace {
class Printer {
public:
  Printer(const Array &array, const PrintOptions &options)
      : array(array), options(options), shape(array.getShape()),
        isSummary(array.getNumElements() > summaryThreshold) {}

  std::string print() {
    std::vector<Number> shown;
    collect(0, 0, shown);
    if (isFloat(array.getDType()))
      words = formatFloats(array.getDType(), shown, options.precision);
    else
      for (Number value : shown)
        words.push_back(formatElement(array.getDType(), value));

    size_t width = array.getDType() == DType::Bool ? sizeof("False") - 1 : 0;
    for (const std::string &word : words)
      width = std::max(width, word.size());
    for (std::string &word : words)
      word.insert(0, width - word.size(), ' ');

    column = options.indent;
    printList(0);
    return std::move(text);
  }

private:
  static constexpr int64_t ellipsis = -1;

  SmallVector<int64_t> getShownIndices(size_t dim) const {
    SmallVector<int64_t> indices;
    for (int64_t i = 0; i < shape[dim]; ++i) {
      if (isSummary && i == edgeItems && shape[dim] > 2 * edgeItems) {
        indices.push_back(ellipsis);
        i = shape[dim] - edgeItems;
      }
      indices.push_back(i);
    }
    return indices;
  }

  void collect(size_t dim, int64_t position, std::vector<Number> &shown) const {
    if (dim == shape.size()) {
      shown.push_back(array.get(position));
      return;
    }
    for (int64_t i : getShownIndices(dim))
      if (i != ellipsis)
        collect(dim + 1, (position * shape[dim]) + i, shown);
  }

  void append(StringRef piece) {
    text += piece;
    column += piece.size();
  }

  void breakLine(size_t count, size_t dim) {
    text.resize(StringRef(text).rtrim(' ').size());
    column = options.indent + dim + 1;
    text += std::string(count, '\n') + std::string(column, ' ');
  }

  void printList(size_t dim) {
    append("[");
    size_t inner = shape.size() - dim - 1;
    for (auto [n, i] : llvm::enumerate(getShownIndices(dim))) {
      StringRef word = i == ellipsis ? StringRef("...") : words[nextWord];
      if (n > 0) {
        append(options.separator);
        // Each dimension keeps a column free for its closing bracket.
        if (inner > 0 || column + word.size() + shape.size() > lineWidth)
          breakLine(std::max<size_t>(inner, 1), dim);
      }
      if (i != ellipsis && inner > 0) {
        printList(dim + 1);
        continue;
      }
      append(word);
      nextWord += i != ellipsis ? 1 : 0;
    }
    append("]");
  }

  const Array &array;
  const PrintOptions &options;
  ArrayRef<int64_t> shape;
  bool isSummary;
  std::vector<std::string> words;
  size_t nextWord = 0;
  std::string text;
  size_t column = 0;
};
} // namespace

std::string formatArray(const Array &array, const PrintOptions &options) {
  if (array.getShape().empty())
    return formatElement(array.getDType(), array.get(0));
  if (array.getNumElements() == 0)
    return "[]";
  return Printer(array, options).print();
}

} // namespace mlir::tad
