#include "tensorad/Lowering/ToLinalg.h"
#include "Embedding.h"
#include "Indexing.h"
#include "Dialect/Workarounds/Bufferization.h"
#include "tensorad/Dialect/Builders.h"
#include "tensorad/Dialect/Decompose.h"
#include "tensorad/Dialect/FastMath.h"
#include "tensorad/Dialect/Ops.h"
#include "tensorad/Dialect/Shapes.h"
#include "tensorad/Dialect/Simplify.h"

#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/Arith/Utils/Utils.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlowOps.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "llvm/ADT/TypeSwitch.h"

namespace mlir::tad {
#define GEN_PASS_DEF_LOWERTOLINALGPASS
#include "tensorad/Lowering/ToLinalg.h.inc"
} // namespace mlir::tad

using namespace mlir;
using namespace mlir::tad;

void tad::lowerChainMul(RewriterBase &rewriter, ChainMulOp op) {
  Location loc = op.getLoc();
  Value zero = arith::ConstantOp::create(rewriter, loc,
                                         rewriter.getZeroAttr(op.getType()));
  auto compare = [&](arith::CmpFPredicate predicate, Value a, Value b) {
    return arith::CmpFOp::create(rewriter, loc, predicate, a, b);
  };
  Value neitherIsZero = arith::AndIOp::create(
      rewriter, loc, compare(arith::CmpFPredicate::UNE, op.getLhs(), zero),
      compare(arith::CmpFPredicate::UNE, op.getRhs(), zero));
  Value product =
      arith::MulFOp::create(rewriter, loc, op.getLhs(), op.getRhs());
  if (op.getCheck()) {
    Value isOrdinary = arith::OrIOp::create(
        rewriter, loc, neitherIsZero,
        compare(arith::CmpFPredicate::ORD, product, product));
    cf::AssertOp::create(rewriter, loc, isOrdinary,
                         "a zero met a non-finite factor in the derivative")
        ->setAttr(TadDialect::kWarningAttrName, rewriter.getUnitAttr());
  }
  rewriter.replaceOpWithNewOp<arith::SelectOp>(op, neitherIsZero, product,
                                               zero);
}

static void lower(RewriterBase &rewriter, ChainMulOp op) {
  lowerChainMul(rewriter, op);
}

static void lower(RewriterBase &rewriter, DetachOp op) {
  rewriter.replaceOp(op, op.getInput());
}

static void lower(RewriterBase &rewriter, CustomCallOp op) {
  rewriter.replaceOpWithNewOp<func::CallOp>(
      op, op.getCalleeAttr(), op.getResultTypes(), op.getArguments());
}

// The region stays, or CSE would merge what is recomputed with the original.
static void lower(RewriterBase &rewriter, CheckpointOp op) {
  auto region =
      scf::ExecuteRegionOp::create(rewriter, op.getLoc(), op.getResultTypes());
  region.setNoInline(true);
  region.getRegion().takeBody(op.getRegion());
  Operation *yield = region.getRegion().front().getTerminator();
  rewriter.setInsertionPoint(yield);
  rewriter.replaceOpWithNewOp<scf::YieldOp>(yield, yield->getOperands());
  rewriter.replaceOp(op, region);
}

static void lower(RewriterBase &rewriter, TapeOp op) {
  rewriter.replaceOpWithNewOp<tensor::EmptyOp>(op, op.getType(), op.getSizes());
}

/// The tape of `op`, with room for its value. Each size that is too small at
/// least doubles, so copying costs a constant factor.
static Value growTape(OpBuilder &builder, RecordOp op) {
  Location loc = op.getLoc();
  ArithBuilder arith(builder, loc);
  SmallVector<OpFoldResult> needed = getSizes(builder, loc, op.getValue());
  needed.insert(needed.begin() + op.getAxis(),
                arith.add(op.getIndex(),
                          arith::ConstantIndexOp::create(builder, loc, 1)));
  SmallVector<OpFoldResult> sizes =
      tensor::getMixedSizes(builder, loc, op.getTape());
  SmallVector<OpFoldResult> grown = sizes;
  Value isFull = createScalar(builder, loc, builder.getI1Type(), 0);
  for (auto [size, wanted] : llvm::zip(grown, needed)) {
    auto current = dyn_cast<Value>(size);
    if (!current)
      continue;
    Value least = getValueOrCreateConstantIndexOp(builder, loc, wanted);
    Value isShort = arith.slt(current, least);
    Value larger = arith::MaxSIOp::create(builder, loc, least,
                                          arith.add(current, current));
    size = arith.select(isShort, larger, current);
    isFull = arith::OrIOp::create(builder, loc, isFull, isShort);
  }
  auto copy = [&](OpBuilder &b, Location loc) {
    Value tape = createEmpty(b, loc, grown, op.getType().getElementType());
    SmallVector<OpFoldResult> zeros(sizes.size(), b.getIndexAttr(0));
    SmallVector<OpFoldResult> ones(sizes.size(), b.getIndexAttr(1));
    if (!hasNoElements(tape))
      tape = tensor::InsertSliceOp::create(b, loc, op.getTape(), tape, zeros,
                                           sizes, ones);
    scf::YieldOp::create(b, loc, castTo(b, loc, tape, op.getType()));
  };
  auto keep = [&](OpBuilder &b, Location loc) {
    scf::YieldOp::create(b, loc, op.getTape());
  };
  return scf::IfOp::create(builder, loc, isFull, copy, keep).getResult(0);
}

static void lower(RewriterBase &rewriter, RecordOp op) {
  Value tape = op.getGrow() ? growTape(rewriter, op) : op.getTape();
  rewriter.replaceOp(op, createEntryWrite(rewriter, op.getLoc(), tape,
                                          op.getIndex(), op.getValue(),
                                          op.getAxis()));
}

static LogicalResult lowerElementwise(RewriterBase &rewriter, Operation *op) {
  if (OpTrait::hasElementwiseMappableTraits(op) && op->getNumResults() &&
      isa<RankedTensorType>(op->getResult(0).getType()))
    rewriter.replaceOp(op, createElementwiseGeneric(rewriter, op));
  return success();
}

using Visitor = function_ref<LogicalResult(RewriterBase &, Operation *)>;

/// Calls `visit` at each op, in order, so that sizes are traced through ops
/// that are already lowered.
static LogicalResult visitInOrder(ModuleOp module, Visitor visit) {
  IRRewriter rewriter(module.getContext());
  return failure(module
                     .walk([&](Operation *op) -> WalkResult {
                       if (op == module)
                         return success();
                       rewriter.setInsertionPoint(op);
                       return visit(rewriter, op);
                     })
                     .wasInterrupted());
}

static LogicalResult decomposeUpstreamOp(RewriterBase &rewriter,
                                         Operation *op) {
  return TypeSwitch<Operation *, LogicalResult>(op)
      .Case<math::ClampFOp, linalg::SoftmaxOp, linalg::PackOp, linalg::UnPackOp,
            tensor::GatherOp, tensor::ScatterOp>(
          [&](auto op) { return decompose(rewriter, op); })
      .Default(success());
}

/// Upstream cannot bufferize these if they give tensors, and crashes on some
/// affine reductions.
static LogicalResult decomposeTensorLoop(RewriterBase &rewriter,
                                         Operation *op) {
  if (isa<affine::AffineParallelOp>(op) && op->getNumResults())
    return decomposeLoop(rewriter, op);
  if (!isa<scf::ParallelOp, affine::AffineForOp, affine::AffineIfOp,
           affine::AffineParallelOp>(op) ||
      llvm::none_of(op->getResultTypes(), llvm::IsaPred<TensorType>))
    return success();
  return decomposeLoop(rewriter, op);
}

/// Leaves the ops that the tuned back end has a better way with.
static LogicalResult lowerTadOp(RewriterBase &rewriter, Operation *op) {
  op->removeAttr(TadDialect::kCheckpointAttrName);
  auto product = dyn_cast<ChainMulOp>(op);
  if (isa<ScatterAddOp, YieldOp>(op) || (product && !product.getCheck()))
    return success();
  return TypeSwitch<Operation *, LogicalResult>(op)
      .Case<ChainMulOp, DetachOp, CustomCallOp, CheckpointOp, TapeOp, RecordOp,
            tad::GatherOp>([&](auto op) {
        lower(rewriter, op);
        return success();
      })
      .Default([](Operation *op) -> LogicalResult {
        if (!isa_and_nonnull<TadDialect>(op->getDialect()))
          return success();
        return op->emitOpError("cannot be lowered; run --tad-autodiff first");
      });
}

static LogicalResult lowerKernelOp(RewriterBase &rewriter, Operation *op) {
  TypeSwitch<Operation *>(op).Case<ChainMulOp, ScatterAddOp>(
      [&](auto op) { lower(rewriter, op); });
  return success();
}

void tad::finishForUpstream(ModuleOp module) {
  for (Visitor step : std::initializer_list<Visitor>{
           lowerKernelOp, unshareEmpties, switchByBranches, separateSuccessors,
           gatherDynamicReshape, copyPartlyWrittenOuts, copyMutableGlobals,
           copyRepeatingSlices, separateYields, storeIndicesAsIntegers,
           gatherReversals})
    (void)visitInOrder(module, step);
  eraseDeadOps(*module.getBody());
}

namespace {
struct LowerToLinalg : tad::impl::LowerToLinalgPassBase<LowerToLinalg> {
  using Base::Base;

  void runOnOperation() override {
    applyStrongZeros(getOperation(), strongZeros);
    for (Visitor step : std::initializer_list<Visitor>{
             decomposeRowOp, decomposeTensorLoop, widenCounter, renumberCases,
             protectChangingShapes, decomposeUpstreamOp, avoidDynamicSplits,
             expandBitcast, lowerElementwise, roundExplicitly, lowerTadOp,
             unshareEmpties})
      if (failed(visitInOrder(getOperation(), step)))
        return signalPassFailure();
    if (!forKernels)
      return finishForUpstream(getOperation());
    // Another compiler may know what to do with these.
    dropFastMath(getOperation());
    if (failed(visitInOrder(getOperation(), inlineOddResources)))
      signalPassFailure();
  }
};
} // namespace
