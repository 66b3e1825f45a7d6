#include "tensorad/Dialect/TripCounts.h"

#include "mlir/Dialect/Arith/Utils/Utils.h"

using namespace mlir;

Value tad::createTripCount(OpBuilder &builder, scf::ForOp loop,
                           function_ref<Value(Value)> lookUp) {
  Location loc = loop.getLoc();
  Value begin = lookUp(loop.getLowerBound()),
        end = lookUp(loop.getUpperBound());
  end = loop.getUnsignedCmp()
            ? builder.createOrFold<arith::MaxUIOp>(loc, end, begin)
            : builder.createOrFold<arith::MaxSIOp>(loc, end, begin);
  // The span may not fit a signed counter, but always fits an unsigned one.
  Value span = builder.createOrFold<arith::SubIOp>(loc, end, begin);
  Value trips = builder.createOrFold<arith::CeilDivUIOp>(
      loc, span, lookUp(loop.getStep()));
  if (trips.getType().isIndex())
    return trips;
  return builder.createOrFold<arith::IndexCastUIOp>(loc, builder.getIndexType(),
                                                    trips);
}

Value tad::createCounter(OpBuilder &builder, scf::ForOp loop, Value trip,
                         function_ref<Value(Value)> lookUp) {
  Location loc = loop.getLoc();
  Value step = lookUp(loop.getStep());
  trip = getValueOrCreateCastToIndexLike(builder, loc, step.getType(), trip);
  return builder.createOrFold<arith::AddIOp>(
      loc, builder.createOrFold<arith::MulIOp>(loc, trip, step),
      lookUp(loop.getLowerBound()));
}

void tad::countTrips(scf::ForOp loop) {
  OpBuilder builder(loop);
  Location loc = loop.getLoc();
  Value trips = createTripCount(builder, loop);
  Value zero = arith::ConstantIndexOp::create(builder, loc, 0);
  Value one = arith::ConstantIndexOp::create(builder, loc, 1);
  Value trip = loop.getBody()->insertArgument(1, builder.getIndexType(), loc);
  builder.setInsertionPointToStart(loop.getBody());
  loop.getInductionVar().replaceAllUsesWith(createCounter(builder, loop, trip));
  loop.getBody()->eraseArgument(0);
  loop->setOperands(0, 3, {zero, trips, one});
  loop.setUnsignedCmp(false);
}
