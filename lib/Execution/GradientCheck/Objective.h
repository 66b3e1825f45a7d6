// The function whose differences are taken.

#ifndef TENSORAD_LIB_EXECUTION_GRADIENTCHECK_OBJECTIVE_H
#define TENSORAD_LIB_EXECUTION_GRADIENTCHECK_OBJECTIVE_H

#include "tensorad/Execution/Executable.h"

namespace mlir::tad {

/// One call of an objective.
struct Evaluation {
  SmallVector<Array> results;
  /// The iterations of the loops whose end a float may decide.
  int64_t trips = 0;
};

/// The error of a call that needs more trips than it may take.
struct Overrun : llvm::ErrorInfo<Overrun> {
  static inline char ID = 0; // NOLINT(readability-identifier-naming)
  void log(raw_ostream &os) const override;
  std::error_code convertToErrorCode() const override {
    return llvm::inconvertibleErrorCode();
  }
};

/// A compiled function at a point, and the weights that sum its results. A loop
/// that ends at the point may not end beside it, or in other floats, so its
/// trips are limited.
struct Objective {
  /// Evaluates `function` at `point`. `knownTrips` are those that the user's
  /// program takes there, if this is not that program.
  static llvm::Expected<Objective>
  create(func::FuncOp function, ArrayRef<Array> point, CompileOptions options,
         std::optional<int64_t> knownTrips = std::nullopt);

  /// Calls the function on what `arguments` hold now.
  llvm::Expected<Evaluation> evaluate() const;

  Executable function;
  SmallVector<Array> arguments;
  /// None if the function has no loop that counts trips.
  std::optional<int64_t> mostTrips;
  Evaluation atPoint;
  /// One for each result; those of integers are empty.
  SmallVector<Array> weights;
};

/// Whether a float may decide when a loop of `module` ends.
bool hasOpenLoops(ModuleOp module);

/// Copies of `arrays`, with the element types of the first `slots`.
llvm::Expected<SmallVector<Array>>
convertArrays(ArrayRef<Array> arrays, ArrayRef<Signature::Slot> slots);

} // namespace mlir::tad

#endif // TENSORAD_LIB_EXECUTION_GRADIENTCHECK_OBJECTIVE_H
