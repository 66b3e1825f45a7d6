#include "RowSpace.h"
#include "Sparsifier.h"
#include "tensorad/Dialect/Shapes.h"

using namespace mlir;
using namespace mlir::tad;

AffineMap RowSpace::getAddress(ArrayRef<int64_t> coordinates) const {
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

Value RowSpace::evaluate(OpBuilder &builder, Location loc, const Kernel &kernel,
                         Value scalar, ArrayRef<Indexed> inputs) const {
  SmallVector<Indexed> present = llvm::filter_to_vector(
      inputs, [](const Indexed &input) { return bool(input.value); });
  Value empty = createEmpty(builder, loc, sizes, getElementTypeOrSelf(scalar));
  return createGeneric(
      builder, loc, present, indexInOrder(empty),
      [&](OpBuilder &b, Location, ValueRange elements) {
        auto next = elements.begin();
        return kernel.emit(
            b, scalar, llvm::map_to_vector(inputs, [&](const Indexed &input) {
              return input.value ? *next++ : Value();
            }));
      });
}

static Value gather(OpBuilder &builder, Location loc, const RowSpace &space,
                    Value tensor, AffineMap address) {
  SmallVector<int64_t> coordinates;
  SmallVector<Value> indices;
  for (AffineExpr index : address.getResults()) {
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
  space.sparsifier.gatherFromMergedRows(op, /*isRequired=*/true);
  return op;
}

/// `budget` is the number of kernels that may yet be computed anew.
static Indexed readWithin(OpBuilder &builder, Location loc,
                          const RowSpace &space, Value tensor,
                          AffineMap address, int &budget) {
  unsigned numLoops = space.sizes.size();
  if (!address.isFunctionOfSymbol(0))
    return {tensor, AffineMap::get(numLoops, 0, address.getResults(),
                                   builder.getContext())};
  if (TypedAttr constant = matchUniformConstant(tensor))
    return indexBy(arith::ConstantOp::create(builder, loc, constant), numLoops,
                   {});
  if (Value scalar = matchUniformScalar(tensor))
    return indexBy(scalar, numLoops, {});

  // Only the loops that matter are kept, since others may be a contraction's.
  RowSpace kept{{}, space.ids, {}, space.sparsifier};
  SmallVector<int64_t> loops;
  llvm::SmallBitVector unused(numLoops, true);
  for (int64_t loop = 0; loop < numLoops; ++loop) {
    if (llvm::is_contained(space.indexDims, loop))
      kept.indexDims.push_back(std::ssize(loops));
    else if (!address.isFunctionOfDim(loop))
      continue;
    unused.reset(loop);
    loops.push_back(loop);
    kept.sizes.push_back(space.sizes[loop]);
  }
  address = compressDims(address, unused);

  std::optional<Kernel> kernel = Kernel::match(tensor);
  if (!kernel || kernel->running || --budget < 0)
    return indexBy(gather(builder, loc, kept, tensor, address), numLoops,
                   loops);
  AffineMap point = inversePermutation(kernel->outputMap).compose(address);
  SmallVector<Indexed> inputs =
      llvm::map_to_vector(kernel->inputs, [&](const Indexed &input) {
        return readWithin(builder, loc, kept, input.value,
                          input.map.compose(point), budget);
      });
  return indexBy(kept.evaluate(builder, loc, *kernel, kernel->yielded, inputs),
                 numLoops, loops);
}

Indexed RowSpace::read(OpBuilder &builder, Location loc, Value tensor,
                       AffineMap address) const {
  int budget = 16;
  return readWithin(builder, loc, *this, tensor, address, budget);
}
