// `tad.chain_mul` takes three instructions, and differs from `arith.mulf` only
// where that gives NaN. So a run of arithmetic uses plain products first, and
// is done again with care if a NaN comes out of it.

#include "ChainProducts.h"

#include "Lowering/CPU/Kernels/Emitter.h"
#include "tensorad/Dialect/Ops.h"
#include "tensorad/Lowering/ToLinalg.h"

#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"

namespace mlir::tad::cpu {

using Run = SetVector<Operation *>;

static bool isPlainProduct(Operation *op) {
  auto product = dyn_cast<ChainMulOp>(op);
  return product && !product.getCheck() && isa<VectorType>(product.getType());
}

/// Whether an operand that is NaN either makes the result so, or has no effect.
static bool passesNaN(Operation *op) {
  return isPlainProduct(op) ||
         isa<arith::AddFOp, arith::SubFOp, arith::MulFOp, arith::DivFOp,
             arith::NegFOp, arith::SelectOp>(op);
}

static Value isAnyNaN(Emitter &b, ArrayRef<Value> vectors) {
  Value found;
  for (; !vectors.empty();
       vectors = vectors.drop_front(vectors.size() > 1 ? 2 : 1)) {
    ArrayRef<Value> pair = vectors.take_front(2);
    Value lanes = arith::CmpFOp::create(b, arith::CmpFPredicate::UNO,
                                        pair.front(), pair.back());
    found = found ? arith::OrIOp::create(b, found, lanes) : lanes;
  }
  found = vector::ReductionOp::create(b, vector::CombiningKind::OR, found);
  return LLVM::ExpectOp::create(b, found, b.constant(b.getBoolAttr(false)));
}

/// `next` comes after all of `run`, and no later than anything that uses it.
static void speculate(const Run &run, Operation *next) {
  auto isOutside = [&](Operation *user) { return !run.contains(user); };
  Values results;
  for (Operation *op : run)
    if (llvm::any_of(op->getUsers(), isOutside))
      results.push_back(op->getResult(0));
  auto products = static_cast<size_t>(llvm::count_if(run, isPlainProduct));
  if (results.empty() || products < 3 + (results.size() / 2) ||
      !llvm::all_equal(ValueRange(results).getTypes()))
    return;

  Emitter b(next->getLoc(), next);
  auto repeat = [&](bool isCareful) {
    IRMapping copies;
    for (Operation *op : run) {
      if (isCareful || !isPlainProduct(op)) {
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
  Values quick = repeat(/*isCareful=*/false);
  Values right = b.branch(
      isAnyNaN(b, quick), [&] { return repeat(/*isCareful=*/true); },
      [&] { return quick; });
  for (auto [result, replacement] : llvm::zip_equal(results, right))
    result.replaceAllUsesWith(replacement);
  for (Operation *op : llvm::reverse(run))
    op->erase();
}

static void speculate(Block &body) {
  Run run;
  for (Operation &op : llvm::make_early_inc_range(body)) {
    bool continuesRun = false;
    op.walk([&](Operation *inner) {
      for (Value operand : inner->getOperands())
        continuesRun |= run.contains(operand.getDefiningOp());
    });
    if (isPlainProduct(&op) || (continuesRun && passesNaN(&op)))
      run.insert(&op);
    else if (continuesRun)
      speculate(std::exchange(run, {}), &op);
  }
}

void lowerChainProducts(ModuleOp module) {
  // Inner blocks come first, so the careful copies are not visited.
  module.walk([](Block *block) {
    if (isa<scf::ForOp, scf::IfOp>(block->getParentOp()))
      speculate(*block);
  });
  IRRewriter rewriter(module.getContext());
  module.walk([&](ChainMulOp op) {
    rewriter.setInsertionPoint(op);
    lowerChainMul(rewriter, op);
  });
}

} // namespace mlir::tad::cpu
