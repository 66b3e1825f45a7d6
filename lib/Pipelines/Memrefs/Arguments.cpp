#include "Arguments.h"
#include "Pipelines/Signature/ActiveTypes.h"
#include "tensorad/Dialect/Ops.h"

#include "mlir/Dialect/LLVMIR/LLVMTypes.h"
#include "mlir/IR/PatternMatch.h"
#include "mlir/Transforms/RegionUtils.h"

using namespace mlir;
using namespace mlir::tad;

static bool isMemref(Type type) { return isa<MemRefType>(type); }

bool tad::hasMemrefInSignature(FunctionOpInterface function) {
  return llvm::any_of(function.getArgumentTypes(), isMemref) ||
         llvm::any_of(function.getResultTypes(), isMemref);
}

static bool isPointer(Type type) { return isa<LLVM::LLVMPointerType>(type); }

bool tad::takesPointer(FunctionOpInterface function) {
  return llvm::any_of(function.getArgumentTypes(), isPointer);
}

bool tad::needsPointersLifted(func::FuncOp primal,
                              const DeriveOptions &options) {
  ArrayRef<Type> arguments = primal.getArgumentTypes();
  if (llvm::any_of(options.wrt, [&](unsigned position) {
        return position < arguments.size() && isPointer(arguments[position]);
      }))
    return true;
  if (!takesPointer(primal) || hasMemrefInSignature(primal) ||
      options.mode == DeriveMode::Vmap)
    return false;
  return llvm::none_of(arguments, isDifferentiable) ||
         llvm::none_of(primal.getResultTypes(), isDifferentiable);
}

/// In a block that no branch reaches, an op may use its own result.
static void eraseUnreachableBlocksAround(func::FuncOp function) {
  IRRewriter rewriter(function.getContext());
  (void)eraseUnreachableBlocks(rewriter, function->getParentOp()->getRegions());
}

/// Whether the first result of `primal` depends on `wrt` through a memref
/// argument. Its other results do not matter to a gradient.
static bool gradientPassesThroughArgument(func::FuncOp primal,
                                          ArrayRef<unsigned> wrt) {
  OwningOpRef<func::FuncOp> first = primal.clone();
  for (auto exit : first->getBody().getOps<func::ReturnOp>())
    exit->eraseOperands(1, exit.getNumOperands() - 1);
  first->removeResAttrsAttr();
  first->setType(FunctionType::get(primal.getContext(),
                                   primal.getArgumentTypes(),
                                   primal.getResultTypes().front()));
  SymbolTable(primal->getParentOp()).insert(*first);
  return derivativePassesThroughArgument(*first, wrt);
}

bool tad::needsTensorFunction(func::FuncOp primal,
                              const DeriveOptions &options) {
  if (!hasMemrefInSignature(primal))
    return false;
  ArrayRef<Type> arguments = primal.getArgumentTypes();
  ArrayRef<Type> results = primal.getResultTypes();
  if (llvm::any_of(options.wrt, [&](unsigned position) {
        return position < arguments.size() && isMemref(arguments[position]);
      }))
    return true;
  if (options.mode == DeriveMode::Vmap)
    return llvm::none_of(arguments, isRealOrTensor) ||
           llvm::any_of(results, isMemref);

  // Without such an argument or result, a derivative starts or ends in memory.
  bool isGradient = options.mode == DeriveMode::Grad ||
                    options.mode == DeriveMode::ValueAndGrad;
  if (llvm::none_of(arguments, isDifferentiable) ||
      llvm::none_of(results, isDifferentiable) ||
      (isGradient && isMemref(results.front())))
    return true;
  SmallVector<unsigned> wrt = options.wrt;
  if (wrt.empty()) {
    bool hasFloats = llvm::any_of(arguments, isFloatOrTensor);
    for (auto [position, type] : llvm::enumerate(arguments))
      if (hasFloats ? isFloatOrTensor(type) : isDifferentiable(type))
        wrt.push_back(position);
  }
  eraseUnreachableBlocksAround(primal);
  return isGradient ? gradientPassesThroughArgument(primal, wrt)
                    : derivativePassesThroughArgument(primal, wrt);
}

FailureOr<TensorFunction> tad::liftArguments(func::FuncOp function,
                                             bool liftsPointers) {
  eraseUnreachableBlocksAround(function);
  return addTensorFunction(function, liftsPointers);
}
