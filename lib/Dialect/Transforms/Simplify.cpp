#include "tensorad/Dialect/Simplify.h"
#include "Dialect/Workarounds/ReducingSlices.h"
#include "Dialect/Workarounds/Canonicalization.h"
#include "Dialect/Workarounds/ZeroSizeTensors.h"
#include "tensorad/Dialect/Builders.h"
#include "tensorad/Dialect/ChosenRewrites.h"
#include "tensorad/Dialect/Decompose.h"
#include "tensorad/Dialect/Dependence.h"
#include "tensorad/Dialect/Ops.h"
#include "tensorad/Dialect/Shapes.h"

#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/Affine/Utils.h"
#include "mlir/Dialect/Arith/Utils/Utils.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/IR/Dominance.h"
#include "mlir/Transforms/CSE.h"
#include "mlir/Transforms/GreedyPatternRewriteDriver.h"

using namespace mlir;
using namespace mlir::tad;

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
static LogicalResult recogniseFill(Op op, PatternRewriter &rewriter) {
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

/// Writing the one element of a tensor of rank 0 leaves nothing of the old one.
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

/// Upstream folds these, when their operands are equal, to a constant of their
/// type, which is invalid for a dynamic tensor. As scalars they are safe.
static void shieldComparison(RewriterBase &rewriter, Operation *op) {
  if (hasDynamicShape(op->getResult(0).getType()))
    rewriter.replaceOp(op, createElementwiseGeneric(rewriter, op));
}

/// Whoever computes with a size or an offset composes the maps that it comes
/// from, which is unsound if they divide. Arithmetic is opaque to them.
static void shieldDivision(RewriterBase &rewriter, affine::AffineApplyOp op) {
  auto isSize = [](OpOperand &use) {
    Operation *user = use.getOwner();
    return !isa_and_present<affine::AffineDialect>(user->getDialect()) &&
           !isa<tensor::ExtractOp, tensor::InsertOp>(user) &&
           llvm::any_of(user->getResultTypes(), llvm::IsaPred<ShapedType>);
  };
  if (llvm::none_of(op->getUses(), isSize) || composesNoDivision(op))
    return;
  if (auto expanded = affine::expandAffineMap(rewriter, op.getLoc(),
                                              op.getMap(), op.getOperands()))
    rewriter.replaceUsesWithIf(op, expanded->front(), isSize);
}

/// A pad claims to be pure whatever its body does, so CSE would merge two.
static void shieldPad(RewriterBase &rewriter, tensor::PadOp op) {
  if (!llvm::all_of(op.getRegion().getOps(), [](Operation &inner) {
        return isMemoryEffectFree(&inner);
      }))
    (void)decompose(rewriter, op);
}

void tad::shieldFromUpstream(Operation *root) {
  IRRewriter rewriter(root->getContext());
  root->walk([&](Operation *op) {
    if (op == root)
      return;
    rewriter.setInsertionPoint(op);
    if (isa<arith::CmpIOp, arith::XOrIOp>(op))
      shieldComparison(rewriter, op);
    else if (auto apply = dyn_cast<affine::AffineApplyOp>(op))
      shieldDivision(rewriter, apply);
    else if (auto pad = dyn_cast<tensor::PadOp>(op))
      shieldPad(rewriter, pad);
  });
}

/// The values that an effect, a result of `root` or control flow depends on.
static DenseSet<Value> findLiveValues(Operation *root) {
  DenseMap<Value, SmallVector<Value, 2>> sources;
  SmallVector<Value> pending;
  DenseSet<OpOperand *> forwarded;
  root->walk<WalkOrder::PreOrder>([&](Operation *op) {
    auto branch = dyn_cast<RegionBranchOpInterface>(op);
    if (branch && op != root) {
      RegionBranchSuccessorMapping mapping;
      branch.getSuccessorOperandInputMapping(mapping);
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

/// Makes each loop pass its dead carried values on unchanged. What computed
/// them is then unused, and canonicalization drops the rest.
static bool cutDeadCycles(Operation *root) {
  DenseSet<Value> live = findLiveValues(root);
  bool changed = false;
  root->walk([&](LoopLikeOpInterface loop) {
    auto yields = loop.getYieldedValuesMutable();
    if (!yields || !isa<scf::ForOp, scf::WhileOp>(*loop))
      return;
    for (auto [yield, init] : llvm::zip(*yields, loop.getInits())) {
      // A live argument or result would have made what is yielded live.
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
  addEmptyTensorFolds(patterns);
  addReducingSliceFolds(patterns);
  patterns.add(foldScalarInsert);
  patterns.add(inlineUniformInputs);
  patterns.add(recogniseFill<linalg::GenericOp>);
  patterns.add(recogniseFill<linalg::BroadcastOp>);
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
  shieldFromUpstream(root);
  // Each step can expose work for the others, but seldom more than twice.
  constexpr int kMaxRounds = 4;
  bool changed = true;
  for (int round = 0; changed && round < kMaxRounds; ++round) {
    for (Region &region : root->getRegions())
      (void)applyPatternsGreedily(region, patterns, config);
    changed = mergeDuplicates(root);
    changed |= cutDeadCycles(root);
  }
}

void tad::eraseDeadOps(Block &block) {
  for (Operation &op : llvm::make_early_inc_range(llvm::reverse(block))) {
    if (isOpTriviallyDead(&op)) {
      op.erase();
      continue;
    }
    for (Region &region : op.getRegions())
      for (Block &nested : region)
        eraseDeadOps(nested);
  }
}
