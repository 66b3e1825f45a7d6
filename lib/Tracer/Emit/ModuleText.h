// Turns a function of the graph into the text of an MLIR module. The rest of
// the tracer calls only this header's functions, and knows no MLIR syntax.

#ifndef TENSORAD_LIB_TRACER_EMIT_MODULETEXT_H
#define TENSORAD_LIB_TRACER_EMIT_MODULETEXT_H

#include "tensorad/Tracer/Basics.h"

#include <string>
#include <vector>

namespace tensorad::detail {

struct Function;

/// A module whose entry is `@main`. Locations are kept out of the text, so that
/// the same ops from other lines of source have the same text.
struct ModuleText {
  /// The text that MLIR parses.
  std::string withLocations() const;
  /// Appends the marker of an op at `at`.
  void addLocation(Location at);

  /// Has a marker byte where each op's location belongs.
  std::string text;
  std::vector<Location> locations;
  /// Whether the program checks values that the tracer could not.
  bool mayFail = false;
};

/// `function`, to be compiled and called. Tensors of rank 0 are passed as
/// scalars, which need no memory. An op with no location gets `at`.
ModuleText emitProgram(const Function &function, Location at,
                       const std::vector<bool> &isDonated = {});

/// `function`, for other tools, which may differentiate it.
ModuleText emitForExport(const Function &function, Location at);

/// How many modules this process has emitted.
int64_t getNumEmittedModules();

} // namespace tensorad::detail

#endif // TENSORAD_LIB_TRACER_EMIT_MODULETEXT_H
