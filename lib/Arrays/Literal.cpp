// Parses array literals.

#include "tensorad/Arrays/Errors.h"
#include "tensorad/Arrays/Text.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/SaveAndRestore.h"

#include <charconv>
#include <cmath>

namespace mlir::tad {
using llvm::ArrayRef;
using llvm::SmallVector;
using llvm::StringRef;

/// The parser recurses, so deeper lists are refused.
constexpr unsigned maxListDepth = 1000;

static llvm::Expected<Number> parseElement(StringRef word, DType dtype) {
  if (word == "..." || word == "…")
    return makeError("'...' stands for elements that were left out in "
                     "printing; save the array with numpy.save instead");
  if (word == "np.True_" || word == "np.False_")
    word = word.drop_front(3).drop_back();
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

/// Whether NumPy, PyTorch or JAX prints arrays or scalars as `name(...)`.
static bool isConstructor(StringRef name) {
  name = name.substr(name.rfind('.') + 1);
  return llvm::is_contained(
      {"array", "Array", "DeviceArray", "tensor", "float", "int", "uint"},
      name.rtrim("0123456789"));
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
    if (shape.size() <= depth) {
      if (!elements.empty())
        return makeRaggedError();
      shape.push_back(ArrayType::dynamicSize);
    }
    int64_t count = 0;
    for (rest = rest.ltrim(); !rest.empty() && rest.front() != ']'; ++count) {
      if (llvm::Error error = parseItem(depth))
        return error;
      consume(",");
      rest = rest.ltrim();
    }
    if (shape[depth] != ArrayType::dynamicSize && shape[depth] != count)
      return makeError("lists of one depth have {0} and {1} items",
                       shape[depth], count);
    shape[depth] = count;
    return llvm::Error::success();
  }

  llvm::Error parseItem(size_t depth) {
    llvm::SaveAndRestore nested(nesting, nesting + 1);
    if (nesting > maxListDepth + 1)
      return makeError("lists are nested more than {0} deep", maxListDepth);
    if (rest.consume_front("[")) {
      if (llvm::Error error = parseItems(depth + 1))
        return error;
      return rest.consume_front("]") ? llvm::Error::success()
                                     : makeError("a '[' is not closed");
    }
    StringRef word = rest.take_until([](char c) {
      return llvm::isSpace(c) || StringRef(",[]()").contains(c);
    });
    rest = rest.drop_front(word.size());
    if (rest.consume_front("("))
      return parseCall(word, depth);
    if (word.empty())
      return rest.empty()
                 ? makeError("a '(' is not closed")
                 : makeError("a number is missing before a '{0}'", rest[0]);
    if (llvm::Error error =
            parseElement(word, dtype).moveInto(elements.emplace_back()))
      return error;
    return depth + 1 == shape.size() ? llvm::Error::success()
                                     : makeRaggedError();
  }

  /// Reads the rest of `array([1, 2], dtype=int32)`, after the parenthesis.
  llvm::Error parseCall(StringRef name, size_t depth) {
    if (!isConstructor(name))
      return makeError("'{0}(' starts neither array(...) nor tensor(...); "
                       "lists need square brackets",
                       name);
    size_t first = elements.size();
    rest = rest.ltrim();
    if (llvm::Error error = parseItem(depth))
      return error;
    while (consume(",") && !rest.ltrim().starts_with(")"))
      if (llvm::Error error =
              parseKeyword(depth, ArrayRef(elements).drop_front(first)))
        return error;
    return consume(")") ? llvm::Error::success()
                        : makeError("a '(' is not closed");
  }

  /// Reads a keyword argument of the call that gave `items`. Keywords have no
  /// effect here, so a `dtype` that would change an item in Python is an error.
  llvm::Error parseKeyword(size_t depth, ArrayRef<Number> items) {
    rest = rest.ltrim();
    StringRef key =
        rest.take_while([](char c) { return llvm::isAlpha(c) || c == '_'; });
    rest = rest.drop_front(key.size());
    if (!consume("="))
      return makeError("the items of a list need brackets, as in [1, 2]");
    if (key == "shape" || key == "size")
      return parseShape(depth, items.size());
    if (!llvm::is_contained(
            {"dtype", "device", "requires_grad", "grad_fn", "weak_type"}, key))
      return makeError("the keyword '{0}' is not understood", key);
    StringRef value = rest.take_front(rest.find_first_of(",)"));
    rest = rest.drop_front(value.size());
    bool isBool = value.contains("bool");
    if (key == "dtype" && (isBool || value.contains("int")))
      for (Number item : items)
        if (isBool ? item != 0 && item != 1 : item != std::trunc(item))
          return makeError("dtype={0} cannot hold {1}", value.trim(),
                           formatElement(dtype, item));
    return llvm::Error::success();
  }

  /// An empty array prints as `[]`, and then its shape.
  llvm::Error parseShape(size_t depth, size_t count) {
    SmallVector<int64_t, 4> sizes;
    bool ok = consume("(");
    while (ok && !consume(")")) {
      ok = !rest.consumeInteger(10, sizes.emplace_back()) && sizes.back() >= 0;
      consume(",");
    }
    if (ok && count == 0 && llvm::is_contained(sizes, 0) && depth == 0) {
      shape.truncate(1);
      shape.append(sizes);
    }
    if (!ok || ArrayRef(shape).drop_front(depth + 1) != ArrayRef(sizes))
      return makeError("the shape that is given is not that of the elements");
    return llvm::Error::success();
  }

  bool consume(StringRef token) {
    rest = rest.ltrim();
    return rest.consume_front(token);
  }

  static llvm::Error makeRaggedError() {
    return makeError("numbers and lists are mixed at one depth");
  }

  StringRef rest;
  DType dtype;
  /// The depth of the recursion in `parseItem`.
  unsigned nesting = 0;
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

llvm::Expected<ArrayType> parseArrayType(StringRef text) {
  if (std::optional<ArrayType> type = parseType(text))
    return *type;
  return makeError("'{0}' is not a type such as 2x3xf32", text);
}

/// An array of `elements`. A single one is repeated, and none means zeros.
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
  text = StringRef(spaced).ltrim();
  // PyTorch prints this before the tensor of a parameter.
  text.consume_front("Parameter containing:");
  auto [prefix, values] = text.split('=');
  std::optional<ArrayType> type = parseType(prefix);
  if (!type && text.contains('=') && !prefix.contains('('))
    return parseArrayType(prefix).takeError();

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
