// Adds a derivative of a function to its module.

#ifndef TENSORAD_PIPELINES_DERIVE_H
#define TENSORAD_PIPELINES_DERIVE_H

#include "tensorad/Dialect/StrongZeros.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/IR/BuiltinOps.h"
#include "llvm/Support/Error.h"

namespace mlir::tad {

enum class DeriveMode : uint8_t {
  Grad,
  ValueAndGrad,
  Jvp,
  Vjp,
  Jacobian,
  Hessian,
  Vmap,
  /// Adds two functions; see `SplitPair`.
  Split
};

struct DeriveOptions {
  /// A name, or a path such as `outer::@f`. Empty for `main`, or the only
  /// public function.
  std::string function;
  DeriveMode mode = DeriveMode::Grad;
  /// Positions of arguments. Empty for every float one; for `Vmap`, every one.
  /// If the function has no float argument or no float result, empty stands for
  /// every argument that has tangents, or if none has, for the float memrefs.
  SmallVector<unsigned> wrt;
  /// Positions of arguments whose gradients are returned as rows and values.
  SmallVector<unsigned> sparse;
  /// Empty for the function's name, an underscore and the mode's. For `Split`
  /// it is what `_forward` and `_backward` follow, by default the function's.
  std::string name;
  StrongZeros strongZeros = StrongZeros::On;
  /// For `Jvp` and `Vjp`: keep the memrefs, and follow each of `wrt` by a
  /// shadow that holds its derivative. Otherwise they become tensors where
  /// needed.
  bool shadows = false;
  /// Whether complex arguments and results count as floats, whatever the
  /// function computes. A program that calls the derivative then knows its
  /// signature beforehand.
  bool complex = false;
};

/// Parses options such as `function=f mode=grad wrt=0,2`.
llvm::Expected<DeriveOptions> parseDeriveOptions(StringRef text);

/// The function that `name` names, as `DeriveOptions::function` does, of any
/// kind and at any depth. Otherwise an error lists the functions that there
/// are.
FailureOr<FunctionOpInterface> findEntry(ModuleOp module, StringRef name);
/// The same, if it is a `func.func`.
FailureOr<func::FuncOp> findEntryFunction(ModuleOp module, StringRef name);

/// Adds a function that calls the original inside the levels that `options`
/// ask for. The autodiff pipeline then turns it into the derivative.
///
/// The signatures of a split pair depend on that pipeline, so for
/// `DeriveMode::Split` this does what `differentiate` does.
FailureOr<func::FuncOp> addDerivative(ModuleOp module,
                                      const DeriveOptions &options);
/// The same for `function`, whatever `options.function` is.
FailureOr<func::FuncOp> addDerivative(FunctionOpInterface function,
                                      const DeriveOptions &options);

} // namespace mlir::tad

#endif // TENSORAD_PIPELINES_DERIVE_H
