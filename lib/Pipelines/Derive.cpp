// Checks the options of `--tad-derive` against the function that they name.

#include "tensorad/Pipelines/Derive.h"
#include "DeriveModes.h"
#include "Memrefs/Arguments.h"
#include "Signature/ActiveTypes.h"
#include "Wrapper.h"
#include "tensorad/Dialect/Calls.h"
#include "tensorad/Dialect/Ops.h"

using namespace mlir;
using namespace mlir::tad;

/// The positions that `wrt` lists, or else those that it stands for. `callee`
/// is `primal`, or the function on tensors that it means.
static FailureOr<SmallVector<unsigned>> resolveWrt(func::FuncOp primal,
                                                   func::FuncOp callee,
                                                   const DeriveOptions &options,
                                                   TypeFilter isActive) {
  ArrayRef<Type> types = primal.getArgumentTypes();
  auto isEligible = [&](unsigned position) {
    return isActive(callee.getArgumentTypes()[position]);
  };
  auto fail = [&] { return emitError(primal.getLoc()); };
  std::string wanted = options.mode == DeriveMode::Vmap ? "number" : "float";
  wanted += " or a ranked tensor of them";
  if (needsBases(options.mode))
    wanted += (", for mode=" + kDeriveModeNames[size_t(options.mode)]).str();
  else if (options.mode != DeriveMode::Vmap)
    wanted += ", or another type with tangents";
  SmallVector<unsigned> wrt = options.wrt;
  auto all = llvm::seq(primal.getNumArguments());
  if (wrt.empty())
    wrt = llvm::filter_to_vector(
        all, [&](unsigned position) { return isActive(types[position]); });
  // Memrefs are the default only where no other argument can be.
  if (wrt.empty())
    wrt = llvm::filter_to_vector(all, isEligible);
  if (wrt.empty())
    return fail() << "@" << primal.getName() << " has no argument that is a "
                  << wanted;
  for (unsigned position : wrt) {
    if (position >= types.size())
      return fail() << "wrt=" << position << " is out of range: @"
                    << primal.getName() << " has " << types.size()
                    << (types.size() == 1 ? " argument" : " arguments")
                    << ", counted from 0";
    if (!isEligible(position))
      return fail() << "wrt=" << position << " names an argument of type "
                    << types[position] << ", and needs a " << wanted;
    if (llvm::count(wrt, position) > 1)
      return fail() << "wrt names argument " << position << " twice";
  }
  return wrt;
}

static LogicalResult checkResults(func::FuncOp primal, TypeRange types,
                                  DeriveMode mode, TypeFilter isActive) {
  auto fail = [&] {
    return emitError(primal.getLoc(), "mode=")
           << kDeriveModeNames[size_t(mode)];
  };
  if (mode == DeriveMode::Vmap) {
    if (llvm::all_of(types, isActive))
      return success();
    return fail() << " needs results that are numbers or ranked tensors";
  }
  if (llvm::none_of(types, isActive))
    return fail() << " needs a float result, and @" << primal.getName()
                  << " has none"
                  << (llvm::any_of(types, isComplexOrTensor)
                          ? "; for a complex one use mode=jvp or mode=vjp"
                          : "");
  auto tensor = dyn_cast<RankedTensorType>(types.front());
  bool isScalar =
      isFloatOrTensor(types.front()) && (!tensor || tensor.getRank() == 0);
  if (!isScalar &&
      (mode == DeriveMode::Grad || mode == DeriveMode::ValueAndGrad))
    return fail() << " needs a first result that is a float scalar, and @"
                  << primal.getName() << " returns " << types.front()
                  << "; use mode=vjp or mode=jacobian";
  return success();
}

static LogicalResult checkSparse(func::FuncOp primal,
                                 const DeriveOptions &options,
                                 ArrayRef<unsigned> wrt) {
  for (unsigned position : options.sparse) {
    auto fail = [&] {
      return emitError(primal.getLoc(), "sparse=") << position;
    };
    if (!llvm::is_contained({DeriveMode::Grad, DeriveMode::ValueAndGrad,
                             DeriveMode::Vjp, DeriveMode::Split},
                            options.mode))
      return fail() << " needs mode=grad, value_and_grad or vjp, or mode=split";
    if (!llvm::is_contained(wrt, position))
      return fail() << " names an argument that is not in wrt";
    Type type = primal.getArgumentTypes()[position];
    auto table = dyn_cast<RankedTensorType>(type);
    if (!table || table.getRank() == 0)
      return fail() << " names an argument of type " << type
                    << ", which has no rows";
    if (!isFloatOrTensor(table))
      return fail() << " names an argument of type " << type
                    << ", and needs a tensor of floats";
  }
  return success();
}

static LogicalResult checkShadows(func::FuncOp primal,
                                  const TensorFunction &callee,
                                  const DeriveOptions &options,
                                  ArrayRef<unsigned> wrt, TypeFilter isActive) {
  auto fail = [&] { return emitError(primal.getLoc(), "shadows=true "); };
  if (options.mode != DeriveMode::Jvp && options.mode != DeriveMode::Vjp)
    return fail() << "needs mode=jvp or vjp";
  if (callee.function == primal)
    return success();
  if (!options.sparse.empty())
    return fail() << "cannot be combined with sparse=";
  if (llvm::any_of(primal.getResultTypes(), llvm::IsaPred<MemRefType>))
    return fail() << "has no shadow for the memref that @" << primal.getName()
                  << " returns; pass it as an argument";
  if (llvm::none_of(primal.getResultTypes(), isActive) &&
      llvm::none_of(callee.written, [&](unsigned position) {
        return llvm::is_contained(wrt, position);
      }))
    return fail() << "has nowhere to put a derivative: @" << primal.getName()
                  << " has no float result, and wrt names no memref that it "
                     "writes";
  return success();
}

/// Whether `op` tells a thread of a GPU which it is, or how many there are.
static bool asksForThread(Operation *op) {
  return llvm::is_contained<StringRef>({"gpu", "nvvm", "rocdl"},
                                       op->getName().getDialectNamespace()) &&
         op->getNumOperands() == 0 && op->getNumResults() == 1 &&
         op->getResult(0).getType().isIntOrIndex();
}

/// A derivative reads and writes whole buffers, which threads would race for.
static LogicalResult checkSingleThread(func::FuncOp primal) {
  Operation *found = nullptr;
  if (!anyReachableOp(primal, [&](Operation *op) {
        found = op;
        return asksForThread(op);
      }))
    return success();
  return found->emitOpError("shows that threads share the buffers of @")
         << primal.getName() << ", and a derivative needs them to itself; "
         << "differentiate the loops before they are mapped to threads";
}

/// Where the arguments `types` stand if those of `shadowed` that are memrefs
/// are followed by shadows.
static SmallVector<unsigned> getPositions(TypeRange types,
                                          ArrayRef<unsigned> shadowed) {
  SmallVector<unsigned> positions;
  unsigned next = 0;
  for (auto [position, type] : llvm::enumerate(types)) {
    positions.push_back(next++);
    next += isa<MemRefType>(type) && llvm::is_contained(shadowed, position);
  }
  return positions;
}

FailureOr<WrapperFunction> tad::addWrapper(func::FuncOp primal,
                                           const DeriveOptions &options,
                                           ArrayRef<StringAttr> names) {
  bool liftsPointers = needsPointersLifted(primal, options);
  if (liftsPointers && options.shadows)
    return emitError(primal.getLoc(),
                     "shadows=true needs the size of each array, which a "
                     "pointer lacks; take memrefs, or leave it out");
  FailureOr<TensorFunction> callee =
      liftsPointers || needsTensorFunction(primal, options)
          ? liftArguments(primal, liftsPointers)
          : TensorFunction{primal, {}};
  if (failed(callee))
    return failure();
  func::FuncOp called = callee->function;
  bool hasShadows = options.shadows && called != primal;
  if ((hasShadows || !callee->written.empty()) &&
      failed(checkSingleThread(primal)))
    return failure();
  FailureOr<TypeFilter> chosen = chooseActiveTypes(called, options);
  if (failed(chosen))
    return failure();
  TypeFilter isActive = *chosen;
  FailureOr<SmallVector<unsigned>> wrt =
      resolveWrt(primal, called, options, isActive);
  if (failed(wrt) ||
      (options.shadows &&
       failed(checkShadows(primal, *callee, options, *wrt, isActive))) ||
      failed(checkResults(primal, called.getResultTypes(), options.mode,
                          isActive)) ||
      failed(checkSparse(called, options, *wrt)))
    return failure();
  TypeRange types = primal.getArgumentTypes();
  Wrapper wrapper(called, *wrt, isActive);
  auto build = [&] {
    switch (options.mode) {
    case DeriveMode::Grad:
    case DeriveMode::ValueAndGrad:
      return wrapper.buildGrad(options.mode == DeriveMode::ValueAndGrad);
    case DeriveMode::Jvp:
      return hasShadows ? wrapper.buildJvpWithShadows(types, callee->written)
                        : wrapper.buildJvp();
    case DeriveMode::Vjp:
      return hasShadows ? wrapper.buildVjpWithShadows(types, callee->written)
                        : wrapper.buildVjp();
    case DeriveMode::Jacobian:
      return wrapper.buildJacobian();
    case DeriveMode::Hessian:
      return wrapper.buildHessian();
    case DeriveMode::Vmap:
      return wrapper.buildVmap();
    case DeriveMode::Split:
      return wrapper.buildJoint(names.back());
    }
    llvm_unreachable("unknown mode");
  };
  return WrapperFunction{
      wrapper.finish(names.front(),
                     wrapper.unpackRows(build(), options.sparse)),
      getPositions(types, hasShadows ? *wrt : ArrayRef<unsigned>())};
}
