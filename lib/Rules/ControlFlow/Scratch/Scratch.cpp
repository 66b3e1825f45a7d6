// Makes a loop carry the large tensors that each trip makes anew and uses only
// in part. Their tangents and cotangents would be zeroed whole on each trip:
//
//   scf.for %i { %t = tensor.insert %x into (tensor.empty)[%j]; ... }
//
// becomes
//
//   scf.for %i iter_args(%s = tensor.empty) {
//     %t = tensor.insert %x into %s[%j]; ...; yield %t
//   }
//
// Those whose sizes differ between trips go to an arena.

#include "Arena.h"
#include "Dialect/Analysis/Versions.h"
#include "Dialect/Analysis/Walk.h"
#include "Rules/ControlFlow/ControlFlow.h"
#include "Rules/ControlFlow/Loops.h"
#include "Rules/Tensor/Views.h"
#include "tensorad/Dialect/Builders.h"
#include "tensorad/Dialect/Calls.h"
#include "tensorad/Dialect/Shapes.h"

using namespace mlir;
using namespace mlir::tad;

static bool isBranch(Operation *op) {
  return isa<scf::IfOp, scf::IndexSwitchOp, scf::ExecuteRegionOp>(op) &&
         llvm::all_of(op->getRegions(), [](Region &region) {
           return region.empty() || region.hasOneBlock();
         });
}

/// The uses of large empty tensors in `block`, in its branches and loops.
static void findStarts(Block &block, SmallVectorImpl<OpOperand *> &starts) {
  for (Operation &op : block) {
    for (OpOperand &use : op.getOpOperands())
      if (use.get().getDefiningOp<tensor::EmptyOp>() &&
          SplitEngine::isLarge(use.get()) && !isa<linalg::LinalgOp>(op) &&
          !usesOnlyPart(&op))
        starts.push_back(&use);
    if (isBranch(&op) || isa<scf::ForOp, scf::WhileOp>(op))
      for (Region &region : op.getRegions())
        for (Block &nested : region)
          findStarts(nested, starts);
  }
}

/// Whether `op` writes a slice that may be a small part of its destination.
static bool writesPart(tensor::InsertSliceOp op) {
  RankedTensorType part = op.getSourceType(), whole = op.getDestType();
  if (part.hasStaticShape() && whole.hasStaticShape())
    return 2 * part.getNumElements() < whole.getNumElements();
  return part.getRank() != whole.getRank() ||
         !llvm::all_of(llvm::seq(part.getRank()), [&](int64_t dim) {
           return haveSameSize(op.getSource(), dim, op.getDest(), dim);
         });
}

/// Whether `version` ends with its trip of `loop`, and no op makes or reads all
/// of it.
static bool isUsedInPart(Value version, Operation *loop, Versions &versions) {
  Operation *op = version.getDefiningOp();
  if (!op)
    op = version.getParentBlock()->getParentOp();
  auto slice = dyn_cast<tensor::InsertSliceOp>(op);
  if (!loop->isProperAncestor(op) ||
      !(slice ? writesPart(slice)
              : isa<tensor::InsertOp, scf::ForOp, scf::WhileOp>(op) ||
                    isBranch(op)))
    return false;
  return llvm::all_of(version.getUses(), [&](OpOperand &use) {
    return versions.getGroup(use) ||
           (use.getOperandNumber() == 0 && usesOnlyPart(use.getOwner()));
  });
}

/// Adds to `ops` those in `loop` that compute `value`, each after its operands.
/// Fails unless they can all run before the loop.
static LogicalResult findInvariantOps(Value value, Operation *loop,
                                      SetVector<Operation *> &ops) {
  if (!loop->isAncestor(value.getParentBlock()->getParentOp()))
    return success();
  Operation *op = value.getDefiningOp();
  if (!op || op->getNumRegions() || !isHoistable(op))
    return failure();
  if (ops.contains(op))
    return success();
  for (Value operand : op->getOperands())
    if (failed(findInvariantOps(operand, loop, ops)))
      return failure();
  ops.insert(op);
  return success();
}

/// The last of `members` that `block` makes, or `current`. A branch that makes
/// one is given a result for it.
static Value yieldLastVersion(RewriterBase &rewriter, Block &block,
                              Value current, const DenseSet<Value> &members) {
  auto isMember = [&](Value value) { return members.contains(value); };
  auto makesMember = [&](Operation *op) {
    return llvm::any_of(op->getResults(), isMember);
  };
  for (Operation &op : llvm::make_early_inc_range(block)) {
    if (makesMember(&op)) {
      current = *llvm::find_if(op.getResults(), isMember);
      continue;
    }
    if (!isBranch(&op) || !anyNested(&op, makesMember))
      continue;
    for (Region &region : op.getRegions()) {
      if (region.empty()) {
        rewriter.createBlock(&region);
        scf::YieldOp::create(rewriter, op.getLoc());
      }
      Value last = yieldLastVersion(rewriter, region.front(), current, members);
      Operation &yield = region.front().back();
      yield.insertOperands(yield.getNumOperands(), last);
    }
    SmallVector<Type> types(op.getResultTypes());
    types.push_back(current.getType());
    rewriter.setInsertionPoint(&op);
    Operation *wider = rebuild(rewriter, &op, op.getOperands(), types);
    rewriter.replaceOp(&op, wider->getResults().drop_back());
    current = wider->getResults().back();
  }
  return current;
}

/// A copy of the empty tensor before the loop. `ops` compute its sizes.
static Value createInitial(OpBuilder &builder, tensor::EmptyOp empty,
                           ArrayRef<Operation *> ops) {
  Location loc = empty.getLoc();
  IRMapping copies;
  for (Operation *op : ops)
    builder.clone(*op, copies);
  // A size need not be valid if the op that has it is never reached.
  SmallVector<Value> sizes;
  for (Value size : empty.getDynamicSizes())
    sizes.push_back(builder.createOrFold<arith::MaxSIOp>(
        loc, copies.lookupOrDefault(size),
        arith::ConstantIndexOp::create(builder, loc, 0)));
  return tensor::EmptyOp::create(builder, loc, empty.getType(), sizes);
}

static void carry(RewriterBase &rewriter, Operation *loop, Value initial,
                  ArrayRef<OpOperand *> starts, ArrayRef<Value> members) {
  Block &body = loop->getRegions().back().front();
  Value carried = body.addArgument(initial.getType(), initial.getLoc());
  for (OpOperand *start : starts)
    start->set(carried);
  Value last = yieldLastVersion(rewriter, body, carried,
                                {members.begin(), members.end()});
  body.back().insertOperands(body.back().getNumOperands(), last);
  if (auto repeated = dyn_cast<scf::WhileOp>(loop))
    repeated.getConditionOp().getArgsMutable().append(
        repeated.getBefore().addArgument(initial.getType(), initial.getLoc()));

  SmallVector<Value> operands = loop->getOperands();
  SmallVector<Type> types(loop->getResultTypes());
  operands.push_back(initial);
  types.push_back(initial.getType());
  rewriter.setInsertionPoint(loop);
  rewriter.replaceOp(
      loop, rebuild(rewriter, loop, operands, types)->getResults().drop_back());
}

/// Whether `op` is in a loop that the level passes through too.
static bool isNested(Operation *op, const Path &path) {
  do
    op = op->getParentOp();
  while (isBranch(op));
  return isa<scf::ForOp, scf::WhileOp>(op) && path.contains(op);
}

bool tad::carryScratch(Operation *loop, ExpandEngine &engine) {
  SmallVector<OpOperand *> starts;
  findStarts(loop->getRegions().back().front(), starts);
  if (starts.empty())
    return false;
  Versions versions(loop);
  llvm::MapVector<Value, SmallVector<OpOperand *>> groups;
  for (OpOperand *start : starts)
    if (Value group = versions.getGroup(*start))
      groups[group].push_back(start);

  for (auto &[group, uses] : groups) {
    auto empty = uses.front()->get().getDefiningOp<tensor::EmptyOp>();
    SmallVector<Value> members = versions.getMembers(group);
    SetVector<Operation *> sizeOps;
    // Another empty tensor in the group could have other sizes.
    auto startsFromOther = [&](OpOperand &use) {
      return use.get().getDefiningOp<tensor::EmptyOp>() && use.get() != empty &&
             versions.getGroup(use) == group;
    };
    if (!llvm::all_of(members,
                      [&](Value v) { return isUsedInPart(v, loop, versions); }))
      continue;
    if (anyNested(loop,
                  [&](Operation *op) {
                    return llvm::any_of(op->getOpOperands(), startsFromOther);
                  }) ||
        llvm::any_of(empty.getDynamicSizes(), [&](Value size) {
          return failed(findInvariantOps(size, loop, sizeOps));
        })) {
      // The outermost loop makes it, so that it grows only once.
      Arena arena(versions, group);
      if (isNested(loop, engine.getPath()) || !arena.isPossible())
        continue;
      arena.moveLoop(engine, loop);
      return true;
    }
    // An inner loop carries its own first, from an empty tensor before it.
    if (llvm::any_of(uses, [&](OpOperand *use) {
          return use->getOwner()->getParentOfType<LoopLikeOpInterface>() !=
                 loop;
        }))
      continue;
    engine.setInsertionPoint(loop);
    carry(engine, loop, createInitial(engine, empty, sizeOps.getArrayRef()),
          uses, members);
    return true;
  }
  return false;
}
