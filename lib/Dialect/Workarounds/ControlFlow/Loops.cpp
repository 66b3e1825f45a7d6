// Loops that upstream canonicalizes or lowers wrongly.

#include "Dialect/Workarounds/ControlFlow.h"
#include "tensorad/Dialect/Builders.h"
#include "tensorad/Dialect/Shapes.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Interfaces/FunctionInterfaces.h"

using namespace mlir;
using namespace mlir::tad;

void workarounds::convertForToWhile(RewriterBase &rewriter, scf::ForOp op) {
  SmallVector<Value> inits = {op.getLowerBound()};
  llvm::append_range(inits, op.getInitArgs());
  auto test = [&](OpBuilder &b, Location loc, ValueRange carried) {
    auto less = op.getUnsignedCmp() ? arith::CmpIPredicate::ult
                                    : arith::CmpIPredicate::slt;
    scf::ConditionOp::create(
        b, loc,
        arith::CmpIOp::create(b, loc, less, carried[0], op.getUpperBound()),
        carried);
  };
  auto whileOp = scf::WhileOp::create(rewriter, op.getLoc(),
                                      ValueRange(inits).getTypes(), inits, test,
                                      /*afterBuilder=*/nullptr);
  whileOp.getAfter().takeBody(op.getRegion());
  rewriter.setInsertionPoint(whileOp.getYieldOp());
  whileOp.getYieldOp()->insertOperands(
      0, createSum(rewriter, op.getLoc(), whileOp.getAfterArguments()[0],
                   op.getStep()));
  rewriter.replaceOp(op, whileOp.getResults().drop_front());
}

/// The canonicalizer, which another compiler may run on our output, folds a
/// cast into an `scf.for` as if the carried tensor kept its shape:
///
///   %any = tensor.cast %x : tensor<2xf64> to tensor<?xf64>
///   scf.for ... iter_args(%t = %any) { scf.yield concat(%t, %t) }
/// ->
///   scf.for ... iter_args(%t = %x) -> tensor<2xf64>
///
/// It has no such pattern for `scf.while`.
///
/// Reproducer: ControlFlow/changing-shape.mlir
void workarounds::convertShapeChangingForToWhile(RewriterBase &rewriter,
                                                 scf::ForOp op) {
  auto mayChangeShape = [](Value result) {
    auto type = dyn_cast<RankedTensorType>(result.getType());
    return type && llvm::any_of(llvm::seq(type.getRank()), [&](int64_t dim) {
             return type.isDynamicDim(dim) && !isSizeTraceable(result, dim);
           });
  };
  if (llvm::any_of(op.getResults(), mayChangeShape))
    convertForToWhile(rewriter, op);
}

/// The lowering adds the step and then compares with the bound. If that last
/// sum passes the largest value of the type, it wraps, and the loop goes on:
///
///   scf.for %i = 0 to 125 step 10 : i8 { ... }
/// ->
///   scf.for %wide = 0 to 125 step 10 : i64 { %i = arith.trunci %wide ... }
///
/// A step of 1 stops at the bound, so it cannot wrap.
///
/// Reproducer: ControlFlow/narrow-induction-variable.mlir
void workarounds::widenInductionVariable(RewriterBase &rewriter,
                                         scf::ForOp op) {
  if (isOneInteger(op.getStep()))
    return;
  Value iv = op.getInductionVar();
  Type narrow = iv.getType(), wide = rewriter.getI64Type();
  if (narrow.isIndex() || narrow.getIntOrFloatBitWidth() >= 64)
    return;
  Location loc = op->getLoc();
  for (OpOperand &bound :
       op->getOpOperands().take_front(op.getNumControlOperands()))
    bound.set(
        op.getUnsignedCmp()
            ? rewriter.createOrFold<arith::ExtUIOp>(loc, wide, bound.get())
            : rewriter.createOrFold<arith::ExtSIOp>(loc, wide, bound.get()));
  iv.setType(wide);
  rewriter.setInsertionPointToStart(op.getBody());
  auto narrowed = arith::TruncIOp::create(rewriter, loc, narrow, iv);
  iv.replaceAllUsesExcept(narrowed, narrowed);
}

/// Whether `reduction` only adds its arguments, of 32 or 64 bits.
static bool isPlainSum(Region &reduction) {
  Block &body = reduction.front();
  Operation &sum = body.front();
  Type type = body.getArgument(0).getType();
  return isa<arith::AddFOp, arith::AddIOp>(sum) && type.isIntOrFloat() &&
         llvm::is_contained({32U, 64U}, type.getIntOrFloatBitWidth()) &&
         llvm::equal(sum.getOperands(), body.getArguments()) &&
         sum.getNextNode() == &body.back() &&
         body.back().getOperand(0) == sum.getResult(0);
}

/// The conversion makes invalid IR of most reductions, and starts a maximum
/// from the lowest finite float and not from -inf. It also puts each
/// accumulator's `llvm.alloca` next to the loop, so the stack grows each time
/// that is reached:
///
///   scf.for ... { llvm.alloca ...; omp.parallel { ... } }
///
/// That leaves sums in the entry block of a function.
///
/// Reproducer: ControlFlow/openmp-reduction.mlir
bool workarounds::canLowerToOpenMP(scf::ParallelOp op) {
  return op.getNumResults() == 0 ||
         (isa<FunctionOpInterface>(op->getParentOp()) &&
          op->getBlock()->isEntryBlock() &&
          llvm::all_of(op.getBody()->back().getRegions(), isPlainSum));
}
