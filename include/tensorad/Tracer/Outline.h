// Other names for what TreeDef.h declares, kept for compatibility.

#ifndef TENSORAD_TRACER_OUTLINE_H
#define TENSORAD_TRACER_OUTLINE_H

#include "tensorad/Tracer/TreeDef.h"

namespace tensorad::detail {

using Outline = TreeDef;
using Speller = ConstantPrinter;

inline void checkOutlines(const Site &site, const TreeDef &first,
                          const TreeDef &second, bool haveOneType) {
  checkTreeDefs(site, first, second, haveOneType);
}
inline void spellNumber(std::string &text, long double number) {
  printNumber(text, number);
}
inline void spellBytes(std::string &text, const void *bytes, size_t count) {
  printBytes(text, bytes, count);
}

} // namespace tensorad::detail

#endif // TENSORAD_TRACER_OUTLINE_H
