// What `--function` and `--derive` choose.

#ifndef TENSORAD_LIB_EXECUTION_ENTRY_SELECTION_H
#define TENSORAD_LIB_EXECUTION_ENTRY_SELECTION_H

#include "tensorad/Execution/Errors.h"
#include "tensorad/Pipelines/Differentiate.h"

namespace mlir::tad {

struct Selection {
  /// The function that runs.
  FunctionOpInterface entry = nullptr;
  /// The one whose gradient would be checked, and by which arguments.
  FunctionOpInterface checked = nullptr;
  SmallVector<unsigned> wrt = {};
  /// For each argument of `checked`, its position among those of `entry`.
  SmallVector<unsigned> checkedArguments = {};
  /// What the last `--derive` added, if it has `mode=split`.
  std::optional<SplitPair> pair = std::nullopt;
  /// What a `--derive` asks for, if not the default.
  std::optional<StrongZeros> strongZeros = std::nullopt;
};

/// Adds a derivative for each of `derivatives`, and finds the function to run.
llvm::Expected<Selection> selectFunction(ModuleOp module, StringRef function,
                                         ArrayRef<std::string> derivatives,
                                         DiagnosticCollector &diagnostics);

} // namespace mlir::tad

#endif // TENSORAD_LIB_EXECUTION_ENTRY_SELECTION_H
