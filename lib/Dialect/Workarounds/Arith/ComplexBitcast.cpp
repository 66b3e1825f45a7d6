// Upstream has no lowering of `complex.bitcast`. A complex number is cast as a
// vector of its parts, with the real one first, as in memory:
//
//   complex.bitcast %bits : i64 to complex<f32>
// ->
//   %parts = vector.bitcast %bits : vector<1xi64> to vector<2xf32>
//   complex.create %parts[0], %parts[1]
//
// Reproducer: Arith/complex-bitcast.mlir

#include "Dialect/Workarounds/Arith.h"

#include "mlir/Dialect/Vector/IR/VectorOps.h"

using namespace mlir;
using namespace mlir::tad;

void workarounds::expandComplexBitcast(complex::BitcastOp op) {
  ImplicitLocOpBuilder b(op.getLoc(), op);
  Value value = op.getOperand();
  SmallVector<Value> parts{value};
  if (isa<ComplexType>(value.getType()))
    parts = {complex::ReOp::create(b, value), complex::ImOp::create(b, value)};
  auto pair = dyn_cast<ComplexType>(op.getType());
  Value lanes = vector::FromElementsOp::create(
      b, VectorType::get(std::ssize(parts), parts[0].getType()), parts);
  lanes =
      vector::BitCastOp::create(b,
                                pair ? VectorType::get(2, pair.getElementType())
                                     : VectorType::get(1, op.getType()),
                                lanes);
  ValueRange cast = vector::ToElementsOp::create(b, lanes).getResults();
  op.replaceAllUsesWith(
      pair ? complex::CreateOp::create(b, pair, cast[0], cast[1]) : cast[0]);
  op.erase();
}
