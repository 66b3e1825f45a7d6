// Branches and loops on tensors that One-Shot Bufferize mishandles.

#include "Dialect/Workarounds/Bufferization.h"

#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"

using namespace mlir;
using namespace mlir::tad;

/// The analysis misses that two results of a switch may be one tensor, and
/// overwrites one of them while the other is live. It is right for `scf.if`:
///
///   scf.index_switch %key case 0 { A } case 2 { B } default { C }
/// ->
///   scf.if %key == 0 { A } else { scf.if %key == 2 { B } else { C } }
///
/// Reproducer: Bufferization/index-switch.mlir
void workarounds::lowerTensorSwitchToIf(RewriterBase &rewriter,
                                        scf::IndexSwitchOp op) {
  if (op.getNumCases() == 0 ||
      llvm::none_of(op->getResultTypes(), llvm::IsaPred<TensorType>))
    return;
  Location loc = op->getLoc();
  scf::IfOp first, last;
  for (auto [number, region] :
       llvm::zip_equal(op.getCases(), op.getCaseRegions())) {
    if (last)
      rewriter.createBlock(&last.getElseRegion());
    Value matches = arith::CmpIOp::create(
        rewriter, loc, arith::CmpIPredicate::eq, op.getArg(),
        arith::ConstantIndexOp::create(rewriter, loc, number));
    auto branch =
        scf::IfOp::create(rewriter, loc, op->getResultTypes(), matches,
                          /*addThenBlock=*/false, /*addElseBlock=*/false);
    branch.getThenRegion().takeBody(region);
    if (last)
      scf::YieldOp::create(rewriter, loc, branch.getResults());
    else
      first = branch;
    last = branch;
  }
  last.getElseRegion().takeBody(op.getDefaultRegion());
  rewriter.replaceOp(op, first);
}

template <typename Range>
static SmallVector<Value> permute(Range values, ArrayRef<unsigned> order) {
  return llvm::map_to_vector(order,
                             [&](unsigned i) -> Value { return values[i]; });
}

/// Moves the ops of `from` to `to`, whose arguments are in `order`.
static void movePermuted(Block &from, Block &to, ArrayRef<unsigned> order) {
  for (auto [old, argument] :
       llvm::zip_equal(permute(from.getArguments(), order), to.getArguments()))
    old.replaceAllUsesWith(argument);
  to.getOperations().splice(to.end(), from.getOperations());
}

/// A tensor is copied on each trip, unless it has one position among the
/// arguments of both regions. The tensors go first, where they stay aligned if
/// the canonicalizer drops another value:
///
///   scf.while (%go, %t) { scf.condition(%go) %t } do { yield %again, %u }
/// ->
///   scf.while (%t, %go) { scf.condition(%go) %t } do { yield %u, %again }
///
/// Reproducer: Bufferization/while-positions.mlir
void workarounds::alignCarriedTensors(RewriterBase &rewriter, scf::WhileOp op) {
  // A tensor is recognized where either region passes it on unchanged.
  SetVector<unsigned> before, after;
  for (auto [i, yielded] : llvm::enumerate(op.getYieldedValues()))
    for (auto [j, passed] : llvm::enumerate(op.getConditionOp().getArgs()))
      if (isa<TensorType>(passed.getType()) && !after.contains(j) &&
          (passed == op.getBeforeArguments()[i] ||
           yielded == op.getAfterArguments()[j]) &&
          before.insert(i))
        after.insert(j);
  if (before == after)
    return;
  before.insert_range(llvm::seq<unsigned>(op.getNumOperands()));
  after.insert_range(llvm::seq<unsigned>(op.getNumResults()));

  SmallVector<Value> results = permute(op.getResults(), after.getArrayRef());
  auto aligned = scf::WhileOp::create(
      rewriter, op.getLoc(), ValueRange(results).getTypes(),
      permute(op.getInits(), before.getArrayRef()), /*beforeBuilder=*/nullptr,
      /*afterBuilder=*/nullptr);
  aligned->setDiscardableAttrs(op->getDiscardableAttrDictionary());
  op.getConditionOp().getArgsMutable().assign(
      permute(op.getConditionOp().getArgs(), after.getArrayRef()));
  op.getYieldOp()->setOperands(
      permute(op.getYieldedValues(), before.getArrayRef()));
  movePermuted(*op.getBeforeBody(), *aligned.getBeforeBody(),
               before.getArrayRef());
  movePermuted(*op.getAfterBody(), *aligned.getAfterBody(),
               after.getArrayRef());
  rewriter.replaceAllUsesWith(results, aligned.getResults());
  rewriter.eraseOp(op);
}

/// If both edges of a branch lead to one block, only the operands of the first
/// are bufferized, and the IR is invalid. The second gets a block of its own:
///
///   cf.cond_br %c, ^join(%a), ^join(%b)
/// ->
///   cf.cond_br %c, ^join(%a), ^edge
///   ^edge: cf.br ^join(%b)
///
/// Reproducer: Bufferization/shared-successor.mlir
void workarounds::splitSharedSuccessor(RewriterBase &rewriter,
                                       cf::CondBranchOp op) {
  if (op.getTrueDest() != op.getFalseDest())
    return;
  Block *edge = rewriter.createBlock(op->getParentRegion(),
                                     std::next(op->getBlock()->getIterator()));
  cf::BranchOp::create(rewriter, op->getLoc(), op.getFalseDest(),
                       op.getFalseDestOperands());
  op.getFalseDestOperandsMutable().clear();
  op->setSuccessor(edge, 1);
}

/// The layout of the result is predicted before the branches are bufferized. If
/// one then has another layout, no cast is inserted, and the IR is invalid:
///
///   scf.if %c -> memref<?xf64, strided<[?], offset: ?>> {
///     scf.yield %row : memref<?xf64, strided<[1], offset: ?>>
///
/// Reproducer: Bufferization/branch-layouts.mlir
void workarounds::castYieldsToResultTypes(scf::IfOp op) {
  for (Region &region : op->getRegions())
    for (auto yield : region.getOps<scf::YieldOp>())
      for (auto [use, type] :
           llvm::zip_equal(yield->getOpOperands(), op.getResultTypes()))
        if (OpBuilder builder(yield); use.get().getType() != type)
          use.set(
              memref::CastOp::create(builder, yield.getLoc(), type, use.get()));
}

/// These ops have no `BufferizableOpInterface` for their results:
///
///   affine.for %i = 0 to 2 iter_args(%t = %x) -> tensor<2xf64>
///   error: op was not bufferized
///
/// Reproducer: Bufferization/affine-loop.mlir
bool workarounds::isUnbufferizableControlFlow(Operation *op) {
  return isa<scf::ParallelOp, affine::AffineForOp, affine::AffineIfOp,
             affine::AffineParallelOp>(op) &&
         llvm::any_of(op->getResultTypes(), llvm::IsaPred<TensorType>);
}
