#include "GenericBuilder.h"

#include "Generics.h"
#include "Lowering/CPU/Bodies.h"
#include "tensorad/Dialect/Builders.h"
#include "tensorad/Dialect/Calls.h"
#include "tensorad/Dialect/Decompose.h"
#include "tensorad/Dialect/Shapes.h"

#include "mlir/Dialect/Affine/Utils.h"
#include "mlir/Dialect/Arith/Utils/Utils.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/IR/IRMapping.h"

namespace mlir::tad::cpu {

/// `map` without the results that index a dimension of size one in `type`.
static AffineMap dropUnitDims(AffineMap map, Type type) {
  ArrayRef<int64_t> shape = cast<RankedTensorType>(type).getShape();
  llvm::SmallBitVector unit(shape.size());
  for (auto [dim, size] : llvm::enumerate(shape))
    unit[dim] = size == 1;
  return map.dropResults(unit);
}

GenericBuilder::GenericBuilder(OpBuilder &b, Location loc,
                               ArrayRef<OpFoldResult> sizes, Policy recomputes)
    : GenericBuilderBase(b, loc, sizes), recomputes(std::move(recomputes)) {
  startBody(region);
}

bool GenericBuilder::isInvariant(Value value) const {
  return value.getParentBlock() != &getBody();
}

Value GenericBuilder::getCoordinate(AffineExpr expr, OpBuilder &b) {
  SmallVector<Value> point(sizes.size());
  for (auto [loop, index] : llvm::enumerate(point))
    if (expr.isFunctionOfDim(loop))
      index = linalg::IndexOp::create(b, loc, loop);
  return affine::expandAffineExpr(b, loc, expr, point, {});
}

SmallVector<Value> GenericBuilder::getCoordinates(AffineMap map, OpBuilder &b) {
  return llvm::map_to_vector(map.getResults(), [&](AffineExpr expr) {
    return getCoordinate(expr, b);
  });
}

Value GenericBuilder::read(Value tensor, AffineMap map) {
  if (!isa<RankedTensorType>(tensor.getType()))
    return tensor;
  if (Value scalar = getUniformScalar(outer, tensor))
    return scalar;
  map = dropUnitDims(map, tensor.getType());
  tensor = squeeze(outer, loc, tensor);
  if (Value known = elements.lookup({tensor, map}))
    return known;
  Value element = readTensor(tensor, map);
  elements[{tensor, map}] = element;
  return element;
}

Value GenericBuilder::readTensor(Value tensor, AffineMap map) {
  auto producer = tensor.getDefiningOp<linalg::GenericOp>();
  if (producer && recomputes && recomputes(producer)) {
    auto result = cast<OpResult>(tensor);
    AffineMap written = producer.getIndexingMapMatchingResult(result);
    return compute(producer, inversePermutation(written).compose(
                                 map))[result.getResultNumber()];
  }
  // Any element of an empty tensor is out of bounds, and must stay unread.
  auto type = cast<RankedTensorType>(tensor.getType());
  if (sizes.empty() ||
      (map.isConstant() && type.hasStaticShape() && type.getNumElements() > 0))
    return outer.createOrFold<tensor::ExtractOp>(loc, tensor,
                                                 getCoordinates(map, outer));
  if (!isLinear(map))
    return tensor::ExtractOp::create(inner, loc, tensor,
                                     getCoordinates(map, inner));
  return addInput({tensor, map});
}

/// A window such as `2 * i + k` need not reach the end of its dimension, but
/// linalg requires a plain loop to. If `loops` turns a window of `map` into a
/// plain loop, as fixing `k` at 0 does to `i + k`, the operand must be a slice
/// of `tensor` that starts at the origin. Returns that slice, unless it is the
/// whole tensor.
std::optional<Slice> GenericBuilder::findAccessedPrefix(Value tensor,
                                                        AffineMap map,
                                                        AffineMap loops) {
  std::optional<Slice> prefix;
  for (auto [dim, expr] : llvm::enumerate(map.getResults())) {
    auto loop = dyn_cast<AffineDimExpr>(expr.compose(loops));
    if (!loop || isa<AffineDimExpr>(expr))
      continue;
    OpFoldResult reached = sizes[loop.getPosition()];
    int64_t size = cast<ShapedType>(tensor.getType()).getDimSize(dim);
    if (size == 1 || isConstantIntValue(reached, size))
      continue;
    if (!prefix)
      prefix.emplace(outer, getSizes(outer, loc, tensor));
    prefix->sizes[dim] = reached;
  }
  return prefix;
}

Value GenericBuilder::readOperand(Value tensor, AffineMap map,
                                  AffineMap loops) {
  if (std::optional<Slice> prefix = findAccessedPrefix(tensor, map, loops))
    tensor = prefix->extract(outer, loc, tensor);
  return read(tensor, map.compose(loops));
}

/// Clones the body of `op` into the new one, and returns what the clone yields.
/// `running` has the accumulator of each result of `op`, or null for one that
/// is to be read from its init.
SmallVector<Value> GenericBuilder::cloneBody(linalg::LinalgOp op,
                                             AffineMap loops,
                                             ArrayRef<Value> running) {
  assert(loops.getNumDims() == sizes.size() &&
         loops.getNumResults() == op.getNumLoops() &&
         "expected a map from the new loops to those of the op");
  IRMapping values;
  for (OpOperand *operand : op.getOpOperandsMatchingBBargs()) {
    BlockArgument argument = op.getMatchingBlockArgument(operand);
    if (argument.use_empty())
      continue;
    int64_t output = operand->getOperandNumber() - op.getNumDpsInputs();
    values.map(argument,
               output >= 0 && running[output]
                   ? running[output]
                   : readOperand(operand->get(),
                                 op.getMatchingIndexingMap(operand), loops));
  }
  for (Operation &scalar : op.getBlock()->without_terminator()) {
    if (auto index = dyn_cast<linalg::IndexOp>(scalar)) {
      AffineExpr expr = loops.getResult(index.getDim());
      values.map(
          index.getResult(),
          getCoordinate(expr, isa<AffineConstantExpr>(expr) ? outer : inner));
      continue;
    }
    bool hoists = scalar.getNumRegions() == 0 && isHarmless(&scalar) &&
                  !isa<tensor::ExtractOp>(scalar) &&
                  llvm::all_of(scalar.getOperands(), [&](Value operand) {
                    return isInvariant(values.lookupOrDefault(operand));
                  });
    Operation *copy = (hoists ? outer : getBodyBuilder()).clone(scalar, values);
    copy->walk([&](linalg::IndexOp index) {
      OpBuilder b(index);
      index.replaceAllUsesWith(
          getCoordinate(loops.getResult(index.getDim()), b));
      index.erase();
    });
  }
  return llvm::map_to_vector(
      op.getBlock()->getTerminator()->getOperands(),
      [&](Value value) { return values.lookupOrDefault(value); });
}

SmallVector<Value> GenericBuilder::compute(linalg::LinalgOp op,
                                           AffineMap loops) {
  return cloneBody(op, loops, SmallVector<Value>(op->getNumResults()));
}

void GenericBuilder::write(Value element, AffineMap map,
                           RankedTensorType type) {
  results.push_back(
      {map, type, element, getBody().addArgument(type.getElementType(), loc)});
}

void GenericBuilder::add(linalg::LinalgOp op, AffineMap loops,
                         function_ref<bool(OpResult)> keeps) {
  unsigned numResults = op->getNumResults();
  SmallVector<AffineMap> maps;
  SmallVector<Value> running(numResults);
  SmallVector<std::optional<size_t>> positions(numResults);
  for (OpResult result : op->getResults()) {
    unsigned number = result.getResultNumber();
    auto type = cast<RankedTensorType>(result.getType());
    AffineMap own = op.getIndexingMapMatchingResult(result);
    AffineMap map = maps.emplace_back(dropUnitDims(own.compose(loops), type));
    if (map.isPermutation() && keeps && !keeps(result))
      continue;
    positions[number] = results.size();
    write(nullptr, map, type);
    Result &output = results.back();
    Value init = op.getDpsInits()[number];
    output.prefix = findAccessedPrefix(init, own, loops);
    if (output.prefix) {
      output.whole = init;
      init = output.prefix->extract(outer, loc, init);
      output.type = cast<RankedTensorType>(init.getType());
    }
    if (map.isPermutation())
      continue;
    output.init = squeeze(outer, loc, init);
    if (!sizes.empty())
      running[number] = output.running;
  }
  for (auto [result, element, map, position] : llvm::zip_equal(
           op->getResults(), cloneBody(op, loops, running), maps, positions)) {
    if (map.isPermutation())
      elements[{result, map}] = element;
    if (position)
      results[*position].yielded = element;
  }
}

SmallVector<Value> GenericBuilder::getDynamicSizes(const Result &result) {
  SmallVector<Value> dynamic;
  for (auto [dim, size] :
       llvm::enumerate(getSqueezedType(result.type).getShape()))
    if (ShapedType::isDynamic(size))
      dynamic.push_back(getValueOrCreateConstantIndexOp(
          outer, loc, sizes[result.map.getDimPosition(dim)]));
  return dynamic;
}

/// Builds `result` as a `tensor.insert` or a `tensor.splat`, or finds the input
/// that it only copies. Returns null if it needs a loop.
Value GenericBuilder::buildWithoutLoops(const Result &result) {
  RankedTensorType type = getSqueezedType(result.type);
  if (result.init)
    return sizes.empty()
               ? tensor::InsertOp::create(outer, loc, result.yielded,
                                          result.init,
                                          getCoordinates(result.map, outer))
               : Value();
  if (isInvariant(result.yielded))
    return tensor::SplatOp::create(outer, loc, result.yielded, type,
                                   getDynamicSizes(result));
  for (const Operand &input : inputs)
    if (input.element == result.yielded && input.map == result.map)
      return castTo(outer, loc, input.value, type);
  return nullptr;
}

/// Creates the op, with an output for each of `computed`.
ValueRange GenericBuilder::buildLoops(ArrayRef<Result> computed) {
  SmallVector<Value> yielded;
  for (const Result &result : computed) {
    Value init = result.init;
    if (!init)
      init = tensor::EmptyOp::create(outer, loc, getSqueezedType(result.type),
                                     getDynamicSizes(result));
    outputs.push_back({{init, result.map}, result.running});
    yielded.push_back(result.yielded);
  }
  if (!findLoopsWithoutSize().empty())
    addSizeInput(llvm::to_vector(llvm::seq<int64_t>(sizes.size())));
  linalg::YieldOp::create(inner, loc, yielded);
  return createOp(inferIteratorTypes()).getResults();
}

SmallVector<Value> GenericBuilder::finish() {
  SmallVector<Value> tensors;
  SmallVector<Result, 0> computed;
  for (const Result &result : results) {
    tensors.push_back(buildWithoutLoops(result));
    if (!tensors.back())
      computed.push_back(result);
  }
  if (!computed.empty() || hasEffects(getBody())) {
    auto next = buildLoops(computed).begin();
    for (Value &tensor : tensors)
      if (!tensor)
        tensor = *next++;
  }
  for (auto [tensor, result] : llvm::zip_equal(tensors, results))
    tensor = result.prefix
                 ? result.prefix->insert(outer, loc, tensor, result.whole)
                 : unsqueeze(outer, loc, tensor, result.type);
  return tensors;
}

linalg::GenericOp rebuild(RewriterBase &rewriter, linalg::LinalgOp op,
                          GenericBuilder::Policy recomputes) {
  rewriter.setInsertionPoint(op);
  SmallVector<OpFoldResult> sizes;
  SmallVector<AffineExpr> loops;
  for (auto [size, known] :
       llvm::zip_equal(getLoopSizes(rewriter, op), getStaticLoopSizes(op))) {
    loops.push_back(known == 1 ? rewriter.getAffineConstantExpr(0)
                               : rewriter.getAffineDimExpr(sizes.size()));
    if (known != 1)
      sizes.push_back(ShapedType::isStatic(known) ? rewriter.getIndexAttr(known)
                                                  : size);
  }
  GenericBuilder builder(rewriter, op.getLoc(), sizes, std::move(recomputes));
  builder.add(op, AffineMap::get(sizes.size(), 0, loops, op.getContext()));
  Operation *before = op->getPrevNode();
  SmallVector<Value> results = builder.finish();
  linalg::GenericOp built;
  for (Operation *next = op->getPrevNode(); next != before && !built;
       next = next->getPrevNode())
    built = dyn_cast<linalg::GenericOp>(next);
  rewriter.replaceOp(op, results);
  return built;
}

} // namespace mlir::tad::cpu
