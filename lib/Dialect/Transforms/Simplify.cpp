// The canonicalizer that this project runs: the rewrites of upstream that
// ChosenRewrites.cpp allows, a few of its own, CSE, and the removal of dead
// loop-carried values.

#include "tensorad/Dialect/Simplify.h"
#include "Dialect/IR/Compatibility.h"
#include "Dialect/Workarounds/Canonicalization.h"
#include "LiveValues.h"
#include "tensorad/Dialect/Builders.h"
#include "tensorad/Dialect/ChosenRewrites.h"
#include "tensorad/Dialect/Dependence.h"
#include "tensorad/Dialect/Ops.h"
#include "tensorad/Dialect/Shapes.h"

#include "mlir/Dialect/Arith/Utils/Utils.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/IR/Dominance.h"
#include "mlir/Transforms/CSE.h"
#include "mlir/Transforms/GreedyPatternRewriteDriver.h"

using namespace mlir;
using namespace mlir::tad;

/// Replaces a `tensor.dim` by the size at its origin, so that it does not keep
/// its tensor alive.
static LogicalResult traceDim(tensor::DimOp op, PatternRewriter &rewriter) {
  auto type = dyn_cast<RankedTensorType>(op.getSource().getType());
  std::optional<int64_t> dim = op.getConstantIndex();
  if (!type || !dim || *dim < 0 || *dim >= type.getRank() ||
      !isSizeTraceable(op.getSource(), *dim))
    return failure();
  OpFoldResult size = getSize(rewriter, op.getLoc(), op.getSource(), *dim);
  rewriter.replaceOp(
      op, getValueOrCreateConstantIndexOp(rewriter, op.getLoc(), size));
  return success();
}

/// Uses a constant in place of an input that holds it everywhere.
static LogicalResult inlineUniformInputs(linalg::GenericOp op,
                                         PatternRewriter &rewriter) {
  bool changed = false;
  for (OpOperand *input : op.getDpsInputOperands()) {
    TypedAttr constant = matchUniformConstant(input->get());
    if (!constant || !op.payloadUsesValueFromOperand(input))
      continue;
    rewriter.replaceAllUsesWith(
        op.getMatchingBlockArgument(input),
        arith::ConstantOp::create(rewriter, op.getLoc(), constant));
    changed = true;
  }
  return success(changed);
}

/// Replaces an op that writes one value everywhere by a fill.
template <typename Op>
static LogicalResult replaceWithFill(Op op, PatternRewriter &rewriter) {
  if (op->getNumResults() != 1 || !llvm::hasSingleElement(*op.getBlock()) ||
      !isWrittenOnce(op, *op.getDpsInitOperand(0)))
    return failure();
  Value value = op.getBlock()->back().getOperand(0);
  if (value.getParentBlock() == op.getBlock()) {
    TypedAttr constant = matchUniformConstant(
        op.getMatchingOpOperand(cast<BlockArgument>(value))->get());
    if (!constant)
      return failure();
    value = arith::ConstantOp::create(rewriter, op.getLoc(), constant);
  }
  rewriter.replaceOpWithNewOp<linalg::FillOp>(op, value, op.getDpsInits());
  return success();
}

/// An insertion into a tensor of rank 0 does not depend on its destination:
///
///   tensor.insert %x into %old[]  ->  tensor.from_elements %x
static LogicalResult foldScalarInsert(tensor::InsertOp op,
                                      PatternRewriter &rewriter) {
  if (op.getType().getRank() != 0)
    return failure();
  auto read = op.getScalar().getDefiningOp<tensor::ExtractOp>();
  if (read && read.getTensor().getType() == op.getType())
    rewriter.replaceOp(op, read.getTensor());
  else
    rewriter.replaceOpWithNewOp<tensor::FromElementsOp>(op, op.getType(),
                                                        op.getScalar());
  return success();
}

static LogicalResult eraseUnusedCheckpointResults(CheckpointOp op,
                                                  PatternRewriter &rewriter) {
  BitVector unused(op.getNumResults());
  for (OpResult result : op.getResults())
    unused[result.getResultNumber()] = result.use_empty();
  if (unused.none())
    return failure();
  Operation *yield = op.getBody()->getTerminator();
  rewriter.modifyOpInPlace(yield, [&] { yield->eraseOperands(unused); });
  rewriter.eraseOpResults(op, unused);
  return success();
}

void tad::shieldFromUpstream(Operation *root) {
  workarounds::prepareForFoldingAndCSE(root);
}

DenseSet<Value> tad::findLiveValues(Operation *root) {
  DenseMap<Value, SmallVector<Value, 2>> sources;
  SmallVector<Value> pending;
  DenseSet<OpOperand *> forwarded;
  root->walk<WalkOrder::PreOrder>([&](Operation *op) {
    auto branch = dyn_cast<RegionBranchOpInterface>(op);
    if (branch && op != root) {
      RegionBranchSuccessorMapping mapping =
          compat::getForwardedOperands(branch);
      for (auto &[operand, inputs] : mapping) {
        forwarded.insert(operand);
        for (Value input : inputs)
          sources[input].push_back(operand->get());
      }
    }
    // What an op such as `linalg.generic` yields matters only to its results.
    Operation *user = op;
    if (op->hasTrait<OpTrait::IsTerminator>() && op != root &&
        isa<linalg::LinalgOp, tensor::PadOp>(op->getParentOp()))
      user = op->getParentOp();
    bool isNeeded = branch || !wouldOpBeTriviallyDead(user);
    for (OpOperand &operand : op->getOpOperands()) {
      if (forwarded.contains(&operand))
        continue;
      if (isNeeded)
        pending.push_back(operand.get());
      for (Value result : user->getResults())
        sources[result].push_back(operand.get());
    }
  });
  DenseSet<Value> live;
  while (!pending.empty())
    if (Value value = pending.pop_back_val(); live.insert(value).second)
      llvm::append_range(pending, sources.lookup(value));
  return live;
}

/// A loop-carried value that only feeds itself looks used to dead code
/// elimination. This makes the loop yield the initial value in its place:
///
///   scf.for iter_args(%a = %x) { %b = math.cos %a; scf.yield %b }
/// ->
///   scf.for iter_args(%a = %x) { %b = math.cos %a; scf.yield %x }
///
/// `%b` is then unused, and canonicalization drops it and `%a`.
static bool breakDeadCycles(Operation *root) {
  DenseSet<Value> live = findLiveValues(root);
  bool changed = false;
  root->walk([&](LoopLikeOpInterface loop) {
    auto yields = loop.getYieldedValuesMutable();
    if (!yields || !isa<scf::ForOp, scf::WhileOp>(*loop))
      return;
    for (auto [yield, init] : llvm::zip(*yields, loop.getInits())) {
      // If the yielded value is dead, so are the loop's argument and result.
      if (live.contains(yield.get()))
        continue;
      changed |= yield.get() != init;
      yield.set(init);
    }
  });
  return changed;
}

static FrozenRewritePatternSet collectPatterns(MLIRContext *context,
                                               bool explain) {
  RewritePatternSet patterns(context);
  addChosenRewrites(patterns, explain);
  patterns.add(traceDim, /*benefit=*/2);
  patterns.add(eraseUnusedCheckpointResults);
  workarounds::populateZeroSizeTensorPatterns(patterns);
  workarounds::populateRankReducingSlicePatterns(patterns);
  patterns.add(foldScalarInsert);
  patterns.add(inlineUniformInputs);
  patterns.add(replaceWithFill<linalg::GenericOp>);
  patterns.add(replaceWithFill<linalg::BroadcastOp>);
  return patterns;
}

bool tad::mergeDuplicates(Operation *root) {
  IRRewriter rewriter(root->getContext());
  DominanceInfo dominance(root);
  bool changed = false;
  eliminateCommonSubExpressions(rewriter, dominance, root, &changed);
  return changed;
}

void tad::simplify(Operation *root) { simplify(root, /*explain=*/false); }

void tad::simplify(Operation *root, bool explain) {
  FrozenRewritePatternSet patterns =
      collectPatterns(root->getContext(), explain);
  GreedyRewriteConfig config;
  config.setUseTopDownTraversal()
      .enableFolding(false)
      .setRegionSimplificationLevel(GreedySimplifyRegionLevel::Normal);
  workarounds::prepareForFoldingAndCSE(root);
  // Each step can expose work for the others, but seldom more than twice.
  constexpr int kMaxRounds = 4;
  bool changed = true;
  for (int round = 0; changed && round < kMaxRounds; ++round) {
    for (Region &region : root->getRegions())
      (void)applyPatternsGreedily(region, patterns, config);
    changed = mergeDuplicates(root);
    changed |= breakDeadCycles(root);
  }
}

void tad::eraseDeadOps(Block &block) {
  if (block.empty())
    return;
  IRRewriter rewriter(block.front().getContext());
  eraseDeadOps(rewriter, block);
}

void tad::eraseDeadOps(RewriterBase &rewriter, Block &block) {
  for (Operation &op : llvm::make_early_inc_range(llvm::reverse(block))) {
    if (isOpTriviallyDead(&op)) {
      rewriter.eraseOp(&op);
      continue;
    }
    for (Region &region : op.getRegions())
      for (Block &nested : region)
        eraseDeadOps(rewriter, nested);
  }
}
