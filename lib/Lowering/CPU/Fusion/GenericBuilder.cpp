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
    : outer(b), inner(b.getContext()), loc(loc), sizes(sizes),
      recomputes(std::move(recomputes)) {
  inner.createBlock(&region);
}

bool GenericBuilder::isInvariant(Value value) const {
  return value.getParentBlock() != inner.getBlock();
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
  inputs.emplace_back(tensor, map);
  return region.insertArgument(inputs.size() - 1, type.getElementType(), loc);
}

/// A window such as `2 * i + k` need not reach the end of its dimension, but a
/// plain loop must. So where `loops` turn one into the other, only a corner of
/// `tensor` can be the operand. Nothing if that is all of it.
std::optional<Slice> GenericBuilder::findCorner(Value tensor, AffineMap own,
                                                AffineMap loops) {
  std::optional<Slice> corner;
  for (auto [dim, expr] : llvm::enumerate(own.getResults())) {
    auto loop = dyn_cast<AffineDimExpr>(expr.compose(loops));
    if (!loop || isa<AffineDimExpr>(expr))
      continue;
    OpFoldResult reached = sizes[loop.getPosition()];
    int64_t size = cast<ShapedType>(tensor.getType()).getDimSize(dim);
    if (size == 1 || isConstantIntValue(reached, size))
      continue;
    if (!corner)
      corner.emplace(outer, getSizes(outer, loc, tensor));
    corner->sizes[dim] = reached;
  }
  return corner;
}

Value GenericBuilder::readOperand(Value tensor, AffineMap own,
                                  AffineMap loops) {
  if (std::optional<Slice> corner = findCorner(tensor, own, loops))
    tensor = corner->extract(outer, loc, tensor);
  return read(tensor, own.compose(loops));
}

SmallVector<Value> GenericBuilder::cloneBody(linalg::LinalgOp op,
                                             AffineMap loops,
                                             ArrayRef<Value> olds) {
  IRMapping values;
  for (OpOperand *operand : op.getOpOperandsMatchingBBargs()) {
    BlockArgument argument = op.getMatchingBlockArgument(operand);
    if (argument.use_empty())
      continue;
    int64_t output = operand->getOperandNumber() - op.getNumDpsInputs();
    values.map(argument,
               output >= 0 && olds[output]
                   ? olds[output]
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
  region.addArgument(type.getElementType(), loc);
  outputs.push_back({nullptr, map, type, element});
}

void GenericBuilder::add(linalg::LinalgOp op, AffineMap loops,
                         function_ref<bool(OpResult)> keeps) {
  unsigned numResults = op->getNumResults();
  SmallVector<AffineMap> maps;
  SmallVector<Value> olds(numResults);
  SmallVector<std::optional<size_t>> positions(numResults);
  for (OpResult result : op->getResults()) {
    unsigned number = result.getResultNumber();
    auto type = cast<RankedTensorType>(result.getType());
    AffineMap own = op.getIndexingMapMatchingResult(result);
    AffineMap map = maps.emplace_back(dropUnitDims(own.compose(loops), type));
    if (map.isPermutation() && keeps && !keeps(result))
      continue;
    positions[number] = outputs.size();
    write(nullptr, map, type);
    Output &output = outputs.back();
    Value init = op.getDpsInits()[number];
    output.corner = findCorner(init, own, loops);
    if (output.corner) {
      output.whole = init;
      init = output.corner->extract(outer, loc, init);
      output.type = cast<RankedTensorType>(init.getType());
    }
    if (map.isPermutation())
      continue;
    output.init = squeeze(outer, loc, init);
    if (!sizes.empty())
      olds[number] = region.getArguments().back();
  }
  for (auto [result, element, map, position] : llvm::zip_equal(
           op->getResults(), cloneBody(op, loops, olds), maps, positions)) {
    if (map.isPermutation())
      elements[{result, map}] = element;
    if (position)
      outputs[*position].element = element;
  }
}

SmallVector<Value> GenericBuilder::getDynamicSizes(const Output &output) {
  SmallVector<Value> dynamic;
  for (auto [dim, size] :
       llvm::enumerate(getSqueezedType(output.type).getShape()))
    if (ShapedType::isDynamic(size))
      dynamic.push_back(getValueOrCreateConstantIndexOp(
          outer, loc, sizes[output.map.getDimPosition(dim)]));
  return dynamic;
}

/// The tensor that `output` is, if no loop is needed to compute it.
Value GenericBuilder::findShortcut(const Output &output) {
  RankedTensorType type = getSqueezedType(output.type);
  if (output.init)
    return sizes.empty()
               ? tensor::InsertOp::create(outer, loc, output.element,
                                          output.init,
                                          getCoordinates(output.map, outer))
               : Value();
  if (isInvariant(output.element))
    return tensor::SplatOp::create(outer, loc, output.element, type,
                                   getDynamicSizes(output));
  auto argument = dyn_cast<BlockArgument>(output.element);
  if (!argument || argument.getArgNumber() >= inputs.size())
    return nullptr;
  auto [input, map] = inputs[argument.getArgNumber()];
  return map == output.map ? castTo(outer, loc, input, type) : nullptr;
}

SmallVector<Value> GenericBuilder::createOp() {
  SmallVector<Value> operands = llvm::to_vector(llvm::make_first_range(inputs));
  SmallVector<AffineMap> maps =
      llvm::to_vector(llvm::make_second_range(inputs));
  SmallVector<Value> inits;
  SmallVector<Value> yielded;
  SmallVector<utils::IteratorType> iterators(sizes.size(),
                                             utils::IteratorType::parallel);
  for (const Output &output : outputs) {
    inits.push_back(output.init ? output.init
                                : tensor::EmptyOp::create(
                                      outer, loc, getSqueezedType(output.type),
                                      getDynamicSizes(output)));
    maps.push_back(output.map);
    yielded.push_back(output.element);
    for (auto [iterator, own] :
         llvm::zip(iterators, getIteratorsFor(output.map)))
      if (own == utils::IteratorType::reduction)
        iterator = own;
  }
  // A loop gets its size from an operand that it alone indexes somewhere.
  if (maps.empty() ||
      !inversePermutation(concatAffineMaps(maps, outer.getContext()))) {
    region.insertArgument(operands.size(), outer.getF32Type(), loc);
    maps.insert(maps.begin() + operands.size(),
                outer.getMultiDimIdentityMap(sizes.size()));
    operands.push_back(createEmpty(outer, loc, sizes, outer.getF32Type()));
  }
  linalg::YieldOp::create(inner, loc, yielded);
  auto op = linalg::GenericOp::create(outer, loc, TypeRange(inits), operands,
                                      inits, maps, iterators);
  op.getRegion().takeBody(region);
  return op.getResults();
}

SmallVector<Value> GenericBuilder::finish() {
  SmallVector<Output, 0> all = std::exchange(outputs, {});
  SmallVector<Value> results;
  for (const Output &output : all) {
    results.push_back(findShortcut(output));
    if (results.back())
      region.eraseArgument(inputs.size() + outputs.size());
    else
      outputs.push_back(output);
  }
  if (!outputs.empty() || hasEffects(region.front())) {
    SmallVector<Value> computed = createOp();
    for (Value *next = computed.begin(); Value &result : results)
      if (!result)
        result = *next++;
  }
  for (auto [result, output] : llvm::zip_equal(results, all))
    result = output.corner
                 ? output.corner->insert(outer, loc, result, output.whole)
                 : unsqueeze(outer, loc, result, output.type);
  return results;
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
