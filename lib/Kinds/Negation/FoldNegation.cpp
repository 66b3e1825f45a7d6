// Carries out the plans that move negations.

#include "SignFlow.h"
#include "SignPlan.h"
#include "tensorad/Dialect/Builders.h"
#include "tensorad/Dialect/Ops.h"
#include "tensorad/Dialect/Simplify.h"
#include "tensorad/Kinds/Passes.h"

#include "mlir/Dialect/Linalg/Transforms/Transforms.h"
#include "mlir/IR/Matchers.h"
#include "mlir/Interfaces/FunctionInterfaces.h"

namespace mlir::tad {
#define GEN_PASS_DEF_FOLDNEGATIONPASS
#include "tensorad/Kinds/Passes.h.inc"
} // namespace mlir::tad

using namespace mlir;
using namespace mlir::tad;

static TypedAttr negate(Attribute constant) {
  if (auto real = dyn_cast<FloatAttr>(constant))
    return FloatAttr::get(real.getType(), -real.getValue());
  if (auto integer = dyn_cast<IntegerAttr>(constant))
    return IntegerAttr::get(integer.getType(), -integer.getValue());
  auto elements = cast<DenseElementsAttr>(constant);
  Type type = elements.getElementType();
  if (isa<FloatType>(type))
    return elements.mapValues(
        type, [](const APFloat &value) { return (-value).bitcastToAPInt(); });
  return elements.mapValues(type, [](const APInt &value) { return -value; });
}

static Value createFreeOpposite(OpBuilder &builder, Value value) {
  if (Attribute constant; matchPattern(value, m_Constant(&constant)))
    return arith::ConstantOp::create(builder, value.getLoc(), negate(constant));
  Value scalar = matchUniformScalar(value);
  if (!scalar)
    return value;
  IRMapping opposite;
  opposite.map(scalar, createFreeOpposite(builder, scalar));
  return builder.clone(*value.getDefiningOp(), opposite)->getResult(0);
}

static Value createNegation(OpBuilder &builder, Value value, bool asLinalg) {
  Location loc = value.getLoc();
  Operation *negation =
      isFloatOrTensor(value.getType())
          ? arith::NegFOp::create(builder, loc, value)
          : arith::SubIOp::create(
                builder, loc, createConstantLike(builder, loc, value, 0), value)
                .getOperation();
  if (!asLinalg || !isa<RankedTensorType>(value.getType()))
    return negation->getResult(0);
  Value result = createElementwiseGeneric(builder, negation).getResult(0);
  negation->erase();
  return result;
}

/// What did not overflow may do so with the other sign.
static void dropOverflowFlags(Operation *op) {
  if (auto flagged = dyn_cast<arith::ArithIntegerOverflowFlagsInterface>(op))
    op->setAttr(flagged.getIntegerOverflowAttrName(),
                arith::IntegerOverflowFlagsAttr::get(
                    op->getContext(), arith::IntegerOverflowFlags::none));
}

/// Mends a `linalg` op whose body has changed: it may now be a plain copy, and
/// is no longer what its name says.
static void mend(RewriterBase &rewriter, linalg::LinalgOp op) {
  auto yielded = dyn_cast<BlockArgument>(op.getBlock()->back().getOperand(0));
  if (op->getNumResults() == 1 && yielded &&
      yielded.getOwner() == op.getBlock()) {
    OpOperand &input = op->getOpOperand(yielded.getArgNumber());
    AffineMap map = op.getMatchingIndexingMap(&input);
    if (map.isPermutation() && map == op.getIndexingMapsArray().back() &&
        input.get().getType() == op->getResult(0).getType())
      return rewriter.replaceOp(op, input.get());
  }
  rewriter.setInsertionPoint(op);
  if (!isa<linalg::GenericOp, linalg::MapOp, linalg::ReduceOp>(*op))
    (void)linalg::generalizeNamedOp(rewriter, op);
}

static void apply(ArrayRef<SignChange> changes, RewriterBase &rewriter) {
  llvm::SetVector<Operation *> bodies;
  auto touch = [&](Operation *op) {
    if (isa<linalg::LinalgOp>(op->getParentOp()))
      bodies.insert(op->getParentOp());
  };
  // A program that has only `linalg` ops on tensors keeps to them.
  bool asLinalg = llvm::none_of(changes, [](const SignChange &change) {
    return getNegatedOperand(change.value) &&
           isa<RankedTensorType>(change.value.getType());
  });
  // Asked first, since a rewrite can make an integer negation unrecognisable.
  SmallVector<OpOperand *> cancelled =
      llvm::map_to_vector(changes, [](const SignChange &change) {
        return change.rule ? getNegatedOperand(change.value) : nullptr;
      });

  SmallVector<Value> opposites =
      llvm::map_to_vector(changes, [&](const SignChange &change) -> Value {
        if (change.oppositeUses.empty())
          return nullptr;
        rewriter.setInsertionPointAfterValue(change.value);
        return hasFreeOpposite(change.value)
                   ? createFreeOpposite(rewriter, change.value)
                   : createNegation(rewriter, change.value, asLinalg);
      });
  for (auto [change, opposite] : llvm::zip(changes, opposites)) {
    for (OpOperand *use : change.oppositeUses) {
      use->set(opposite);
      touch(use->getOwner());
    }
    if (!change.rule)
      continue;
    for (OpOperand *operand : change.rule->operands)
      dropOverflowFlags(operand->getOwner());
    if (Operation *op = change.value.getDefiningOp())
      dropOverflowFlags(op);
  }

  for (auto [change, negated] : llvm::zip(changes, cancelled)) {
    if (negated) {
      touch(negated->getOwner());
      rewriter.replaceOp(negated->getOwner(), negated->get());
    } else if (change.rule && change.rule->rewrite) {
      // The rule of a reduction replaces the op that combines, in its body.
      Operation *op = change.value.getDefiningOp();
      if (isa<linalg::LinalgOp>(op))
        bodies.insert(op);
      touch(op);
      change.rule->rewrite(rewriter);
    }
  }
  for (Operation *op : bodies)
    mend(rewriter, cast<linalg::LinalgOp>(op));
}

/// JAX wraps the scalars of a reduction in tensors of rank 0, which hides it.
static void unwrapScalars(Region &body) {
  body.walk([](tensor::ExtractOp op) {
    auto wrapped = op.getTensor().getDefiningOp<tensor::FromElementsOp>();
    if (wrapped && op.getIndices().empty())
      op.replaceAllUsesWith(wrapped.getElements().front());
  });
}

static bool hasNegation(Region &body) {
  return body
      .walk([](SignOpInterface op) {
        return op.getNegatedOperand() ? WalkResult::interrupt()
                                      : WalkResult::advance();
      })
      .wasInterrupted();
}

namespace {
struct FoldNegation : tad::impl::FoldNegationPassBase<FoldNegation> {
  using Base::Base;

  void foldIn(Region &body) {
    IRRewriter rewriter(&getContext());
    auto eraseDead = [&] {
      for (Block &block : body)
        eraseDeadOps(rewriter, block);
    };
    if (!hasNegation(body))
      return;
    unwrapScalars(body);
    eraseDead();
    for (Outlook outlook :
         {Outlook::Hopeful, Outlook::HopefulOfLoops, Outlook::Cautious}) {
      apply(planSigns(body, outlook, signedZeros), rewriter);
      eraseDead();
      if (!hasNegation(body))
        return;
    }
  }

  void runOnOperation() override {
    getOperation()->walk<WalkOrder::PreOrder>([&](FunctionOpInterface op) {
      foldIn(op.getFunctionBody());
      return WalkResult::skip();
    });
  }
};
} // namespace
