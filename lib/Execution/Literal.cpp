// Parses array literals.

#include "tensorad/Execution/ArrayText.h"
#include "tensorad/Execution/Errors.h"
#include "tensorad/Execution/Source.h"

#include "llvm/ADT/StringExtras.h"

#include <charconv>
#include <cmath>

namespace mlir::tad {

static llvm::Expected<Number> parseElement(StringRef word, DType dtype) {
  Number value = word.equals_insensitive("true") ? 1 : 0;
  if (!word.equals_insensitive("true") && !word.equals_insensitive("false")) {
    // Text copied from a document may have a typographic minus.
    StringRef digits = word;
    bool isNegative = digits.consume_front("-") || digits.consume_front("−");
    if (!isNegative)
      digits.consume_front("+");
    // Going through a wider type would round an f64 twice.
    double narrow = 0;
    auto [end, status] =
        isFloat(dtype) ? std::from_chars(digits.begin(), digits.end(), narrow)
                       : std::from_chars(digits.begin(), digits.end(), value);
    if (digits.empty() || digits.starts_with("-") || end != digits.end())
      return makeError("'{0}' is not a number", word);
    if (status != std::errc())
      return makeError("{0} is out of the range of {1}", word, getName(dtype));
    value = (isFloat(dtype) ? narrow : value) * (isNegative ? -1 : 1);
  }
  if (std::optional<Number> rounded = roundTo(dtype, value))
    return *rounded;
  return makeError("{0} cannot hold {1}", getName(dtype), word);
}

namespace {
/// Reads numbers and nested lists, separated by commas or by spaces.
class ListParser {
public:
  ListParser(StringRef text, DType dtype) : rest(text), dtype(dtype) {}

  /// Reads the whole text as the items of one list, and gives that its shape.
  llvm::Error parse() {
    if (llvm::Error error = parseItems(0))
      return error;
    return rest.empty() ? llvm::Error::success()
                        : makeError("a ']' has no matching '['");
  }

  SmallVector<int64_t, 4> shape;
  std::vector<Number> elements;

private:
  llvm::Error parseItems(size_t depth) {
    if (depth > maxNestingDepth)
      return makeError("lists are nested more than {0} deep", maxNestingDepth);
    if (shape.size() <= depth) {
      if (!elements.empty())
        return makeRaggedError();
      shape.push_back(ShapedType::kDynamic);
    }
    int64_t count = 0;
    for (rest = rest.ltrim(); !rest.empty() && rest.front() != ']'; ++count) {
      if (llvm::Error error = parseItem(depth))
        return error;
      rest = rest.ltrim();
      rest.consume_front(",");
      rest = rest.ltrim();
    }
    if (ShapedType::isStatic(shape[depth]) && shape[depth] != count)
      return makeError("lists of one depth have {0} and {1} items",
                       shape[depth], count);
    shape[depth] = count;
    return llvm::Error::success();
  }

  llvm::Error parseItem(size_t depth) {
    if (rest.consume_front("[")) {
      if (llvm::Error error = parseItems(depth + 1))
        return error;
      return rest.consume_front("]") ? llvm::Error::success()
                                     : makeError("a '[' is not closed");
    }
    StringRef word = rest.take_until([](char c) {
      return llvm::isSpace(c) || c == ',' || c == '[' || c == ']';
    });
    if (word.empty())
      return makeError("a number is missing before a ','");
    if (depth + 1 != shape.size())
      return makeRaggedError();
    rest = rest.drop_front(word.size());
    return parseElement(word, dtype).moveInto(elements.emplace_back());
  }

  static llvm::Error makeRaggedError() {
    return makeError("numbers and lists are mixed at one depth");
  }

  StringRef rest;
  DType dtype;
};
} // namespace

static std::optional<ArrayType> parseType(StringRef text) {
  ArrayType type;
  text = text.trim();
  while (!text.empty() && llvm::isDigit(text.front()))
    if (text.consumeInteger(10, type.shape.emplace_back()) ||
        !text.consume_front("x"))
      return std::nullopt;
  std::optional<DType> dtype = parseDType(text);
  if (!dtype)
    return std::nullopt;
  type.dtype = *dtype;
  return type;
}

/// `elements` holds them all, or one for all, or none for zeros.
static llvm::Expected<Array> fill(ArrayType type, ArrayRef<Number> elements) {
  llvm::Expected<Array> array = Array::allocate(std::move(type));
  if (!array)
    return array;
  int64_t count = array->getNumElements();
  if (elements.size() > 1 && std::ssize(elements) != count)
    return makeError("{0} has {1}, but {2} are given", array->getType().str(),
                     pluralize(count, "element"), elements.size());
  for (int64_t i = 0; i < count; ++i)
    array->set(i, elements.empty() ? 0 : elements[i % elements.size()]);
  return array;
}

llvm::Expected<Array> parseLiteral(StringRef text, DType dtype) {
  // Text copied from a document may have no-break spaces.
  std::string spaced = llvm::join(llvm::split(text, "\u00a0"), " ");
  text = spaced;
  auto [prefix, values] = text.split('=');
  std::optional<ArrayType> type = parseType(prefix);
  if (!type && text.contains('='))
    return makeError("'{0}' is not a type such as 2x3xf32", prefix);

  ListParser parser(type ? values : text, type ? type->dtype : dtype);
  if (llvm::Error error = parser.parse())
    return error;
  if (type)
    return fill(*type, parser.elements);
  if (parser.shape.front() == 0)
    return makeError("the literal is empty");
  if (parser.shape.front() > 1)
    return makeError("the items of a list need brackets, as in [1, 2]");
  parser.shape.erase(parser.shape.begin());
  return fill({dtype, parser.shape}, parser.elements);
}

} // namespace mlir::tad
