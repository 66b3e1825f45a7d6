// `--tad-cpu-fuse-generics`: merges generics that can share one loop nest.
//
//   %e = linalg.generic ins(%x at (i, j)) outs(at (i, j)) { math.exp }
//   %s = linalg.generic ins(%e at (i, j)) outs(%zeros at (i)) { arith.addf }
//
// becomes, if %e has other users too,
//
//   %e, %s = linalg.generic ins(%x at (i, j))
//                           outs(at (i, j), %zeros at (i)) {
//     math.exp, arith.addf }
//
// If a producer writes a tensor through the permutation W, and a consumer reads
// it through the permutation R, then each iteration of the consumer needs just
// iteration inverse(W) o R of the producer. So the producer's body can run in
// the consumer's loops, and nothing is computed twice. Two siblings that read
// one tensor through permutations are aligned in the same way.
//
// Fusing one pair at a time, as upstream does, clones a growing body for each
// pair, and takes quadratic time. This pass first divides the generics of a
// block into groups, without changing the IR, and then builds each group once.
// A group stands where its last member does. It only ever moves down, and no
// further than its first user, so the groups cannot form a cycle.

#include "FusionPass.h"
#include "GenericBuilder.h"
#include "Generics.h"
#include "Lowering/CPU/Bodies.h"
#include "tensorad/Dialect/Decompose.h"

#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"

#include <deque>
#include <limits>

namespace mlir::tad {
#define GEN_PASS_DEF_CPUFUSEGENERICSPASS
#include "tensorad/Lowering/CPU/Passes.h.inc"
} // namespace mlir::tad

namespace mlir::tad::cpu {
namespace {

/// Beyond these a kernel runs out of registers, and LLVM's time grows faster
/// than the code does.
constexpr int64_t maxCost = 384;
constexpr size_t maxMembers = 128;
constexpr size_t maxOperands = 32;

/// Positions number the ops of a block from zero. This is after them all.
constexpr unsigned endOfBlock = std::numeric_limits<unsigned>::max();

struct Member {
  linalg::GenericOp op;
  /// The member's loops in terms of the group's.
  AffineMap loops;
};

/// Generics that will become one. A group that has been merged into another has
/// no members.
struct Group {
  SmallVector<Member, 1> members;
  /// The position of the last member, whose loops are the group's.
  unsigned position;
  /// The last position to which the group may move.
  unsigned latestPosition;
  /// The sum of `getCost` over the members.
  int64_t cost;
};

/// Divides the generics of one block into groups, and then fuses each group.
class FusionPlan {
public:
  FusionPlan(Block &block, Explainer explain);
  void formGroups();
  void fuseGroups();

private:
  Group *getGroup(Operation *op) const { return groupOf.lookup(op); }
  unsigned getPosition(Operation *op) const;
  AffineMap getMap(OpOperand &operand) const;
  SmallVector<OpOperand *> getOutsideUses(const Group &group) const;
  Operation *findFirstUser(const Group &group) const;
  size_t countOperands(const Group &first, const Group &second) const;
  void findLatestPositions();

  FailureOr<AffineMap> alignLoops(const Group &from, const Group &into,
                                  AffineMap loops, Explainer whyNot) const;
  void merge(Group &from, Group &into, AffineMap loops);
  void mergeIntoConsumer(Group &group, Operation *consumer, Explainer whyNot);
  void mergeIntoSibling(Group &group);

  Block &block;
  Explainer explain;
  DenseMap<Operation *, unsigned> positions;
  std::deque<Group> groups;
  DenseMap<Operation *, Group *> groupOf;
  /// For each large tensor, its uses by members that read it through a
  /// permutation, in the order of the block.
  DenseMap<Value, SmallVector<OpOperand *>> readers;
};

} // namespace

/// Why the prepared generic `op` cannot share a loop nest, or else null.
static const char *findObstacle(linalg::GenericOp op) {
  if (isContraction(op))
    return "is a contraction, and would lose its microkernel";
  if (isOrdered(op))
    return "depends on the order of its loops";
  return nullptr;
}

/// Whether it is worth fusing siblings so as to read a tensor of `type` once.
static bool isLarge(Type type) {
  constexpr int64_t minElements = 1024;
  auto tensor = cast<RankedTensorType>(type);
  return !tensor.hasStaticShape() || tensor.getNumElements() >= minElements;
}

/// The location of the op whose loops `group` has.
static Location getLoc(const Group &group) {
  assert(!group.members.empty() && "the group has been merged into another");
  return group.members.front().op->getLoc();
}

FusionPlan::FusionPlan(Block &block, Explainer explain)
    : block(block), explain(explain) {
  for (Operation &op : block) {
    unsigned position = positions.size();
    positions[&op] = position;
    auto generic = dyn_cast<linalg::GenericOp>(op);
    if (!isPrepared(generic))
      continue;
    if (const char *obstacle = findObstacle(generic)) {
      explain(op.getLoc(), "not fused: it {0}", obstacle);
      continue;
    }
    auto loops = AffineMap::getMultiDimIdentityMap(generic.getNumLoops(),
                                                   op.getContext());
    groupOf[&op] = &groups.emplace_back(Group{
        {{generic, loops}}, position, endOfBlock, getCost(*generic.getBody())});
    for (OpOperand *input : generic.getDpsInputOperands())
      if (generic.getMatchingIndexingMap(input).isPermutation() &&
          readsElements(*input) && isLarge(input->get().getType()))
        readers[input->get()].push_back(input);
  }
  findLatestPositions();
}

/// Whether bufferization will try to update the tensor of `use` in place.
static bool isUpdatedInPlace(OpOperand &use) {
  if (!isa<TensorType>(use.get().getType()) || !readsElements(use))
    return false;
  auto op = dyn_cast<DestinationStyleOpInterface>(use.getOwner());
  return op ? op.isDpsInit(&use)
            : isa<scf::ForOp, scf::WhileOp>(use.getOwner());
}

/// Two things limit how far a generic may move down. Past an op that updates in
/// place a tensor which the generic reads, it would force a copy. And if it
/// makes a run-time check, it must stay ahead of any access that the check may
/// guard, and of any effect.
void FusionPlan::findLatestPositions() {
  DenseMap<Value, unsigned> nextUpdate;
  unsigned nextAccess = endOfBlock;
  for (Operation &op : llvm::reverse(block)) {
    if (Group *group = getGroup(&op)) {
      if (!isMemoryEffectFree(&op))
        group->latestPosition = nextAccess;
      op.walk([&](Operation *inner) {
        for (Value operand : inner->getOperands())
          if (isa<TensorType>(operand.getType()))
            group->latestPosition =
                std::min(group->latestPosition,
                         nextUpdate.lookup_or(getViewed(operand), endOfBlock));
      });
    }
    op.walk([&](Operation *inner) {
      if (isa<tensor::ExtractOp, tensor::InsertOp, tensor::ExtractSliceOp,
              tensor::InsertSliceOp>(inner) ||
          !isPure(inner))
        nextAccess = positions[&op];
      for (OpOperand &use : inner->getOpOperands())
        if (isUpdatedInPlace(use))
          nextUpdate[use.get()] = positions[&op];
    });
  }
}

/// Where `op`, or the op of the block that holds it, will stand after fusion.
unsigned FusionPlan::getPosition(Operation *op) const {
  op = block.findAncestorOpInBlock(*op);
  assert(op && "expected an op in the block");
  Group *group = getGroup(op);
  return group ? group->position : positions.lookup(op);
}

/// How the loops of its group index an operand of a member.
AffineMap FusionPlan::getMap(OpOperand &operand) const {
  const Group *group = getGroup(operand.getOwner());
  assert(group && "expected an operand of a member");
  const Member *member = llvm::find_if(group->members, [&](Member member) {
    return member.op == operand.getOwner();
  });
  linalg::GenericOp op = member->op;
  return op.getMatchingIndexingMap(&operand).compose(member->loops);
}

SmallVector<OpOperand *> FusionPlan::getOutsideUses(const Group &group) const {
  SmallVector<OpOperand *> uses;
  for (const Member &member : group.members)
    for (OpOperand &use : member.op->getUses())
      if (getGroup(use.getOwner()) != &group)
        uses.push_back(&use);
  return uses;
}

/// The op of the block that first needs a result of `group`, or the terminator.
Operation *FusionPlan::findFirstUser(const Group &group) const {
  Operation *first = block.getTerminator();
  for (OpOperand *use : getOutsideUses(group))
    if (getPosition(use->getOwner()) < getPosition(first))
      first = block.findAncestorOpInBlock(*use->getOwner());
  return first;
}

/// The tensors that the two groups would read and write in memory as one.
size_t FusionPlan::countOperands(const Group &first,
                                 const Group &second) const {
  auto isOutside = [&](Operation *op) {
    return getGroup(op) != &first && getGroup(op) != &second;
  };
  llvm::SmallDenseSet<Value, maxOperands> operands;
  for (Member member :
       llvm::concat<const Member>(first.members, second.members)) {
    for (Value input : member.op.getInputs())
      if (isOutside(input.getDefiningOp()))
        operands.insert(input);
    for (Value result : member.op.getResults())
      if (llvm::any_of(result.getUsers(), isOutside))
        operands.insert(result);
  }
  return operands.size();
}

/// Returns the loops of `from` in terms of those of `into`, if `from` may move
/// down into it. `loops` is that map where the caller has chosen it, else null.
FailureOr<AffineMap> FusionPlan::alignLoops(const Group &from,
                                            const Group &into, AffineMap loops,
                                            Explainer whyNot) const {
  assert(from.position < into.position && "a group only moves down");
  auto refuse = [&](const char *format, auto... numbers) {
    if (whyNot)
      whyNot(getLoc(from), {getLoc(into), "the consumer is here"},
             "not fused into its consumer: {0}",
             llvm::formatv(format, numbers...));
    return failure();
  };
  if (into.position > from.latestPosition)
    return refuse("it would pass an update of a tensor that it reads, or an op "
                  "that relies on its checks");
  if (int64_t cost = from.cost + into.cost; cost > maxCost)
    return refuse("the kernel would have a cost of {0} (limit {1})", cost,
                  maxCost);
  if (size_t count = from.members.size() + into.members.size();
      count > maxMembers)
    return refuse("the kernel would have {0} ops (limit {1})", count,
                  maxMembers);

  for (OpOperand *use : getOutsideUses(from)) {
    if (getPosition(use->getOwner()) > into.position)
      continue;
    auto user = dyn_cast<linalg::GenericOp>(use->getOwner());
    if (getGroup(user) != &into)
      return refuse("a gather or an earlier op needs all of its result");
    if (user.isDpsInit(use))
      return refuse("its result is the consumer's initial value");
    auto result = cast<OpResult>(use->get());
    AffineMap written =
        getMap(*cast<linalg::GenericOp>(result.getOwner())
                    .getDpsInitOperand(result.getResultNumber()));
    if (!written.isPermutation())
      return refuse("a reduction is complete only after its last iteration");
    AffineMap read = getMap(*use);
    if (!read.isPermutation())
      return refuse("the consumer does not read each element exactly once");
    AffineMap implied = inversePermutation(written).compose(read);
    if (loops && loops != implied)
      return refuse("the consumer reads it in two different orders");
    loops = implied;
  }
  assert(loops && "expected a consumer, or a sibling with its loops");
  if (size_t count = countOperands(from, into); count > maxOperands)
    return refuse("the kernel would have {0} operands (limit {1})", count,
                  maxOperands);
  return loops;
}

void FusionPlan::merge(Group &from, Group &into, AffineMap loops) {
  assert(loops.isPermutation() && "expected groups with the same loops");
  for (const Member &member : std::exchange(from.members, {})) {
    into.members.push_back({member.op, member.loops.compose(loops)});
    groupOf[member.op] = &into;
  }
  into.cost += from.cost;
  into.latestPosition = std::min(into.latestPosition, from.latestPosition);
}

/// Merges `group` into that of `consumer`, its first user, if it can.
void FusionPlan::mergeIntoConsumer(Group &group, Operation *consumer,
                                   Explainer whyNot) {
  Group *into = getGroup(consumer);
  if (!into) {
    if (auto generic = dyn_cast<linalg::GenericOp>(consumer);
        whyNot && isPrepared(generic))
      whyNot(getLoc(group), {consumer->getLoc(), "the consumer is here"},
             "not fused into its consumer: that {0}", findObstacle(generic));
    return;
  }
  FailureOr<AffineMap> loops = alignLoops(group, *into, AffineMap(), whyNot);
  if (failed(loops))
    return;
  if (explain)
    explain(getLoc(group), {consumer->getLoc(), "the consumer is here"},
            "fused into its consumer: the kernel has a cost of {0} (limit {1}) "
            "and {2} operands (limit {3})",
            group.cost + into->cost, maxCost, countOperands(group, *into),
            maxOperands);
  merge(group, *into, *loops);
}

/// Merges `group` into a later one that reads one of its large inputs.
void FusionPlan::mergeIntoSibling(Group &group) {
  // The limit keeps the time linear when a tensor has many readers.
  constexpr ptrdiff_t maxCandidates = 8;
  for (Member member : llvm::to_vector(group.members)) {
    for (OpOperand *input : member.op.getDpsInputOperands()) {
      auto found = readers.find(input->get());
      if (found == readers.end() || !getMap(*input).isPermutation())
        continue;
      ArrayRef<OpOperand *> later = found->second;
      later = {llvm::partition_point(later,
                                     [&](OpOperand *reader) {
                                       return positions[reader->getOwner()] <=
                                              positions[member.op];
                                     }),
               later.end()};
      for (OpOperand *reader : later.take_front(maxCandidates)) {
        Group &sibling = *getGroup(reader->getOwner());
        if (sibling.position <= group.position)
          continue;
        FailureOr<AffineMap> loops = alignLoops(
            group, sibling,
            inversePermutation(getMap(*input)).compose(getMap(*reader)),
            Explainer());
        if (failed(loops))
          continue;
        explain(member.op.getLoc(),
                {reader->getOwner()->getLoc(), "the sibling is here"},
                "fused with a sibling: both read a tensor of {0}",
                Bytes{estimateBytes(input->get())});
        return merge(group, sibling, *loops);
      }
    }
  }
}

void FusionPlan::formGroups() {
  // First the merges that keep a tensor out of memory altogether, because all
  // its users are in one group. The next round tries the rest again, and gives
  // the reasons.
  for (Group &group : llvm::reverse(groups)) {
    Operation *consumer = findFirstUser(group);
    if (llvm::all_of(getOutsideUses(group), [&](OpOperand *use) {
          return getGroup(use->getOwner()) == getGroup(consumer);
        }))
      mergeIntoConsumer(group, consumer, /*whyNot=*/Explainer());
  }
  // Then those where a tensor is still written, but is read once less.
  for (Group &group : groups)
    mergeIntoConsumer(group, findFirstUser(group), /*whyNot=*/explain);
  for (Group &group : groups)
    mergeIntoSibling(group);
}

void FusionPlan::fuseGroups() {
  IRRewriter rewriter(block.getParent()->getContext());
  for (Group &group : groups) {
    if (group.members.size() < 2)
      continue;
    llvm::sort(group.members, [&](const Member &lhs, const Member &rhs) {
      return positions[lhs.op] < positions[rhs.op];
    });
    linalg::GenericOp last = group.members.back().op;
    assert(group.members.back().loops.isIdentity() &&
           "a group has the loops of its last member");
    rewriter.setInsertionPoint(last);
    Location loc = rewriter.getFusedLoc(llvm::map_to_vector(
        group.members, [](Member member) { return member.op.getLoc(); }));
    GenericBuilder builder(rewriter, loc, getLoopSizes(rewriter, last));
    SmallVector<Value> outputs;
    for (Member member : group.members) {
      // A reduction needs its output as an accumulator, even if it is unused.
      auto isOutput = [&](OpResult result) {
        return !member.op.getIndexingMapMatchingResult(result)
                    .isPermutation() ||
               llvm::any_of(result.getUsers(), [&](Operation *user) {
                 return getGroup(user) != &group;
               });
      };
      llvm::append_range(
          outputs, llvm::make_filter_range(member.op.getResults(), isOutput));
      builder.add(member.op, member.loops, isOutput);
    }
    rewriter.replaceAllUsesWith(outputs, builder.finish());
    for (Member member : llvm::reverse(group.members)) {
      groupOf.erase(member.op);
      rewriter.eraseOp(member.op);
    }
  }
}

namespace {
struct FuseGenerics : impl::CpuFuseGenericsPassBase<FuseGenerics> {
  using Base::Base;

  void rewrite(ModuleOp module) override {
    for (Block *block : getStraightLineBlocks(module)) {
      FusionPlan plan(*block, Explainer(explain));
      plan.formGroups();
      plan.fuseGroups();
    }
  }
};
} // namespace

} // namespace mlir::tad::cpu
