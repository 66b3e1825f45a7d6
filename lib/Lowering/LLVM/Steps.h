// The steps of `--tad-loops-to-llvm`.

#ifndef TENSORAD_LIB_LOWERING_LLVM_STEPS_H
#define TENSORAD_LIB_LOWERING_LLVM_STEPS_H

#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/IR/BuiltinOps.h"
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

/// Whether lowering may call a function of libm with this name.
bool isLibmName(StringRef name);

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

} // namespace mlir::tad

#endif // TENSORAD_LIB_LOWERING_LLVM_STEPS_H
