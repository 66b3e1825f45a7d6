#include "RowSpace.h"
#include "Sparsifier.h"
#include "tensorad/Dialect/Shapes.h"

using namespace mlir;
using namespace mlir::tad;

AffineMap RowSpace::getAccessMap(ArrayRef<int64_t> coordinates) const {
  MLIRContext *context = ids.getContext();
  return AffineMap::get(
      sizes.size(), /*symbolCount=*/1,
      llvm::map_to_vector(coordinates,
                          [&](int64_t dim) {
                            return dim == kIndexed
                                       ? getAffineSymbolExpr(0, context)
                                       : getAffineDimExpr(dim, context);
                          }),
      context);
}

Value RowSpace::evaluate(OpBuilder &builder, Location loc,
                         const Payload &payload, Value scalar,
                         ArrayRef<Indexed> inputs) const {
  SmallVector<Indexed> present = llvm::filter_to_vector(
      inputs, [](const Indexed &input) { return bool(input.value); });
  Value empty = createEmpty(builder, loc, sizes, getElementTypeOrSelf(scalar));
  return createGeneric(
      builder, loc, present, indexInOrder(empty),
      [&](OpBuilder &b, Location, ValueRange elements) {
        auto next = elements.begin();
        return payload.emit(
            b, scalar, llvm::map_to_vector(inputs, [&](const Indexed &input) {
              return input.value ? *next++ : Value();
            }));
      });
}

static Value gather(OpBuilder &builder, Location loc, const RowSpace &space,
                    Value tensor, AffineMap access) {
  SmallVector<int64_t> coordinates;
  SmallVector<Value> indices;
  for (AffineExpr index : access.getResults()) {
    auto loop = dyn_cast<AffineDimExpr>(index);
    coordinates.push_back(loop ? int64_t(loop.getPosition()) : kIndexed);
    if (!loop)
      indices.push_back(isa<AffineSymbolExpr>(index)
                            ? space.ids
                            : createZerosLike(builder, loc, space.ids));
  }
  auto [shape, dynamicSizes] = decomposeMixedValues(space.sizes);
  auto op = GatherOp::create(
      builder, loc, RankedTensorType::get(shape, getElementTypeOrSelf(tensor)),
      tensor, indices, dynamicSizes, coordinates, space.indexDims);
  space.sparsifier.gatherFromCoalescedRows(op, /*isRequired=*/true);
  return op;
}

/// Implements `RowSpace::read`. At most `budget` more ops are recomputed, and
/// the rest is gathered.
static Indexed readWithin(OpBuilder &builder, Location loc,
                          const RowSpace &space, Value tensor, AffineMap access,
                          int &budget) {
  unsigned numLoops = space.sizes.size();
  if (!access.isFunctionOfSymbol(0))
    return {tensor, AffineMap::get(numLoops, 0, access.getResults(),
                                   builder.getContext())};
  if (TypedAttr constant = matchUniformConstant(tensor))
    return indexBy(arith::ConstantOp::create(builder, loc, constant), numLoops,
                   {});
  if (Value scalar = matchUniformScalar(tensor))
    return indexBy(scalar, numLoops, {});

  // Drop the loops that the access does not depend on. In a contraction they
  // would multiply the size of what is gathered.
  RowSpace kept{{}, space.ids, {}, space.sparsifier};
  SmallVector<int64_t> loops;
  llvm::SmallBitVector unused(numLoops, true);
  for (int64_t loop = 0; loop < numLoops; ++loop) {
    if (llvm::is_contained(space.indexDims, loop))
      kept.indexDims.push_back(std::ssize(loops));
    else if (!access.isFunctionOfDim(loop))
      continue;
    unused.reset(loop);
    loops.push_back(loop);
    kept.sizes.push_back(space.sizes[loop]);
  }
  access = compressDims(access, unused);

  std::optional<Payload> payload = Payload::match(tensor);
  if (!payload || payload->running || --budget < 0)
    return indexBy(gather(builder, loc, kept, tensor, access), numLoops, loops);
  AffineMap point = inversePermutation(payload->outputMap).compose(access);
  SmallVector<Indexed> inputs =
      llvm::map_to_vector(payload->inputs, [&](const Indexed &input) {
        return readWithin(builder, loc, kept, input.value,
                          input.map.compose(point), budget);
      });
  return indexBy(
      kept.evaluate(builder, loc, *payload, payload->yielded, inputs), numLoops,
      loops);
}

Indexed RowSpace::read(OpBuilder &builder, Location loc, Value tensor,
                       AffineMap access) const {
  assert(access.getNumDims() == sizes.size() && access.getNumSymbols() == 1 &&
         "expected an access map of this space");
  int budget = 16;
  return readWithin(builder, loc, *this, tensor, access, budget);
}
