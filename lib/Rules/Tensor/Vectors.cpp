// Rules of the transfers between a vector and a whole tensor. The other ops of
// the `vector` dialect have become ops on tensors before an engine runs.

#include "Dialect/Transforms/Vectors/Bridges.h"
#include "Rules/Families.h"

#include "mlir/Dialect/Vector/IR/VectorOps.h"

using namespace mlir;
using namespace mlir::tad;
using vector::TransferReadOp, vector::TransferWriteOp;

static LogicalResult jvpRead(TransferReadOp op, JvpEngine &engine) {
  if (!isBridge(op))
    return emitMissingRule(op);
  if (Value tangent = engine.getTangent(op.getBase()))
    engine.setTangent(op, createVectorFromTensor(engine, op.getLoc(), tangent));
  return success();
}

static LogicalResult transposeRead(TransferReadOp op, TransposeEngine &engine) {
  if (!isBridge(op))
    return engine.emitNotLinear(op);
  return engine.accumulate(
      op, op.getBase(),
      createTensorFromVector(engine, op.getLoc(), engine.getCotangent(op)));
}

static LogicalResult jvpWrite(TransferWriteOp op, JvpEngine &engine) {
  if (!isBridge(op))
    return emitMissingRule(op);
  if (Value tangent = engine.getTangent(op.getVector()))
    engine.setTangent(op.getResult(),
                      createTensorFromVector(engine, op.getLoc(), tangent));
  return success();
}

static LogicalResult transposeWrite(TransferWriteOp op,
                                    TransposeEngine &engine) {
  if (!isBridge(op))
    return engine.emitNotLinear(op);
  Value cotangent = engine.getCotangent(op.getResult());
  return engine.accumulate(
      op, op.getVector(),
      createVectorFromTensor(engine, op.getLoc(), cotangent));
}

void tad::addVectorRules(RuleSet &rules) {
  rules.add<TransferReadOp, jvpRead, transposeRead>();
  rules.add<TransferWriteOp, jvpWrite, transposeWrite>();
}
