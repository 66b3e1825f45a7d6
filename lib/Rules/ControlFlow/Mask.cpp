#include "Mask.h"
#include "tensorad/Dialect/Builders.h"

#include "mlir/Transforms/RegionUtils.h"

using namespace mlir;
using namespace mlir::tad;

/// For each example, what `choose` makes of its element of `input` and its
/// index.
static Value
mapToIndices(OpBuilder &builder, Location loc, Value input,
             function_ref<Value(OpBuilder &, Value, Value)> choose) {
  return createMap(builder, loc, input, builder.getIndexType(),
                   [&](OpBuilder &b, Location loc, ValueRange elements) {
                     return choose(b, elements[0],
                                   linalg::IndexOp::create(b, loc, 0));
                   });
}

MaskedRegion::MaskedRegion(BatchEngine &engine, Region &region, Value mask)
    : engine(engine) {
  Location loc = region.getLoc();
  auto replaceIdleBy = [&](Value substitute) {
    return mapToIndices(
        engine, loc, mask, [&](OpBuilder &b, Value runs, Value own) {
          return arith::SelectOp::create(b, loc, runs, own, substitute);
        });
  };
  Value zero = arith::ConstantIndexOp::create(engine, loc, 0);
  Value lastRunning =
      createReduction<arith::MaxSIOp>(engine, loc, replaceIdleBy(zero), 0);
  order = replaceIdleBy(lastRunning);

  SetVector<Value> captured;
  getUsedValuesDefinedAbove(region, captured);
  for (Value value : captured) {
    Batched batched = engine.getBatchedLazily(value);
    if (!engine.isBatched(value))
      continue;
    outside.emplace_back(value, batched);
    auto compose = [&](OpBuilder &b, Value example, Value) {
      return tensor::ExtractOp::create(b, loc, batched.order, example);
    };
    engine.setBatched(
        value, Batched{batched.rows,
                       batched.order ? mapToIndices(engine, loc, order, compose)
                                     : order});
  }
}

MaskedRegion::~MaskedRegion() {
  for (auto [value, batched] : outside)
    engine.setBatched(value, batched);
}

void MaskedRegion::bind(Value argument, Value rows) {
  engine.setBatched(argument, rows);
  engine.setBatched(argument, Batched{rows, order});
}

Value tad::createAny(OpBuilder &builder, Location loc, Value mask) {
  return createReduction<arith::OrIOp>(builder, loc, mask, 0);
}

Value tad::createBlend(OpBuilder &builder, Location loc, Value mask,
                       Value chosen, Value others) {
  Indexed output = indexInOrder(others);
  return createGeneric(
      builder, loc,
      {indexBy(mask, output.map.getNumDims(), 0), indexInOrder(chosen)}, output,
      [](OpBuilder &b, Location loc, ValueRange e) {
        return arith::SelectOp::create(b, loc, e[0], e[1], e[2]);
      });
}
