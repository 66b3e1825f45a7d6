// `--tad-cpu-rematerialize`: computes again, in each user, what costs less to
// compute than to read from memory.
//
//   %t = linalg.generic ins(%x at (j, i)) outs(at (i, j)) { arith.negf }
//   %y = linalg.generic ins(%t at (i, j)) outs(at (i, j)) { math.exp }
//
// becomes
//
//   %y = linalg.generic ins(%x at (j, i)) outs(at (i, j)) {
//     arith.negf, math.exp }
//
// The producer writes its result through a permutation W, and the user reads it
// through R. So an iteration of the user needs iteration inverse(W) o R of the
// producer, which reads an input of map M at M o inverse(W) o R. The producer
// stays for any other users, and is otherwise dead.

#include "FusionPass.h"
#include "GenericBuilder.h"
#include "Generics.h"
#include "Lowering/CPU/Bodies.h"
#include "tensorad/Dialect/Calls.h"
#include "tensorad/Dialect/Decompose.h"

#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"

namespace mlir::tad {
#define GEN_PASS_DEF_CPUREMATERIALIZEPASS
#include "tensorad/Lowering/CPU/Passes.h.inc"
} // namespace mlir::tad

namespace mlir::tad::cpu {

/// The most instructions that are worth repeating to save a load.
static constexpr int64_t maxRecomputedCost = 4;

namespace {
/// Whether a user computes a producer's elements again, and why.
enum class Verdict : uint8_t {
  /// Yes: it only moves elements, and perhaps changes their sign.
  OnlyMoves,
  /// Yes: it makes a large tensor from small ones in a few instructions, as a
  /// mask or a one-hot encoding does.
  CheapExpansion,
  NotElementwise,
  UserIsContraction,
  TooCostly,
  GathersOrBranches,
  HasLargeInput,
};
} // namespace

static bool isRecomputed(Verdict verdict) {
  return verdict == Verdict::OnlyMoves || verdict == Verdict::CheapExpansion;
}

static Verdict judge(linalg::GenericOp producer, bool userIsContraction) {
  if (!isPointwise(producer) || !isPrepared(producer))
    return Verdict::NotElementwise;
  Block &body = *producer.getBody();
  if (producer.getNumDpsInputs() == 1 &&
      llvm::all_of(body.without_terminator(), llvm::IsaPred<arith::NegFOp>))
    return Verdict::OnlyMoves;
  // A contraction keeps its microkernel only if nothing but negations are added
  // to its body.
  if (userIsContraction)
    return Verdict::UserIsContraction;
  if (getCost(body) > maxRecomputedCost)
    return Verdict::TooCostly;
  if (llvm::any_of(body, llvm::IsaPred<tensor::ExtractOp, scf::IfOp>))
    return Verdict::GathersOrBranches;
  bool broadcastsEveryInput =
      llvm::all_of(producer.getDpsInputOperands(), [&](OpOperand *input) {
        return getUnusedDimsBitVector(producer.getMatchingIndexingMap(input))
            .any();
      });
  return broadcastsEveryInput ? Verdict::CheapExpansion
                              : Verdict::HasLargeInput;
}

static void explainVerdict(Explainer explain, Verdict verdict,
                           linalg::GenericOp producer, linalg::GenericOp user) {
  Location loc = producer.getLoc();
  Explainer::Note note{user.getLoc(), "the user is here"};
  Bytes size{estimateBytes(producer.getResult(0))};
  switch (verdict) {
  case Verdict::OnlyMoves:
    return explain(loc, note,
                   "recomputed in a user: it only moves or negates elements, "
                   "and would take {0}",
                   size);
  case Verdict::CheapExpansion:
    return explain(loc, note,
                   "recomputed in a user: it makes {0} from smaller inputs, at "
                   "a cost of {1} (limit {2})",
                   size, getCost(*producer.getBody()), maxRecomputedCost);
  case Verdict::NotElementwise:
    return; // There was no choice to make.
  case Verdict::UserIsContraction:
    return explain(loc, note,
                   "not recomputed: the user is a contraction, and would lose "
                   "its microkernel");
  case Verdict::TooCostly:
    return explain(loc, note,
                   "not recomputed: an element has a cost of {0} (limit {1})",
                   getCost(*producer.getBody()), maxRecomputedCost);
  case Verdict::GathersOrBranches:
    return explain(loc, note, "not recomputed: it gathers or branches");
  case Verdict::HasLargeInput:
    return explain(
        loc, note,
        "not recomputed: an input has as many elements as the result");
  }
}

/// Inlines the cheap producers of `op`, and the splats that it reads. Returns
/// what `op` has become, or null if that needs no generic.
static linalg::GenericOp inlineProducers(RewriterBase &rewriter,
                                         linalg::GenericOp op,
                                         Explainer explain) {
  bool userIsContraction = isContraction(op);
  bool inlinesAny = false;
  for (Value input : op.getInputs()) {
    auto producer = input.getDefiningOp<linalg::GenericOp>();
    if (!producer) {
      inlinesAny |=
          isa_and_present<tensor::SplatOp>(getViewed(input).getDefiningOp());
      continue;
    }
    Verdict verdict = judge(producer, userIsContraction);
    inlinesAny |= isRecomputed(verdict);
    if (explain)
      explainVerdict(explain, verdict, producer, op);
  }
  if (!inlinesAny)
    return op;
  return rebuild(rewriter, op, [&](linalg::GenericOp producer) {
    return isRecomputed(judge(producer, userIsContraction));
  });
}

/// An elementwise op that has inlined a broadcast may compute the same value
/// all along a loop. This splits it into a smaller op and a broadcast, which
/// its users will inline in turn:
///
///   %y = linalg.generic ins(%x at (i)) outs(at (i, j)) { math.exp }
///
/// becomes
///
///   %e = linalg.generic ins(%x at (i)) outs(at (i)) { math.exp }
///   %y = linalg.generic ins(%e at (i)) outs(at (i, j)) {}
static void factorOutBroadcast(RewriterBase &rewriter, linalg::GenericOp op,
                               Explainer explain) {
  if (!isPointwise(op) || isCopy(*op.getBody()))
    return;
  SmallVector<AffineMap> maps = op.getIndexingMapsArray();
  AffineMap resultMap = maps.pop_back_val();
  // What the body reads of the initial value varies along every loop.
  if (!op.getRegionOutputArgs()[0].use_empty())
    return;
  llvm::SmallBitVector broadcast(op.getNumLoops(), true);
  for (AffineMap map : maps)
    broadcast &= getUnusedDimsBitVector(map);
  op.walk([&](linalg::IndexOp index) { broadcast.reset(index.getDim()); });
  if (broadcast.none())
    return;
  // If a loop is empty the body does not run, but the smaller op's would.
  SmallVector<int64_t> staticSizes = getStaticLoopSizes(op);
  bool mayBeEmpty =
      llvm::any_of(staticSizes, [](int64_t size) { return size <= 0; });
  bool gathers = op.walk([](tensor::ExtractOp) {
                     return WalkResult::interrupt();
                   }).wasInterrupted();
  if (mayBeEmpty && (gathers || !isHarmless(op)))
    return;

  // The smaller op has the other loops, in the order of the result.
  rewriter.setInsertionPoint(op);
  SmallVector<OpFoldResult> sizes = getLoopSizes(rewriter, op);
  SmallVector<AffineExpr> loops(sizes.size(),
                                rewriter.getAffineConstantExpr(0));
  SmallVector<AffineExpr> kept;
  SmallVector<OpFoldResult> keptSizes;
  SmallVector<int64_t> keptShape;
  for (unsigned dim = 0; dim < resultMap.getNumResults(); ++dim) {
    unsigned loop = resultMap.getDimPosition(dim);
    if (broadcast[loop])
      continue;
    loops[loop] = rewriter.getAffineDimExpr(kept.size());
    kept.push_back(resultMap.getResult(dim));
    keptSizes.push_back(sizes[loop]);
    keptShape.push_back(staticSizes[loop]);
  }
  explain(
      op.getLoc(),
      "computed before it is broadcast: {0:f0} of its {1:f0} elements differ",
      estimateElements(keptShape), estimateElements(staticSizes));
  MLIRContext *context = op.getContext();
  auto type = cast<RankedTensorType>(op->getResult(0).getType());
  GenericBuilder small(rewriter, op.getLoc(), keptSizes);
  small.write(
      small.compute(op, AffineMap::get(kept.size(), 0, loops, context))[0],
      rewriter.getMultiDimIdentityMap(kept.size()), type.clone(keptShape));
  Value distinct = small.finish()[0];
  GenericBuilder large(rewriter, op.getLoc(), sizes);
  large.write(
      large.read(distinct, AffineMap::get(sizes.size(), 0, kept, context)),
      resultMap, type);
  rewriter.replaceOp(op, large.finish());
}

namespace {
struct Rematerialize : impl::CpuRematerializePassBase<Rematerialize> {
  using Base::Base;

  void rewrite(ModuleOp module) override {
    IRRewriter rewriter(&getContext());
    // Producers come first, so each has inlined its own by the time it is read.
    module.walk([&](linalg::GenericOp op) {
      if (!isPrepared(op))
        return;
      if (linalg::GenericOp built =
              inlineProducers(rewriter, op, Explainer(explain)))
        factorOutBroadcast(rewriter, built, Explainer(explain));
    });
  }
};
} // namespace

} // namespace mlir::tad::cpu
