// The steps of `--tad-loops-to-llvm`.

#ifndef TENSORAD_LIB_LOWERING_LLVM_STEPS_H
#define TENSORAD_LIB_LOWERING_LLVM_STEPS_H

#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/IR/BuiltinOps.h"
#include "mlir/IR/PatternMatch.h"
#include "mlir/IR/SymbolTable.h"

namespace mlir::tad {

/// Declares the functions and globals that lowered code uses.
class Symbols {
public:
  explicit Symbols(ModuleOp module) : table(module) {}

  /// Calls an external function. `result` is null for `void`. A pure function
  /// touches no memory. Fails if the module declares it with another type.
  FailureOr<Value> call(OpBuilder &b, Location loc, StringRef name,
                        ValueRange arguments, Type result = {},
                        bool pure = false);

  /// A new private global that starts as `value`.
  LLVM::GlobalOp addGlobal(Location loc, StringRef name, Type type,
                           Attribute value, bool constant);

private:
  SymbolTable table;
};

/// `value` as a constant of `type`, which is its own type or a vector of that.
Value createSplat(ImplicitLocOpBuilder &b, Type type, TypedAttr value);

/// Converts a float or a signed integer, or a vector of them, to `type`, whose
/// elements are floats or wider integers.
Value convertNumber(ImplicitLocOpBuilder &b, Value value, Type type);

/// Whether lowering may call a function of libm with this name.
bool isLibmName(StringRef name);
bool isComplexLibmName(StringRef name);

/// Rewrites the `complex` ops that compute, as `arith`, `math` and calls.
LogicalResult lowerComplex(ModuleOp module, Symbols &symbols);

/// Makes each `ceildiv` of an affine op safe for upstream's expansion.
void splitCeilDivs(ModuleOp module);

/// Makes each `vector.mask` an operand of the access under it, or applies it to
/// the input of the reduction. Upstream lowers few of them, and fills the idle
/// lanes of a maximum with a number that can win.
void expandVectorMasks(ModuleOp module);

/// Patterns that take the place of upstream's, and must run before them.
void addArithmeticExpansions(RewritePatternSet &patterns);
void addTransferExpansions(RewritePatternSet &patterns);
void addVectorExpansions(RewritePatternSet &patterns);

/// Patterns for ops that upstream's own patterns also create.
void addLateVectorExpansions(RewritePatternSet &patterns);

/// Rewrites the `math` ops that LLVM has no exact instruction for.
LogicalResult lowerMathToLibm(ModuleOp module, Symbols &symbols);

/// Rewrites each `cf.assert` into a conditional call.
LogicalResult lowerAsserts(ModuleOp module, Symbols &symbols, bool hosted);

/// Makes each recursive function ask the runtime whether there is stack left.
LogicalResult guardRecursion(ModuleOp module, Symbols &symbols);

/// Makes the LLVM dialect's calls of the C allocator go to the runtime.
void redirectAllocator(ModuleOp module);

/// The `scf.parallel` loops whose bodies can end the call with an error.
SmallVector<Operation *> findFallibleParallelLoops(ModuleOp module);

/// Turns each `scf.parallel` that OpenMP is not to run into a nest of
/// `scf.for`. Returns whether any is left.
bool serializeParallelLoops(ModuleOp module, bool hasThreads);

} // namespace mlir::tad

#endif // TENSORAD_LIB_LOWERING_LLVM_STEPS_H
