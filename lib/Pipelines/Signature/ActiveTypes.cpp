#include "ActiveTypes.h"
#include "Pipelines/DeriveModes.h"
#include "tensorad/Dialect/Calls.h"
#include "tensorad/Dialect/Dependence.h"
#include "tensorad/Dialect/Numerical/SpecialOps.h"
#include "tensorad/Dialect/Ops.h"
#include "tensorad/Dialect/Transforms/Lifting.h"

#include "mlir/Dialect/Complex/IR/Complex.h"
#include "llvm/ADT/SetOperations.h"

using namespace mlir;
using namespace mlir::tad;

bool tad::needsBases(DeriveMode mode) {
  return mode == DeriveMode::Jacobian || mode == DeriveMode::Hessian;
}

bool tad::isRealOrTensor(Type type) {
  return isNumberOrTensor(type) && !isComplexOrTensor(type);
}

/// Whether a call of libm may have become `op`.
static bool isLibmSpecialFunction(Operation *op) {
  return isa<BesselJ0Op, BesselJ1Op, BesselY0Op, BesselY1Op, GammaOp, LgammaOp>(
      op);
}

/// Whether complex values take part if a derivative passes through `op`.
static bool activatesOnPath(Operation *op) {
  return isa_and_nonnull<complex::ComplexDialect>(op->getDialect()) ||
         isLibmSpecialFunction(op);
}

/// Whether they do wherever `op` stands: it is a numerical op, or computes with
/// complex numbers, as a gather may, and does not just pass them on.
static bool activatesAnywhere(Operation *op) {
  if (!isa_and_nonnull<TadDialect>(op->getDialect()) ||
      isLibmSpecialFunction(op) ||
      isa<MakeDualOp, UnpackDualOp, WatchOp, BackwardOp, DetachOp, CustomCallOp,
          CheckpointOp, YieldOp, TapeOp, RecordOp>(op))
    return false;
  bool isNumerical =
      !isa<BatchOp, UnbatchOp, ChainMulOp, LinearCallOp, ShapeNoteOp,
           EmbeddingOp, SparseRowsOp, UnpackRowsOp, GatherOp, ScatterAddOp>(op);
  return isNumerical ||
         llvm::any_of(op->getOperandTypes(), isComplexOrTensor) ||
         llvm::any_of(op->getResultTypes(), isComplexOrTensor);
}

static bool usesFirstResultOnly(DeriveMode mode) {
  return mode == DeriveMode::Grad || mode == DeriveMode::ValueAndGrad;
}

/// The ops between the float arguments of `body` that `options` ask for, and
/// its float results.
static SetVector<Operation *> findPathOfFloats(Block &body,
                                               const DeriveOptions &options) {
  auto isFloat = [](Value value) { return isFloatOrTensor(value.getType()); };
  auto isWanted = [&](BlockArgument argument) {
    return options.wrt.empty()
               ? isFloat(argument)
               : llvm::is_contained(options.wrt, argument.getArgNumber());
  };
  ValueRange results = body.back().getOperands();
  if (usesFirstResultOnly(options.mode))
    results = results.take_front();
  Dependence dependence(body, Flow::Derivative, [](Operation *op) {
    auto detach = dyn_cast<DetachOp>(op);
    return detach && !detach.getLevel();
  });
  DenseSet<Value> path = dependence.findDependents(llvm::to_vector_of<Value>(
      llvm::make_filter_range(body.getArguments(), isWanted)));
  llvm::set_intersect(path, dependence.findDependencies(
                                llvm::filter_to_vector(results, isFloat)));
  return {llvm::from_range, dependence.findOpsAmong(path)};
}

/// Whether `function` is one block, once its branches are lifted.
static bool makeOneBlock(func::FuncOp function) {
  return succeeded(liftControlFlow(function)) &&
         function.getBody().hasOneBlock();
}

/// Whether the derivative of the floats of `primal` passes through an op that
/// `activatesOnPath`. Where its path cannot be followed, any such op counts.
static bool pathActivates(func::FuncOp primal, const DeriveOptions &options) {
  if (!anyReachableOp(primal, [](Operation *op) {
        return activatesOnPath(op) || isa<CallOpInterface>(op);
      }))
    return false;
  OwningOpRef<func::FuncOp> copy = primal.clone();
  SymbolTable(primal->getParentOp()).insert(*copy);
  if (!makeOneBlock(*copy))
    return anyReachableOp(primal, activatesOnPath);
  // Each result of a call seems to depend on each operand until it is inlined.
  IRRewriter rewriter(primal.getContext());
  while (true) {
    liftLibmCalls(*copy);
    SetVector<Operation *> path = findPathOfFloats(copy->front(), options);
    bool isExact = true;
    for (Operation *op : path) {
      auto call = dyn_cast<func::CallOp>(op);
      func::FuncOp callee =
          call ? lookUpFunction(call, call.getCalleeAttr()) : nullptr;
      if (!callee || callee.isExternal() || isRecursive(callee))
        continue;
      OwningOpRef<func::FuncOp> lifted = callee.clone();
      if (!makeOneBlock(*lifted))
        continue;
      rewriter.setInsertionPoint(call);
      rewriter.replaceOp(call,
                         inlineBody(rewriter, *lifted, call.getOperands()));
      isExact = false;
    }
    if (isExact)
      return llvm::any_of(path, [](Operation *op) {
        return activatesOnPath(op) ||
               (isa<func::CallOp>(op) && anyReachableOp(op, activatesOnPath));
      });
  }
}

static TypeFilter chooseBatchedTypes(func::FuncOp primal,
                                     const DeriveOptions &options) {
  bool realsSuffice = !options.complex && options.wrt.empty() &&
                      llvm::any_of(primal.getArgumentTypes(), isRealOrTensor) &&
                      llvm::all_of(primal.getResultTypes(), isRealOrTensor) &&
                      !anyReachableOp(primal, activatesAnywhere);
  return realsSuffice ? isRealOrTensor : isNumberOrTensor;
}

FailureOr<TypeFilter> tad::chooseActiveTypes(func::FuncOp primal,
                                             const DeriveOptions &options) {
  if (options.mode == DeriveMode::Vmap)
    return chooseBatchedTypes(primal, options);
  ArrayRef<Type> arguments = primal.getArgumentTypes();
  ArrayRef<Type> results = primal.getResultTypes();
  auto namesFloat = [&](unsigned position) {
    return position < arguments.size() && isFloatOrTensor(arguments[position]);
  };
  if (llvm::none_of(arguments, isFloatOrTensor) ||
      llvm::none_of(results, isFloatOrTensor) ||
      !llvm::all_of(options.wrt, namesFloat))
    return needsBases(options.mode) ? isFloatOrTensor : isDifferentiable;

  bool takesComplex =
      options.wrt.empty() && llvm::any_of(arguments, isComplexOrTensor);
  bool givesComplex = !usesFirstResultOnly(options.mode) &&
                      llvm::any_of(results, isComplexOrTensor);
  if (!(takesComplex || givesComplex) ||
      !(options.complex || anyReachableOp(primal, activatesAnywhere) ||
        pathActivates(primal, options)))
    return &isFloatOrTensor;
  if (!needsBases(options.mode))
    return &isDifferentiable;
  return emitError(primal.getLoc(), "mode=")
         << kDeriveModeNames[size_t(options.mode)]
         << " needs real floats, and @" << primal.getName()
         << (givesComplex ? " has a complex result; return its parts, or use "
                            "mode=jvp or mode=vjp"
                          : " has a complex argument; name the others in wrt, "
                            "or pass its parts");
}
