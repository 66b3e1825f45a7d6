// Builds a string from parts of any type that has an overload of `append`.

#ifndef TENSORAD_LIB_TRACER_GRAPH_SUPPORT_TEXT_H
#define TENSORAD_LIB_TRACER_GRAPH_SUPPORT_TEXT_H

#include "tensorad/Tracer/Basics.h"

#include <string>
#include <string_view>

namespace tensorad::detail {

inline void append(std::string &text, std::string_view more) { text += more; }
template <Integer T>
void append(std::string &text, T number) {
  text += std::to_string(number);
}
/// As in `float32`.
void append(std::string &text, DType dtype);
/// As in `[2, 3]`.
inline void append(std::string &text, const Shape &shape);
/// Separated by commas.
template <typename T>
void append(std::string &text, const std::vector<T> &items) {
  std::string_view separator;
  for (const T &item : items) {
    text += separator;
    append(text, item);
    separator = ", ";
  }
}

inline void append(std::string &text, const Shape &shape) {
  text += '[';
  append<int64_t>(text, shape);
  text += ']';
}

/// The parts, with nothing between them.
template <typename... Parts>
std::string join(const Parts &...parts) {
  std::string text;
  (append(text, parts), ...);
  return text;
}

} // namespace tensorad::detail

#endif // TENSORAD_LIB_TRACER_GRAPH_SUPPORT_TEXT_H
