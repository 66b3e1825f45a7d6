// A function as the forward and the backward function of `mode=split`.

#ifndef TENSORAD_LIB_TRACER_EMIT_SPLITCODE_H
#define TENSORAD_LIB_TRACER_EMIT_SPLITCODE_H

#include "ModuleText.h"
#include "Tracer/Graph/Support/Type.h"

namespace tensorad::detail {

struct SplitCode {
  /// Differentiates `function` by its first `numInputs` parameters, those that
  /// are floats. Throws the compiler's diagnostics.
  SplitCode(const Function &function, size_t numInputs);

  /// Starts each of its symbols, and those of no other `SplitCode`.
  std::string prefix;
  /// The private functions `@<prefix>forward` and `@<prefix>backward`, and
  /// those that they name. They serve every function of one structure, so each
  /// `line` here is a position in the `locations` of `emitForExport`.
  ModuleText functions;
  /// What forward gives after the function's results.
  Types residuals;
  /// What backward takes before the cotangents, as positions in the list of
  /// forward's arguments and then its results. So no argument is copied.
  Shape saved;
};

} // namespace tensorad::detail

#endif // TENSORAD_LIB_TRACER_EMIT_SPLITCODE_H
