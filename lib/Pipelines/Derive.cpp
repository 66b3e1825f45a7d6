// Finds the function that the options of `--tad-derive` name, and checks them
// against it.

#include "tensorad/Pipelines/Derive.h"
#include "DeriveModes.h"
#include "Wrapper.h"
#include "tensorad/Dialect/Ops.h"
#include "tensorad/Pipelines/Differentiate.h"

using namespace mlir;
using namespace mlir::tad;

/// A module that the file does not spell out stands at line 0.
static Location findPlace(ModuleOp module, ArrayRef<func::FuncOp> functions) {
  auto place = dyn_cast<FileLineColLoc>(module.getLoc());
  if (!place || place.getLine() > 0)
    return module.getLoc();
  if (functions.empty())
    return FileLineColLoc::get(place.getFilename(), 1, 1);
  return functions.front()->getLoc();
}

FailureOr<func::FuncOp> tad::findEntryFunction(ModuleOp module,
                                               StringRef name) {
  SmallVector<func::FuncOp> defined, exported;
  for (auto function : module.getOps<func::FuncOp>()) {
    bool isWanted = function.getName() == (name.empty() ? "main" : name);
    if (isWanted && function.isExternal())
      return emitError(function.getLoc())
             << "@" << function.getName() << " is external: it has no body";
    if (isWanted)
      return function;
    if (function.isExternal())
      continue;
    defined.push_back(function);
    if (function.isPublic())
      exported.push_back(function);
  }
  if (name.empty() && exported.size() == 1)
    return exported.front();

  InFlightDiagnostic error = emitError(findPlace(module, defined));
  if (defined.empty())
    return error << "the module has no functions";
  if (name.empty())
    error
        << "name a function, since there is no @main and no single public one";
  else
    error << "there is no function @" << name;
  error << "; the module has ";
  llvm::interleaveComma(defined, error, [&](func::FuncOp function) {
    error << "@" << function.getName();
  });
  return error;
}

/// Whether `mode` builds a basis of each argument and result that it takes.
static bool needsBases(DeriveMode mode) {
  return mode == DeriveMode::Jacobian || mode == DeriveMode::Hessian;
}

/// Chooses the types that take part in the derivative's signature: those of the
/// arguments that `wrt` may name and defaults to, and of the results that get a
/// tangent, a cotangent or a block.
///
/// Where floats alone make a valid request, values of other types with tangents
/// are constants, so a type that gains tangents changes no signature.
static TypeFilter chooseActiveTypes(func::FuncOp primal,
                                    const DeriveOptions &options) {
  if (options.mode == DeriveMode::Vmap)
    return isNumberOrTensor;
  ArrayRef<Type> arguments = primal.getArgumentTypes();
  auto namesFloat = [&](unsigned position) {
    return position < arguments.size() && isFloatOrTensor(arguments[position]);
  };
  bool floatsSuffice = llvm::any_of(arguments, isFloatOrTensor) &&
                       llvm::any_of(primal.getResultTypes(), isFloatOrTensor) &&
                       llvm::all_of(options.wrt, namesFloat);
  return floatsSuffice || needsBases(options.mode) ? isFloatOrTensor
                                                   : isDifferentiable;
}

/// The positions that `wrt` lists, or else those that it stands for.
static FailureOr<SmallVector<unsigned>> resolveWrt(func::FuncOp primal,
                                                   const DeriveOptions &options,
                                                   TypeFilter isActive) {
  ArrayRef<Type> types = primal.getArgumentTypes();
  auto isEligible = [&](unsigned position) {
    return isActive(types[position]);
  };
  auto fail = [&] { return emitError(primal.getLoc()); };
  std::string wanted = options.mode == DeriveMode::Vmap ? "number" : "float";
  wanted += " or a ranked tensor of them";
  if (needsBases(options.mode))
    wanted += (", for mode=" + kDeriveModeNames[size_t(options.mode)]).str();
  else if (options.mode != DeriveMode::Vmap)
    wanted += ", or another type with tangents";
  SmallVector<unsigned> wrt = options.wrt;
  if (wrt.empty())
    wrt =
        llvm::filter_to_vector(llvm::seq(primal.getNumArguments()), isEligible);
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

static LogicalResult checkResults(func::FuncOp primal, DeriveMode mode,
                                  TypeFilter isActive) {
  ArrayRef<Type> types = primal.getResultTypes();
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
                  << " has none";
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

/// The names of the functions that `options` add.
static SmallVector<std::string> chooseNames(func::FuncOp primal,
                                            const DeriveOptions &options) {
  bool isNamed = !options.name.empty();
  std::string stem = isNamed ? options.name : primal.getName().str();
  if (options.mode == DeriveMode::Split)
    return {stem + "_forward", stem + "_backward"};
  if (isNamed)
    return {stem};
  return {stem + "_" + kDeriveModeNames[size_t(options.mode)].str()};
}

FailureOr<func::FuncOp> tad::addWrapper(ModuleOp module,
                                        const DeriveOptions &options) {
  FailureOr<func::FuncOp> found = findEntryFunction(module, options.function);
  if (failed(found))
    return failure();
  func::FuncOp primal = *found;
  TypeFilter isActive = chooseActiveTypes(primal, options);
  FailureOr<SmallVector<unsigned>> wrt = resolveWrt(primal, options, isActive);
  if (failed(wrt) || failed(checkResults(primal, options.mode, isActive)) ||
      failed(checkSparse(primal, options, *wrt)))
    return failure();
  SmallVector<std::string> names = chooseNames(primal, options);
  for (StringRef name : names)
    if (Operation *taken = module.lookupSymbol(name))
      return emitError(taken->getLoc(), "@")
             << name << " exists already; choose another with name=";

  module.getContext()->loadDialect<TadDialect>();
  Wrapper wrapper(primal, *wrt, isActive);
  auto build = [&] {
    switch (options.mode) {
    case DeriveMode::Grad:
    case DeriveMode::ValueAndGrad:
      return wrapper.buildGrad(options.mode == DeriveMode::ValueAndGrad);
    case DeriveMode::Jvp:
      return wrapper.buildJvp();
    case DeriveMode::Vjp:
      return wrapper.buildVjp();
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
  return wrapper.finish(names.front(),
                        wrapper.unpackRows(build(), options.sparse));
}

FailureOr<func::FuncOp> tad::addDerivative(ModuleOp module,
                                           const DeriveOptions &options) {
  if (options.mode != DeriveMode::Split)
    return addWrapper(module, options);
  FailureOr<func::FuncOp> primal = findEntryFunction(module, options.function);
  return failed(primal) ? primal : differentiate(*primal, options);
}
