// How MLIR spells types, values, affine maps and literals. The overloads of
// `append` let `join` and the `Emitter` take these as parts of a text.

#ifndef TENSORAD_LIB_TRACER_EMIT_SYNTAX_H
#define TENSORAD_LIB_TRACER_EMIT_SYNTAX_H

#include "Tracer/Graph/Operation.h"
#include "Tracer/Graph/Support/Text.h"

#include <string>
#include <string_view>
#include <vector>

namespace tensorad::detail {

using Strings = std::vector<std::string>;

/// A tensor in the text.
struct SsaValue {
  /// As in `%3`.
  std::string name;
  Type type;
  /// Its one element, if it is a constant of rank 0.
  std::string literal = {};
};
using SsaValues = std::vector<SsaValue>;
Types typesOf(const SsaValues &values);

/// As in `f32` or `i1`.
const char *elementName(DType dtype);
/// As in `tensor<2x?xindex>`, for an element type that the tracer lacks.
std::string tensorType(const Shape &shape, std::string_view element);

/// As in `tensor<2x3xf32>`.
void append(std::string &text, const Type &type);
/// As in `d0`, `3 - d1` or `d2 * 2 + d4 * 1`.
void append(std::string &text, const AffineIndex &index);
inline void append(std::string &text, const SsaValue &value) {
  text += value.name;
}
/// As in `%a, %b : A, B`, or nothing for no values.
std::string withTypes(const SsaValues &values);

/// A literal that MLIR reads back as exactly `value`, rounded to `dtype`.
std::string formatElement(DType dtype, long double value);
/// Two hexadecimal digits for each byte.
std::string formatBytes(const void *bytes, size_t count);
/// `text` as a string literal, with its quotes.
std::string quote(std::string_view text);

} // namespace tensorad::detail

#endif // TENSORAD_LIB_TRACER_EMIT_SYNTAX_H
