// The process's cache of compiled functions.

#ifndef TENSORAD_LIB_TRACER_GRAPH_CODECACHE_H
#define TENSORAD_LIB_TRACER_GRAPH_CODECACHE_H

#include "Function.h"
#include "Tracer/Emit/Bridge.h"

#include <memory>
#include <optional>
#include <vector>

namespace tensorad::detail {

/// Which arguments compiled code may overwrite.
struct Donation {
  /// By the position of the argument. It may stop short of the last.
  std::vector<bool> isDonated = {};
  /// Whether to donate nothing after all if the code has run-time checks, so
  /// that the arguments survive a failed one.
  bool onlyIfInfallible = false;
};

/// Code that all functions with the same text share.
struct CompiledCode {
  std::optional<MachineCode> machineCode;
  /// The location of each op in the function that was compiled first. These are
  /// the ones that the code names when it fails.
  std::vector<Location> locations;
  bool overwritesArguments = false;
};

/// The code of `function` under the present settings. Emits no text if a
/// function of the same structure was seen before, and compiles nothing if one
/// with the same text was. Throws if it does not compile.
std::shared_ptr<const CompiledCode> getOrCompile(const Function &function,
                                                 const Donation &donation);

} // namespace tensorad::detail

#endif // TENSORAD_LIB_TRACER_GRAPH_CODECACHE_H
