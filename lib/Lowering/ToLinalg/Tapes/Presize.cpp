#include "Presize.h"
#include "Growth.h"
#include "Lowering/ToLinalg/ReturnedTapes.h"
#include "Nests.h"
#include "Versions.h"
#include "tensorad/Dialect/Builders.h"
#include "tensorad/Dialect/Calls.h"
#include "tensorad/Dialect/Shapes.h"

#include "mlir/Dialect/Arith/Utils/Utils.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlowOps.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"

using namespace mlir;
using namespace mlir::tad;

namespace {
/// A tensor that a nest carries.
struct CarriedTape {
  OpOperand *init;
  /// The ops that write to it, and the records among them that may grow it.
  SmallVector<Operation *> writes = {};
  SmallVector<RecordOp> growers = {};
  /// Whether the nest only writes to it and passes it on, and so cannot tell
  /// how large it is.
  bool isWriteOnly = true;
  bool isReturned = false;
  /// Its dynamic dimensions, each with the number of the variable for its size.
  SmallVector<std::pair<int64_t, unsigned>> variables = {};
};

/// Sizes the growing tapes of one nest. Each of their dynamic sizes is a
/// variable, which each growing record raises to what it needs.
class Presizer {
public:
  Presizer(Operation *root, ArrayRef<CarriedTape> tapes)
      : rewriter(root), loc(root->getLoc()), root(root), tapes(tapes) {}

  void run();

private:
  void createUpdates();
  void eraseUpdates();
  void doubleReturnedSizes(const Updates &carried);
  void allocate(ValueRange sizes);
  void countFirst(const NestSlice &slice);
  void guardWrites(ValueRange sizes);
  void runUntilFits();

  IRRewriter rewriter;
  Location loc;
  Operation *root;
  SmallVector<CarriedTape, 0> tapes;
  SmallVector<Value> initialSizes;
  Updates updates;
};
} // namespace

/// Whether only loops and branches lie between `op` and `root`.
static bool isInNest(Operation *op, Operation *root) {
  do
    op = op->getParentOp();
  while (op != root && isLoopOrBranch(op));
  return op == root;
}

/// Follows `init` through the loop that takes it.
static CarriedTape findCarriedTape(OpOperand &init) {
  Operation *root = init.getOwner();
  TapeVersions versions = followTape(&init, root);
  CarriedTape tape{&init, versions.writes};
  for (Operation *write : tape.writes)
    if (auto record = dyn_cast<RecordOp>(write); record && record.getGrow())
      tape.growers.push_back(record);
  tape.isWriteOnly =
      versions.isAlone && llvm::all_of(versions.readers, isOpTriviallyDead) &&
      llvm::all_of(tape.writes,
                   [&](Operation *write) { return isInNest(write, root); });
  return tape;
}

void Presizer::createUpdates() {
  for (CarriedTape &tape : tapes) {
    tape.isReturned = mayBeReturned(tape.growers.front());
    rewriter.setInsertionPoint(root);
    for (auto [dim, size] :
         llvm::enumerate(getSizes(rewriter, loc, tape.init->get()))) {
      if (auto dynamic = dyn_cast<Value>(size)) {
        tape.variables.emplace_back(dim, initialSizes.size());
        initialSizes.push_back(dynamic);
      }
    }
    for (RecordOp record : tape.growers) {
      rewriter.setInsertionPoint(record);
      SmallVector<OpFoldResult> needed = getNeededSizes(rewriter, record);
      for (auto [dim, variable] : tape.variables) {
        Value least =
            getValueOrCreateConstantIndexOp(rewriter, loc, needed[dim]);
        updates[arith::MaxSIOp::create(rewriter, loc, initialSizes[variable],
                                       least)] = variable;
      }
    }
  }
  rewriter.setInsertionPoint(root);
}

void Presizer::eraseUpdates() {
  for (Operation *update : llvm::make_first_range(updates))
    rewriter.eraseOp(update);
}

/// Makes the sizes of a returned tape rise as they do when it grows, so that
/// its caller gets the same tensor as from the tuned back end.
void Presizer::doubleReturnedSizes(const Updates &carried) {
  OpBuilder::InsertionGuard guard(rewriter);
  DenseSet<unsigned> returned;
  for (const CarriedTape &tape : tapes)
    if (tape.isReturned)
      returned.insert_range(llvm::make_second_range(tape.variables));
  for (auto [update, variable] : carried) {
    if (!returned.contains(variable))
      continue;
    rewriter.setInsertionPoint(update);
    rewriter.replaceOp(update,
                       createGrownSize(rewriter, loc, update->getOperand(0),
                                       update->getOperand(1)));
  }
}

/// Gives the root tapes of `sizes`, which do not grow.
void Presizer::allocate(ValueRange sizes) {
  rewriter.setInsertionPoint(root);
  for (CarriedTape &tape : tapes) {
    Value old = tape.init->get();
    SmallVector<OpFoldResult> shape = getSizes(rewriter, loc, old);
    for (auto [dim, variable] : tape.variables)
      shape[dim] = sizes[variable];
    tape.init->set(
        createLargerTape(rewriter, loc, old, shape, tape.isReturned));
    for (RecordOp record : tape.growers)
      record.setGrow(false);
  }
}

/// An assertion may be what keeps a copy of `slice` from reading out of range.
static void addAssertions(NestSlice &slice, Operation *root) {
  root->walk([&](cf::AssertOp check) {
    if (!slice.contains(check->getParentOp()) || !isInNest(check, root))
      return;
    NestSlice checked = slice;
    checked.add(check);
    if (checked.isExact())
      slice = std::move(checked);
  });
}

/// Finds the sizes in a copy of the part of the nest that they depend on:
///
///   scf.for %i iter_args(%t = tad.tape(0), %at = 0, %x = ...) {
///     yield tad.record %x into %t[%at] grow, %at + %steps[%i], sin(%x)
///   }
/// ->
///   %size = scf.for %i iter_args(%at = 0, %most = 0) {
///     yield %at + %steps[%i], max(%most, %at + 1)
///   }
///   scf.for %i iter_args(%t = tensor.empty(%size), ...) { ... }
void Presizer::countFirst(const NestSlice &slice) {
  IRMapping mapping;
  Operation *counter = slice.clone(rewriter, mapping);
  Updates copies;
  for (auto [update, variable] : updates)
    copies[mapping.lookup(update)] = variable;
  eraseUpdates();
  SmallVector<Value> sizes = initialSizes;
  carryVariables(rewriter, counter, copies, sizes);
  doubleReturnedSizes(copies);
  allocate(sizes);
}

/// The least sizes of a tape that `write` stays inside.
static SmallVector<OpFoldResult> getEnds(OpBuilder &builder, Operation *write) {
  if (auto record = dyn_cast<RecordOp>(write))
    return getNeededSizes(builder, record);
  auto run = cast<tensor::InsertSliceOp>(write);
  Location loc = run.getLoc();
  SmallVector<OpFoldResult> ends;
  for (auto [offset, size] :
       llvm::zip(run.getMixedOffsets(), run.getMixedSizes())) {
    Value first = getValueOrCreateConstantIndexOp(builder, loc, offset);
    Value count = getValueOrCreateConstantIndexOp(builder, loc, size);
    ends.push_back(ArithBuilder(builder, loc).add(first, count));
  }
  return ends;
}

/// Whether any of `needed` is more than its counterpart in `sizes`.
static Value createExceeds(OpBuilder &builder, Location loc, ValueRange needed,
                           ValueRange sizes) {
  Value exceeds = createScalar(builder, loc, builder.getI1Type(), 0);
  for (auto [least, size] : llvm::zip_equal(needed, sizes))
    exceeds = builder.createOrFold<arith::OrIOp>(
        loc, ArithBuilder(builder, loc).sgt(least, size), exceeds);
  return exceeds;
}

/// Skips each write that does not fit in a tape of `sizes`.
void Presizer::guardWrites(ValueRange sizes) {
  for (const CarriedTape &tape : tapes) {
    for (Operation *write : tape.writes) {
      rewriter.setInsertionPoint(write);
      SmallVector<OpFoldResult> ends = getEnds(rewriter, write);
      SmallVector<Value> needed, room;
      for (auto [dim, variable] : tape.variables) {
        needed.push_back(
            getValueOrCreateConstantIndexOp(rewriter, loc, ends[dim]));
        room.push_back(sizes[variable]);
      }
      auto guard = scf::IfOp::create(
          rewriter, write->getLoc(), write->getResultTypes(),
          createExceeds(rewriter, loc, needed, room), /*withElseRegion=*/true);
      rewriter.replaceAllOpUsesWith(write, guard);
      // Both kinds of write take the tape second.
      rewriter.setInsertionPointToEnd(guard.thenBlock());
      scf::YieldOp::create(rewriter, loc, write->getOperand(1));
      rewriter.setInsertionPointToEnd(guard.elseBlock());
      rewriter.moveOpBefore(
          write, scf::YieldOp::create(rewriter, loc, write->getResults()));
    }
  }
}

/// Runs the nest once to find the sizes, and again to fill the tapes:
///
///   scf.while (%size = 0) {
///     %t, %most = the nest, on tensor.empty(%size), less what does not fit
///     scf.condition(%most > %size) %t, %most
///   } do { yield %most }
///
/// The result is that of a run in which everything fitted, so it is right even
/// if two runs round differently.
void Presizer::runUntilFits() {
  unsigned numSizes = initialSizes.size();
  SmallVector<Type> types(root->getResultTypes());
  types.append(numSizes, rewriter.getIndexType());
  auto retry = scf::WhileOp::create(
      rewriter, loc, types, initialSizes, /*beforeBuilder=*/nullptr,
      [&](OpBuilder &b, Location loc, ValueRange results) {
        scf::YieldOp::create(b, loc, results.take_back(numSizes));
      });
  rewriter.replaceAllOpUsesWith(root, retry.getResults().drop_back(numSizes));
  rewriter.moveOpBefore(root, retry.getBeforeBody(),
                        retry.getBeforeBody()->end());
  ValueRange sizes = retry.getBeforeArguments();
  allocate(sizes);
  guardWrites(sizes);
  SmallVector<Value> needed = sizes;
  root = carryVariables(rewriter, root, updates, needed);
  doubleReturnedSizes(updates);
  scf::ConditionOp::create(rewriter, loc,
                           createExceeds(rewriter, loc, needed, sizes),
                           root->getResults());
}

void Presizer::run() {
  createUpdates();
  NestSlice exact(root), bound(root, /*takesAllBranches=*/true);
  for (Operation *update : llvm::make_first_range(updates)) {
    exact.add(update);
    bound.add(update);
  }
  if (exact.isExact()) {
    addAssertions(exact, root);
    countFirst(exact);
  } else if (isRepeatable(root)) {
    runUntilFits();
  } else if (bound.isUpperBound()) {
    // This comes last, since a branch that is seldom taken wastes the room.
    countFirst(bound);
  } else {
    eraseUpdates();
  }
}

void tad::presizeTapes(ModuleOp module) {
  // The loops around a growing record, each before those in it.
  SetVector<Operation *> loops;
  module.walk([&](RecordOp record) {
    SmallVector<Operation *> around;
    for (Operation *op = record; op && record.getGrow(); op = op->getParentOp())
      if (isa<scf::ForOp, scf::WhileOp>(op))
        around.push_back(op);
    loops.insert_range(llvm::reverse(around));
  });
  // A tape belongs to the outermost loop that carries it.
  DenseSet<Operation *> claimed;
  SmallVector<std::pair<Operation *, SmallVector<unsigned>>> nests;
  for (Operation *loop : loops) {
    SmallVector<unsigned> positions;
    bool areWriteOnly = true;
    for (OpOperand &init : cast<LoopLikeOpInterface>(loop).getInitsMutable()) {
      if (!hasDynamicShape(init.get().getType()))
        continue;
      CarriedTape tape = findCarriedTape(init);
      if (tape.growers.empty() || claimed.contains(tape.growers.front()))
        continue;
      claimed.insert_range(tape.writes);
      positions.push_back(init.getOperandNumber());
      areWriteOnly &= tape.isWriteOnly;
    }
    // All or none, so that a tape keeps the shape of its tangent.
    if (areWriteOnly && !positions.empty())
      nests.emplace_back(loop, positions);
  }
  // Sizing a nest replaces loops in it, and none around it.
  for (auto &[root, positions] : llvm::reverse(nests)) {
    SmallVector<CarriedTape, 0> tapes;
    for (unsigned position : positions)
      tapes.push_back(findCarriedTape(root->getOpOperand(position)));
    Presizer(root, tapes).run();
  }
}

namespace {
struct PresizeTapes : PassWrapper<PresizeTapes, OperationPass<ModuleOp>> {
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(PresizeTapes)

  StringRef getArgument() const final { return "tad-presize-tapes"; }
  void getDependentDialects(DialectRegistry &registry) const final {
    registry.insert<TadDialect>();
  }
  void runOnOperation() final { presizeTapes(getOperation()); }
};
} // namespace

std::unique_ptr<Pass> tad::createPresizeTapesPass() {
  return std::make_unique<PresizeTapes>();
}
