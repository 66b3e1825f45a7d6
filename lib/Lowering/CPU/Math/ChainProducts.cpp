#include "ChainProducts.h"

#include "Lowering/CPU/Kernels/Emitter.h"
#include "tensorad/Dialect/Ops.h"
#include "tensorad/Lowering/ToLinalg.h"

#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "mlir/IR/IRMapping.h"

#include <cassert>

namespace mlir::tad::cpu {

/// Products of one block, and the arithmetic on their results, in program
/// order.
using Expression = SetVector<Operation *>;

/// Whether `op` is a `tad.chain_mul` that a plain product may stand in for. One
/// with `check` is not: it has to report where zero met a non-finite factor.
static bool isSpeculatableProduct(Operation *op) {
  auto product = dyn_cast<ChainMulOp>(op);
  return product && !product.getCheck();
}

/// Whether a NaN operand either makes the result NaN or does not affect it. In
/// an expression of such ops, a result that is not NaN with plain products is
/// the same with exact ones.
static bool propagatesNaN(Operation *op) {
  return isSpeculatableProduct(op) ||
         isa<arith::AddFOp, arith::SubFOp, arith::MulFOp, arith::DivFOp,
             arith::NegFOp, arith::SelectOp>(op);
}

static Value isAnyNaN(Emitter &b, ArrayRef<Value> vectors) {
  assert(!vectors.empty() && "nothing to test");
  // One unordered comparison tests two vectors.
  Value found;
  for (; !vectors.empty();
       vectors = vectors.drop_front(vectors.size() > 1 ? 2 : 1)) {
    ArrayRef<Value> pair = vectors.take_front(2);
    Value lanes = arith::CmpFOp::create(b, arith::CmpFPredicate::UNO,
                                        pair.front(), pair.back());
    found = found ? arith::OrIOp::create(b, found, lanes) : lanes;
  }
  if (isa<VectorType>(found.getType()))
    found = vector::ReductionOp::create(b, vector::CombiningKind::OR, found);
  return LLVM::ExpectOp::create(b, found, b.constant(b.getBoolAttr(false)));
}

/// Replaces `expression` by a fast and an exact copy before `next`, which must
/// come after all of its ops and no later than its first user.
static void speculate(const Expression &expression, Operation *next) {
  auto isOutside = [&](Operation *user) { return !expression.contains(user); };
  Values results;
  for (Operation *op : expression)
    if (llvm::any_of(op->getUsers(), isOutside))
      results.push_back(op->getResult(0));
  // The products have to save more instructions than the test for NaN takes.
  auto products =
      static_cast<size_t>(llvm::count_if(expression, isSpeculatableProduct));
  if (results.empty() || !llvm::all_equal(ValueRange(results).getTypes()))
    return;
  // A test of a scalar is one instruction, and the exact product has no masks.
  if (isa<VectorType>(results.front().getType()) &&
      products < 3 + (results.size() / 2))
    return;

  Emitter b(next->getLoc(), next);
  auto emitCopy = [&](bool isExact) {
    IRMapping copies;
    for (Operation *op : expression) {
      if (isExact || !isSpeculatableProduct(op)) {
        b.clone(*op, copies);
        continue;
      }
      Value plain = arith::MulFOp::create(
          b, op->getLoc(), copies.lookupOrDefault(op->getOperand(0)),
          copies.lookupOrDefault(op->getOperand(1)));
      copies.map(op->getResult(0), plain);
    }
    return llvm::map_to_vector(
        results, [&](Value result) { return copies.lookup(result); });
  };
  Values fast = emitCopy(/*isExact=*/false);
  Values checked = b.branch(
      isAnyNaN(b, fast), [&] { return emitCopy(/*isExact=*/true); },
      [&] { return fast; });
  for (auto [result, replacement] : llvm::zip_equal(results, checked))
    result.replaceAllUsesWith(replacement);
  for (Operation *op : llvm::reverse(expression))
    op->erase();
}

/// Grows an expression until some other op uses one of its values.
static void speculate(Block &body, bool onVectors) {
  auto isProduct = [&](Operation *op) {
    return isSpeculatableProduct(op) &&
           isa<VectorType>(op->getResultTypes()[0]) == onVectors;
  };
  Expression expression;
  for (Operation &op : llvm::make_early_inc_range(body)) {
    bool usesExpression = false;
    op.walk([&](Operation *inner) {
      for (Value operand : inner->getOperands())
        usesExpression |= expression.contains(operand.getDefiningOp());
    });
    if (isProduct(&op) || (usesExpression && propagatesNaN(&op)))
      expression.insert(&op);
    else if (usesExpression)
      speculate(std::exchange(expression, {}), &op);
  }
}

/// Whether `block` is a short, innermost loop on scalars. Elsewhere the
/// branches would cost more compile time than they save.
static bool isScalarLoop(Block &block) {
  constexpr size_t maxOps = 256;
  return isa<scf::ForOp>(block.getParentOp()) &&
         llvm::hasNItemsOrLess(block, maxOps) &&
         llvm::none_of(block, [](Operation &op) {
           return isa<LoopLikeOpInterface, CallOpInterface>(op) ||
                  llvm::any_of(op.getResultTypes(), llvm::IsaPred<VectorType>);
         });
}

void lowerChainProducts(ModuleOp module) {
  // The walk is post-order, so it does not visit the exact copies.
  module.walk([](Block *block) {
    if (isa<scf::ForOp, scf::IfOp>(block->getParentOp()))
      speculate(*block, /*onVectors=*/!isScalarLoop(*block));
  });
  IRRewriter rewriter(module.getContext());
  module.walk([&](ChainMulOp op) {
    rewriter.setInsertionPoint(op);
    lowerChainMul(rewriter, op);
  });
}

} // namespace mlir::tad::cpu
