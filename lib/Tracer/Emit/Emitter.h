// Writes functions as MLIR text.

#ifndef TENSORAD_LIB_TRACER_EMIT_EMITTER_H
#define TENSORAD_LIB_TRACER_EMIT_EMITTER_H

#include "Tracer/Graph/Support.h"

namespace tensorad::detail {

struct Function;

/// A tensor in the text.
struct Ssa {
  std::string name;
  Type type;
  /// Its one element, if it is a constant of rank 0.
  std::string literal = {};
};
using Ssas = std::vector<Ssa>;
using Names = std::vector<std::string>;

inline void append(std::string &text, const Ssa &value) { text += value.name; }
Types typesOf(const Ssas &values);
/// As in `%a, %b : A, B`, or nothing for no values.
std::string declare(const Ssas &values);

/// A tensor, and its indices in terms of the loops `d0`, `d1`, ...
struct Access {
  Ssa tensor;
  Names indices;
};
Names loopNames(const Shape &loops);

/// A module. Its text is its structure: the locations are kept apart.
struct Listing {
  std::string withLocations() const;

  /// Has a marker at the end of each op.
  std::string text;
  std::vector<Location> locations;
  /// Whether it checks values that the tracer could not.
  bool mayFail = false;
};

class Emitter {
public:
  /// `@main`. Others may differentiate a function that `isExported`. Any other
  /// passes its tensors of rank 0 as scalars, which need no memory.
  static Listing emit(const Function &function,
                      const std::vector<bool> &isDonated, bool isExported);

  /// Writes an op that has one result, and returns its name.
  template <typename... Parts>
  std::string op(const Parts &...parts) {
    std::string name = freshName();
    statement(name, " = ", parts...);
    return name;
  }
  template <typename... Parts>
  Ssa define(const Type &type, const Parts &...parts) {
    return {op(parts...), type};
  }
  template <typename... Parts>
  void statement(const Parts &...parts) {
    startLine();
    (append(listing.text, parts), ...);
    endOp();
  }

  /// Starts an op with these results, whose text `write` and `endOp` continue.
  Ssas startOp(const Types &results);
  template <typename... Parts>
  void write(const Parts &...parts) {
    (append(listing.text, parts), ...);
  }
  /// Writes braces around a label, if there is one, and what `body` emits.
  void region(const std::string &label, FunctionRef<void()> body);
  void endOp();

  std::string freshName();
  Ssas freshValues(const Types &types);
  /// Emits the body of `function` here.
  Ssas expand(const Function &function, const Ssas &arguments);

  Ssa literal(const Type &type, const Buffer &data);
  std::string constant(DType dtype, long double value);
  /// The element of a tensor of rank 0.
  std::string element(const Ssa &x);
  /// The tensor of rank 0 that holds `element`.
  Ssa wrap(DType dtype, const std::string &element) {
    return define({dtype}, "tensor.from_elements ", element, " : ",
                  Type{dtype});
  }
  /// The element of `x` as an index. It may be a number if `mayBeStatic`.
  std::string index(const Ssa &x, bool mayBeStatic = false);
  Ssa empty(const Type &type);
  Ssa fill(const Type &type, const std::string &element);
  Ssa zeros(const Type &type) { return fill(type, constant(type.dtype, 0)); }
  /// A `linalg.generic`. Its body maps the elements of `inputs` and `output` to
  /// a new one. The loops that `output` lacks are reductions.
  Ssa generic(int64_t numLoops, const std::vector<Access> &inputs,
              const Access &output,
              FunctionRef<std::string(const Names &)> body);

  /// A level that is higher than all before it.
  int64_t freshLevel() { return ++numLevels; }
  /// `expand`, inside a derivative level.
  Ssas expandDifferentiated(const Function &function, const Ssas &arguments);
  /// `expand`, inside a batch level of `size` examples.
  Ssas expandBatched(const Function &function, const Ssas &arguments,
                     int64_t size);
  void noteCheck() { module.mayFail = true; }
  bool mayBeDifferentiated() const { return numOpenDerivatives > 0; }

  /// The symbol that stands for `key`, and whether it is new.
  std::pair<std::string, bool> symbolFor(const void *key);
  /// Adds a private function to the module.
  void defineHelper(const std::string &symbol, const Types &parameters,
                    FunctionRef<Ssas(const Ssas &)> body);

private:
  void startLine();
  void defineFunction(const std::string &heading, const Types &parameters,
                      const std::vector<bool> &isDonated, bool passesScalars,
                      FunctionRef<Ssas(const Ssas &)> body);

  /// The function that is being written, and those that are done.
  Listing listing, module;
  std::vector<const void *> symbolKeys;
  /// The sizes of the open batch levels.
  Shape batches;
  Location at = {{}, nullptr, 0};
  int64_t numNames = 0, numLevels = 0, numOpenDerivatives = 0;
  size_t indent = 0;
};

} // namespace tensorad::detail

#endif // TENSORAD_LIB_TRACER_EMIT_EMITTER_H
