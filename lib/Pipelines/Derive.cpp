// Each mode of `--tad-derive` is a call of the function between level ops.

#include "tensorad/Pipelines/Derive.h"
#include "DeriveModes.h"
#include "tensorad/Dialect/Builders.h"
#include "tensorad/Dialect/Ops.h"
#include "tensorad/Dialect/Shapes.h"

#include "mlir/Dialect/Affine/IR/AffineOps.h"

using namespace mlir;
using namespace mlir::tad;

namespace {
/// Builds a function around calls of `primal`. Its signature follows from the
/// arguments that are added and the values that are returned.
class Wrapper : public OpBuilder {
public:
  Wrapper(func::FuncOp primal, ArrayRef<unsigned> wrt)
      : OpBuilder(primal.getContext()), primal(primal), wrt(wrt),
        loc(primal.getLoc()),
        function(func::FuncOp::create(loc, "", getFunctionType({}, {}))) {
    setInsertionPointToEnd(function->addEntryBlock());
  }

  SmallVector<Value> buildGrad(bool withValue);
  SmallVector<Value> buildJvp();
  SmallVector<Value> buildVjp();
  SmallVector<Value> buildJacobian();
  SmallVector<Value> buildHessian();
  SmallVector<Value> buildVmap();

  /// `results`, which end in the gradients, with the rows and values of each
  /// that `sparse` lists in its place.
  SmallVector<Value> unpackRows(ValueRange results, ArrayRef<unsigned> sparse);

  /// Puts the function at the end of the module.
  func::FuncOp finish(StringRef name, ValueRange results);

private:
  Value addArgument(Type type) {
    return function->front().addArgument(type, loc);
  }
  SmallVector<Value> addArguments(TypeRange types) {
    return llvm::map_to_vector(types,
                               [&](Type type) { return addArgument(type); });
  }
  SmallVector<Value> call(ValueRange arguments) {
    return func::CallOp::create(*this, loc, primal, arguments).getResults();
  }
  SmallVector<Value> callWatched(SmallVector<Value> arguments, int64_t level);
  SmallVector<Value> pullBackBases(ValueRange arguments, int64_t lowestLevel);
  ValueRange backward(ValueRange outputs, ValueRange seeds, int64_t level);
  Value enterBasis(Value like, int64_t level);
  Value leaveBasis(Value example, Value like, bool isLikeFirst, int64_t level);

  func::FuncOp primal;
  ArrayRef<unsigned> wrt;
  Location loc;
  OwningOpRef<func::FuncOp> function;
  SmallVector<Value> watched;
};
} // namespace

SmallVector<Value> Wrapper::callWatched(SmallVector<Value> arguments,
                                        int64_t level) {
  watched.clear();
  for (unsigned position : wrt) {
    arguments[position] =
        WatchOp::create(*this, loc, arguments[position], level);
    watched.push_back(arguments[position]);
  }
  return call(arguments);
}

ValueRange Wrapper::backward(ValueRange outputs, ValueRange seeds,
                             int64_t level) {
  return BackwardOp::create(*this, loc, ValueRange(watched).getTypes(), outputs,
                            seeds, watched, level)
      .getResults();
}

SmallVector<Value> Wrapper::buildGrad(bool withValue) {
  SmallVector<Value> results =
      callWatched(addArguments(primal.getArgumentTypes()), 1);
  ValueRange gradients = backward(results.front(), {}, 1);
  if (!withValue)
    results.clear();
  llvm::append_range(results, gradients);
  return results;
}

SmallVector<Value> Wrapper::buildVjp() {
  SmallVector<Value> results =
      callWatched(addArguments(primal.getArgumentTypes()), 1);
  SmallVector<Value> outputs = filterDifferentiable(results);
  llvm::append_range(
      results,
      backward(outputs, addArguments(ValueRange(outputs).getTypes()), 1));
  return results;
}

SmallVector<Value> Wrapper::buildJvp() {
  SmallVector<Value> arguments = addArguments(primal.getArgumentTypes());
  for (unsigned position : wrt) {
    Value &argument = arguments[position];
    argument = MakeDualOp::create(*this, loc, argument,
                                  addArgument(argument.getType()), 1);
  }
  SmallVector<Value> results = call(arguments);
  for (Value result : filterDifferentiable(results))
    results.push_back(UnpackDualOp::create(*this, loc, result, 1).getTangent());
  return results;
}

/// The number of elements of a tensor of these sizes.
static OpFoldResult multiply(OpBuilder &builder, Location loc,
                             ArrayRef<OpFoldResult> sizes) {
  AffineExpr product = builder.getAffineConstantExpr(1);
  for (unsigned position : llvm::seq(sizes.size()))
    product = product * builder.getAffineSymbolExpr(position);
  return affine::makeComposedFoldedAffineApply(
      builder, loc, AffineMap::get(0, sizes.size(), product), sizes);
}

/// Enters a batch of the values like `like` that are 1 in one element.
Value Wrapper::enterBasis(Value like, int64_t level) {
  SmallVector<OpFoldResult> sizes = getSizes(*this, loc, like);
  OpFoldResult count = multiply(*this, loc, sizes);
  Type element = getElementTypeOrSelf(like);
  Value identity = createGeneric(
      *this, loc, {},
      indexInOrder(createEmpty(*this, loc, {count, count}, element)),
      [&](OpBuilder &b, Location loc, ValueRange) {
        SmallVector<Value> point = createPoint(b, loc, 2);
        Value isDiagonal = arith::CmpIOp::create(
            b, loc, arith::CmpIPredicate::eq, point[0], point[1]);
        return arith::UIToFPOp::create(b, loc, element, isDiagonal);
      });
  sizes.insert(sizes.begin(), count);
  return BatchOp::create(*this, loc, like.getType(),
                         createReshape(*this, loc, identity, sizes), 0, level);
}

/// Leaves the batch over the elements of `like`, whose dimensions the result
/// has before or after those of `example`. Two scalars give a scalar.
Value Wrapper::leaveBasis(Value example, Value like, bool isLikeFirst,
                          int64_t level) {
  SmallVector<OpFoldResult> outer = getSizes(*this, loc, like);
  SmallVector<OpFoldResult> sizes = getSizes(*this, loc, example),
                            stacked = sizes;
  int64_t axis = isLikeFirst ? 0 : std::ssize(sizes);
  stacked.insert(stacked.begin() + axis, multiply(*this, loc, outer));
  sizes.insert(sizes.begin() + axis, outer.begin(), outer.end());
  auto type = RankedTensorType::get(decomposeMixedValues(stacked).first,
                                    getElementTypeOrSelf(example));
  Value block = createReshape(
      *this, loc,
      UnbatchOp::create(*this, loc, type, example, nullptr, axis, level),
      sizes);
  if (isa<FloatType>(example.getType()) && isa<FloatType>(like.getType()))
    return tensor::ExtractOp::create(*this, loc, block, ValueRange());
  return block;
}

/// The blocks of the Jacobian, by a batch of pullbacks for each result.
SmallVector<Value> Wrapper::pullBackBases(ValueRange arguments,
                                          int64_t lowestLevel) {
  int64_t batchLevel = lowestLevel,
          reverseLevel = lowestLevel + primal.getNumResults();
  SmallVector<Value> blocks;
  for (Value output :
       filterDifferentiable(callWatched(arguments, reverseLevel))) {
    ValueRange rows =
        backward(output, enterBasis(output, batchLevel), reverseLevel);
    for (Value row : rows)
      blocks.push_back(
          leaveBasis(row, output, /*isLikeFirst=*/true, batchLevel));
    ++batchLevel;
  }
  return blocks;
}

SmallVector<Value> Wrapper::buildJacobian() {
  return pullBackBases(addArguments(primal.getArgumentTypes()), 0);
}

/// A batch of JVPs of the Jacobian for each argument.
SmallVector<Value> Wrapper::buildHessian() {
  SmallVector<Value> arguments = addArguments(primal.getArgumentTypes()),
                     blocks;
  int64_t level = 0;
  for (auto [column, position] : llvm::enumerate(wrt)) {
    SmallVector<Value> duals = arguments;
    Value input = arguments[position];
    duals[position] = MakeDualOp::create(*this, loc, input,
                                         enterBasis(input, level), level + 1);
    SmallVector<Value> jacobian = pullBackBases(duals, level + 2);
    blocks.resize(jacobian.size() * wrt.size());
    for (auto [row, output] : llvm::enumerate(jacobian))
      blocks[row * wrt.size() + column] = leaveBasis(
          UnpackDualOp::create(*this, loc, output, level + 1).getTangent(),
          input, /*isLikeFirst=*/false, level);
    level += primal.getNumResults() + 3;
  }
  return blocks;
}

SmallVector<Value> Wrapper::buildVmap() {
  auto getBatchType = [](Type example) {
    SmallVector<int64_t> shape = {ShapedType::kDynamic};
    if (auto tensor = dyn_cast<RankedTensorType>(example))
      llvm::append_range(shape, tensor.getShape());
    return RankedTensorType::get(shape, getElementTypeOrSelf(example));
  };
  SmallVector<Value> examples;
  for (auto [position, type] : llvm::enumerate(primal.getArgumentTypes()))
    examples.push_back(llvm::is_contained(wrt, position)
                           ? BatchOp::create(*this, loc, type,
                                             addArgument(getBatchType(type)), 0,
                                             1)
                           : addArgument(type));
  return llvm::map_to_vector(call(examples), [&](Value example) -> Value {
    return UnbatchOp::create(*this, loc, getBatchType(example.getType()),
                             example, nullptr, 0, 1);
  });
}

SmallVector<Value> Wrapper::unpackRows(ValueRange results,
                                       ArrayRef<unsigned> sparse) {
  if (sparse.empty())
    return results;
  SmallVector<Value> unpacked = results.drop_back(wrt.size());
  for (auto [position, gradient] :
       llvm::zip(wrt, results.take_back(wrt.size()))) {
    if (llvm::is_contained(sparse, position))
      llvm::append_range(
          unpacked, UnpackRowsOp::create(*this, loc, gradient, 0).getResults());
    else
      unpacked.push_back(gradient);
  }
  return unpacked;
}

func::FuncOp Wrapper::finish(StringRef name, ValueRange results) {
  func::ReturnOp::create(*this, loc, results);
  function->setName(name);
  function->setType(getFunctionType(function->front().getArgumentTypes(),
                                    results.getTypes()));
  SymbolTable(primal->getParentOp()).insert(*function);
  return function.release();
}

static bool isNumeric(Type type) {
  auto tensor = dyn_cast<RankedTensorType>(type);
  return (tensor ? tensor.getElementType() : type).isIntOrIndexOrFloat();
}

/// The positions that `wrt` lists, or else those that it stands for.
static FailureOr<SmallVector<unsigned>>
resolveWrt(func::FuncOp primal, const DeriveOptions &options) {
  bool isVmap = options.mode == DeriveMode::Vmap;
  ArrayRef<Type> types = primal.getArgumentTypes();
  auto isEligible = [&](unsigned position) {
    return isVmap ? isNumeric(types[position])
                  : isDifferentiable(types[position]);
  };
  auto fail = [&] { return emitError(primal.getLoc()); };
  StringRef wanted = isVmap ? "number" : "float";
  SmallVector<unsigned> wrt = options.wrt;
  if (wrt.empty())
    wrt =
        llvm::filter_to_vector(llvm::seq(primal.getNumArguments()), isEligible);
  if (wrt.empty())
    return fail() << "@" << primal.getName() << " has no argument that is a "
                  << wanted << " or a ranked tensor of them";
  for (unsigned position : wrt) {
    if (position >= types.size())
      return fail() << "wrt=" << position << " is out of range: @"
                    << primal.getName() << " has " << types.size()
                    << " arguments, counted from 0";
    if (!isEligible(position))
      return fail() << "wrt=" << position << " names an argument of type "
                    << types[position] << ", and needs a " << wanted
                    << " or a ranked tensor of them";
    if (llvm::count(wrt, position) > 1)
      return fail() << "wrt names argument " << position << " twice";
  }
  return wrt;
}

static LogicalResult checkResults(func::FuncOp primal, DeriveMode mode) {
  ArrayRef<Type> types = primal.getResultTypes();
  auto fail = [&] {
    return emitError(primal.getLoc(), "mode=")
           << kDeriveModeNames[size_t(mode)];
  };
  if (mode == DeriveMode::Vmap) {
    if (llvm::all_of(types, isNumeric))
      return success();
    return fail() << " needs results that are numbers or ranked tensors";
  }
  if (llvm::none_of(types, isDifferentiable))
    return fail() << " needs a float result, and @" << primal.getName()
                  << " has none";
  auto tensor = dyn_cast<RankedTensorType>(types.front());
  bool isScalar =
      isDifferentiable(types.front()) && (!tensor || tensor.getRank() == 0);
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
    if (!llvm::is_contained(
            {DeriveMode::Grad, DeriveMode::ValueAndGrad, DeriveMode::Vjp},
            options.mode))
      return fail() << " needs mode=grad, value_and_grad or vjp";
    if (!llvm::is_contained(wrt, position))
      return fail() << " names an argument that is not in wrt";
    Type type = primal.getArgumentTypes()[position];
    auto table = dyn_cast<RankedTensorType>(type);
    if (!table || table.getRank() == 0)
      return fail() << " names an argument of type " << type
                    << ", which has no rows";
  }
  return success();
}

FailureOr<func::FuncOp> tad::addDerivative(ModuleOp module,
                                           const DeriveOptions &options) {
  FailureOr<func::FuncOp> found = findEntryFunction(module, options.function);
  if (failed(found))
    return failure();
  func::FuncOp primal = *found;
  FailureOr<SmallVector<unsigned>> wrt = resolveWrt(primal, options);
  if (failed(wrt) || failed(checkResults(primal, options.mode)) ||
      failed(checkSparse(primal, options, *wrt)))
    return failure();
  std::string name = options.name;
  if (name.empty())
    name =
        (primal.getName() + "_" + kDeriveModeNames[size_t(options.mode)]).str();
  if (Operation *taken = module.lookupSymbol(name))
    return emitError(taken->getLoc(), "@")
           << name << " exists already; choose another with name=";

  module.getContext()->loadDialect<TadDialect>();
  Wrapper wrapper(primal, *wrt);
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
    }
    llvm_unreachable("unknown mode");
  };
  return wrapper.finish(name, wrapper.unpackRows(build(), options.sparse));
}
