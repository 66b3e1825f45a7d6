#include "Wrapper.h"
#include "Split/Joint.h"
#include "tensorad/Dialect/Builders.h"
#include "tensorad/Dialect/Ops.h"
#include "tensorad/Dialect/Shapes.h"

#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlowOps.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

using namespace mlir;
using namespace mlir::tad;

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
  SmallVector<Value> outputs = filterActive(results);
  llvm::append_range(
      results,
      backward(outputs, addArguments(ValueRange(outputs).getTypes()), 1));
  return results;
}

SmallVector<Value> Wrapper::buildJoint(StringRef backwardName) {
  SmallVector<Value> results =
      callWatched(addArguments(primal.getArgumentTypes()), 1);
  SmallVector<Value> outputs = filterActive(results);
  ValueRange seeds =
      createHandOver(*this, loc, primal->getParentOp(), backwardName, results,
                     ValueRange(outputs).getTypes());
  return backward(outputs, seeds, 1);
}

SmallVector<Value> Wrapper::buildJvp() {
  SmallVector<Value> arguments = addArguments(primal.getArgumentTypes());
  for (unsigned position : wrt) {
    Value &argument = arguments[position];
    argument = MakeDualOp::create(*this, loc, argument,
                                  addArgument(argument.getType()), 1);
  }
  SmallVector<Value> results = call(arguments);
  for (Value result : filterActive(results))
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

/// An encoding may hold for one rank only, so a batch has none.
static Type dropEncoding(Type type) {
  auto tensor = dyn_cast<RankedTensorType>(type);
  return tensor ? tensor.dropEncoding() : type;
}

Value Wrapper::enterBatch(Type example, Value batch, int64_t level) {
  return castTo(
      *this, loc,
      BatchOp::create(*this, loc, dropEncoding(example), batch, 0, level),
      example);
}

Value Wrapper::leaveBatch(Type batch, Value example, int64_t axis,
                          int64_t level) {
  return UnbatchOp::create(
      *this, loc, batch,
      castTo(*this, loc, example, dropEncoding(example.getType())), nullptr,
      axis, level);
}

/// Enters a batch over the standard basis of `like`: each example has the shape
/// of `like`, and is 1 in one element and 0 in the others.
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
  return enterBatch(like.getType(), createReshape(*this, loc, identity, sizes),
                    level);
}

/// Leaves a batch that `enterBasis(like)` entered. The result has the
/// dimensions of `like` before those of `example` if `isLikeFirst`, and else
/// after them. Two scalars give a scalar.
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
  Value block =
      createReshape(*this, loc, leaveBatch(type, example, axis, level), sizes);
  if (!isa<TensorType>(example.getType()) && !isa<TensorType>(like.getType()))
    return tensor::ExtractOp::create(*this, loc, block, ValueRange());
  return block;
}

/// The blocks of the Jacobian, by a batch of pullbacks for each result.
SmallVector<Value> Wrapper::pullBackBases(ValueRange arguments,
                                          int64_t lowestLevel) {
  int64_t batchLevel = lowestLevel,
          reverseLevel = lowestLevel + primal.getNumResults();
  SmallVector<Value> blocks;
  for (Value output : filterActive(callWatched(arguments, reverseLevel))) {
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

/// Whether `argument` is a size of a table whose rows `primal` returns, as a
/// residual of a backward function is. The examples share those rows.
static bool isSizeOfTable(func::FuncOp primal, BlockArgument argument) {
  return argument.getType().isIndex() &&
         !primal.getOps<UnpackRowsOp>().empty() &&
         llvm::any_of(argument.getUsers(), llvm::IsaPred<SparseRowsOp>);
}

/// The one size that all of `sizes` must be, or 0 if there are none.
static Value createCommonSize(OpBuilder &builder, Location loc, Value sizes) {
  Value zero = arith::ConstantIndexOp::create(builder, loc, 0);
  Value one = arith::ConstantIndexOp::create(builder, loc, 1);
  auto visit = [&](OpBuilder &b, Location loc, Value index, ValueRange) {
    Value first = tensor::ExtractOp::create(b, loc, sizes, zero);
    Value size = tensor::ExtractOp::create(b, loc, sizes, index);
    cf::AssertOp::create(
        b, loc,
        arith::CmpIOp::create(b, loc, arith::CmpIPredicate::eq, size, first),
        "the examples of a batch have tables of different sizes");
    scf::YieldOp::create(b, loc, first);
  };
  return scf::ForOp::create(builder, loc, zero,
                            tensor::DimOp::create(builder, loc, sizes, zero),
                            one, zero, visit)
      .getResult(0);
}

SmallVector<Value> Wrapper::buildVmap() {
  auto getBatchType = [](Type example) {
    SmallVector<int64_t> shape = {ShapedType::kDynamic};
    if (auto tensor = dyn_cast<RankedTensorType>(example))
      llvm::append_range(shape, tensor.getShape());
    return RankedTensorType::get(shape, getElementTypeOrSelf(example));
  };
  SmallVector<Value> examples;
  for (BlockArgument argument : primal.getArguments()) {
    Type type = argument.getType();
    if (!llvm::is_contained(wrt, argument.getArgNumber())) {
      examples.push_back(addArgument(type));
      continue;
    }
    Value batch = addArgument(getBatchType(type));
    examples.push_back(enterBatch(type, batch, 1));
    // A size that depends on the example would make the level a loop.
    if (isSizeOfTable(primal, argument))
      examples.back() = createCommonSize(*this, loc, batch);
  }
  return llvm::map_to_vector(call(examples), [&](Value example) {
    return leaveBatch(getBatchType(example.getType()), example, 0, 1);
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
