// What a checkpoint computes again must stay in a region, or CSE would merge it
// with the original, which would then be stored. IREE compiles no
// `scf.execute_region` that gives tensors, and every other op that runs its
// region once is folded away. So this hides that a branch is always taken:
//
//   %y = tad.checkpoint { ... }
// ->
//   %always = scf.while (%done = false) { ... true after one trip ... }
//   %y = scf.if %always { ... } else { tensor.empty() }

#include "Devices.h"
#include "tensorad/Dialect/Builders.h"

#include "mlir/Dialect/SCF/IR/SCF.h"

using namespace mlir;
using namespace mlir::tad;

static Value createOpaqueTrue(OpBuilder &builder, Location loc) {
  Type i1 = builder.getI1Type();
  Value no = createScalar(builder, loc, i1, 0);
  Value yes = createScalar(builder, loc, i1, 1);
  return scf::WhileOp::create(
             builder, loc, i1, no,
             [&](OpBuilder &b, Location loc, ValueRange done) {
               scf::ConditionOp::create(
                   b, loc, arith::XOrIOp::create(b, loc, done[0], yes), done);
             },
             [&](OpBuilder &b, Location loc, ValueRange) {
               scf::YieldOp::create(b, loc, yes);
             })
      .getResult(0);
}

static bool hasPlaceholder(Type type) {
  return isa<RankedTensorType>(type) || type.isSignlessIntOrIndexOrFloat();
}

/// Some value of `type`.
static Value createPlaceholder(OpBuilder &builder, Location loc, Type type) {
  auto tensor = dyn_cast<RankedTensorType>(type);
  if (!tensor)
    return createScalar(builder, loc, type, 0);
  SmallVector<Value> sizes(tensor.getNumDynamicDims());
  for (Value &size : sizes)
    size = arith::ConstantIndexOp::create(builder, loc, 1);
  return tensor::EmptyOp::create(builder, loc, tensor, sizes);
}

void tad::lowerCheckpointToBranch(RewriterBase &rewriter, CheckpointOp op) {
  if (llvm::none_of(op.getResultTypes(), llvm::IsaPred<TensorType>) ||
      !llvm::all_of(op.getResultTypes(), hasPlaceholder))
    return;
  Location loc = op.getLoc();
  auto branch = scf::IfOp::create(rewriter, loc, op.getResultTypes(),
                                  createOpaqueTrue(rewriter, loc));
  branch.getThenRegion().takeBody(op.getRegion());
  Operation *yield = branch.thenBlock()->getTerminator();
  rewriter.setInsertionPoint(yield);
  rewriter.replaceOpWithNewOp<scf::YieldOp>(yield, yield->getOperands());
  rewriter.createBlock(&branch.getElseRegion());
  scf::YieldOp::create(rewriter, loc,
                       llvm::map_to_vector(op.getResultTypes(), [&](Type type) {
                         return createPlaceholder(rewriter, loc, type);
                       }));
  rewriter.replaceOp(op, branch);
}
