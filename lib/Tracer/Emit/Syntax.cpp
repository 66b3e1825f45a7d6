#include "Syntax.h"
#include "Tracer/Graph/Support/Arrays.h"
#include "Tracer/Graph/Support/Lists.h"

#include <algorithm>
#include <charconv>
#include <cmath>

namespace tensorad::detail {

Types typesOf(const SsaValues &values) {
  return mapEach(values, [](const SsaValue &value) { return value.type; });
}

const char *elementName(DType dtype) {
  return getElementInfo(dtype).mlirName.data();
}

std::string tensorType(const Shape &shape, std::string_view element) {
  std::string text = "tensor<";
  for (int64_t size : shape) {
    text += size == dynamicSize ? "?" : std::to_string(size);
    text += 'x';
  }
  text += element;
  text += '>';
  return text;
}

void append(std::string &text, const Type &type) {
  text += tensorType(type.shape, elementName(type.dtype));
}

void append(std::string &text, const AffineIndex &index) {
  const auto &[first, second, offset] = index;
  if (index == AffineIndex::ofLoop(first.loop)) {
    text += join("d", first.loop);
    return;
  }
  if (first.factor == -1 && second.factor == 0) {
    text += join(offset, " - d", first.loop);
    return;
  }
  std::string_view plus;
  for (const AffineIndex::Term &term : {first, second}) {
    if (term.factor == 0)
      continue;
    text += join(plus, "d", term.loop, " * ", term.factor);
    plus = " + ";
  }
  if (offset != 0 || plus.empty())
    text += join(plus, offset);
}

std::string withTypes(const SsaValues &values) {
  return values.empty() ? "" : join(values, " : ", typesOf(values));
}

static void appendHex(std::string &text, unsigned char byte) {
  constexpr std::string_view digits = "0123456789ABCDEF";
  text += digits[byte / digits.size()];
  text += digits[byte % digits.size()];
}

std::string formatElement(DType dtype, long double value) {
  alignas(double) unsigned char bytes[sizeof(double)];
  writeElement(bytes, dtype, 0, value);
  value = readElement(bytes, dtype, 0);
  if (dtype == bool_)
    return value != 0 ? "true" : "false";
  if (!is_floating_point(dtype))
    return join(static_cast<int64_t>(value));
  std::string text;
  // An infinity or a NaN can be written only as its bits.
  if (!std::isfinite(value)) {
    text = "0x";
    for (size_t i = byteWidth(dtype); i-- > 0;)
      appendHex(text, bytes[i]);
    return text;
  }
  char digits[32];
  text.assign(
      digits,
      std::to_chars(digits, std::end(digits), static_cast<double>(value)).ptr);
  // Without a decimal point, MLIR would read an integer.
  if (text.find('.') == std::string::npos)
    text.insert(std::min(text.find('e'), text.size()), ".0");
  return text;
}

std::string formatBytes(const void *bytes, size_t count) {
  std::string text;
  for (size_t i = 0; i < count; ++i)
    appendHex(text, static_cast<const unsigned char *>(bytes)[i]);
  return text;
}

std::string quote(std::string_view text) {
  std::string result = "\"";
  for (char c : text) {
    if (c == '"' || c == '\\' || static_cast<unsigned char>(c) < ' ')
      appendHex(result += '\\', c);
    else
      result += c;
  }
  return result += '"';
}

} // namespace tensorad::detail
