// The earlier names of what TreeDef.h declares, kept for compatibility. They
// are structs and not aliases, so that a program may forward-declare them.

#ifndef TENSORAD_TRACER_OUTLINE_H
#define TENSORAD_TRACER_OUTLINE_H

#include "tensorad/Tracer/TreeDef.h"

namespace tensorad::detail {

/// Use `TreeDef`.
struct Outline : TreeDef {
  struct Visitor {
    void operator()(Count count) const { TreeDef::Visitor{outline}(count); }
    template <typename T>
    void operator()(const T &) const {}
    template <typename Key, typename T>
    void onEntry(const Key &key, const T &value) const {
      TreeDef::Visitor{outline}.onEntry(key, value);
    }

    Outline &outline;
  };

  using TreeDef::TreeDef;
};

/// Use `ConstantPrinter`.
struct Speller {
  void operator()(Count) const {}
  void operator()(char letter) const { text += letter; }
  template <typename T>
  void operator()(const T &constant) const {
    ConstantPrinter{text, hasOpaque}(constant);
  }

  std::string &text;
  bool &hasOpaque;
};

inline void checkOutlines(const Site &site, const Outline &first,
                          const Outline &second, bool haveOneType) {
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
