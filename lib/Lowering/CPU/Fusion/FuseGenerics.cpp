// Decides on a graph which generics share a loop nest, then emits each nest.
//
// A group stands where its last member does. It only ever moves down, and no
// further than its first user, so the groups cannot form a cycle.

#include "GenericBuilder.h"
#include "Generics.h"
#include "Lowering/CPU/Bodies.h"
#include "Lowering/CPU/Target.h"
#include "Steps.h"
#include "tensorad/Dialect/Decompose.h"

#include "mlir/Dialect/SCF/IR/SCF.h"

#include <deque>

namespace mlir::tad::cpu {
namespace {

/// Beyond these a kernel runs out of registers, and LLVM's time grows faster
/// than the code does.
constexpr int64_t maxCost = 384;
constexpr size_t maxMembers = 128;
constexpr size_t maxOperands = 32;

struct Member {
  linalg::GenericOp op;
  /// The member's loops in terms of the group's.
  AffineMap loops;
};

struct Group {
  SmallVector<Member, 1> members;
  unsigned position;
  /// The last position to which the group may move.
  unsigned deadline;
  int64_t cost;
};

class Planner {
public:
  explicit Planner(Block &block);
  void plan();
  void emit();

private:
  Group *getGroup(Operation *op) const { return groupOf.lookup(op); }
  unsigned getPosition(Operation *op) const;
  AffineMap getMap(OpOperand &operand) const;
  SmallVector<OpOperand *> getOutsideUses(const Group &group) const;
  Operation *findFirstUser(const Group &group) const;
  size_t countOperands(const Group &first, const Group &second) const;
  bool merge(Group &from, Group &into, AffineMap loops = {});
  void mergeWithSibling(Group &group);
  void findDeadlines();

  Block &block;
  DenseMap<Operation *, unsigned> positions;
  std::deque<Group> groups;
  DenseMap<Operation *, Group *> groupOf;
  /// The members that read each large tensor pointwise, in order.
  DenseMap<Value, SmallVector<OpOperand *>> readers;
};

} // namespace

static bool isFusible(linalg::GenericOp op) {
  return op && op.hasPureTensorSemantics() && hasKernelForm(op) &&
         !isContraction(op) && !isOrdered(op);
}

static bool isLarge(Type type) {
  auto tensor = cast<RankedTensorType>(type);
  return !tensor.hasStaticShape() || tensor.getNumElements() >= 1024;
}

Planner::Planner(Block &block) : block(block) {
  for (Operation &op : block) {
    unsigned position = positions.size();
    positions[&op] = position;
    auto generic = dyn_cast<linalg::GenericOp>(op);
    if (!isFusible(generic))
      continue;
    auto loops = AffineMap::getMultiDimIdentityMap(generic.getNumLoops(),
                                                   op.getContext());
    groupOf[&op] = &groups.emplace_back(
        Group{{{generic, loops}}, position, ~0U, getCost(*generic.getBody())});
    for (OpOperand *input : generic.getDpsInputOperands())
      if (generic.getMatchingIndexingMap(input).isPermutation() &&
          readsElements(*input) && isLarge(input->get().getType()))
        readers[input->get()].push_back(input);
  }
  findDeadlines();
}

/// Whether `use` is a destination, which its owner would like to overwrite.
static bool isOverwritten(OpOperand &use) {
  if (!isa<TensorType>(use.get().getType()) || !readsElements(use))
    return false;
  auto op = dyn_cast<DestinationStyleOpInterface>(use.getOwner());
  return op ? op.isDpsInit(&use)
            : isa<scf::ForOp, scf::WhileOp>(use.getOwner());
}

/// A group may not pass an op that overwrites what it reads, which would then
/// need a copy. One that checks something may not pass what relies on that.
void Planner::findDeadlines() {
  DenseMap<Value, unsigned> nextWriter;
  unsigned nextUnchecked = ~0U;
  for (Operation &op : llvm::reverse(block)) {
    if (Group *group = getGroup(&op)) {
      if (!isMemoryEffectFree(&op))
        group->deadline = nextUnchecked;
      op.walk([&](Operation *inner) {
        for (Value operand : inner->getOperands())
          if (isa<TensorType>(operand.getType()))
            group->deadline = std::min(
                group->deadline, nextWriter.lookup_or(getViewed(operand), ~0U));
      });
    }
    op.walk([&](Operation *inner) {
      if (isa<tensor::ExtractOp, tensor::InsertOp, tensor::ExtractSliceOp,
              tensor::InsertSliceOp>(inner) ||
          !isPure(inner))
        nextUnchecked = positions[&op];
      for (OpOperand &use : inner->getOpOperands())
        if (isOverwritten(use))
          nextWriter[use.get()] = positions[&op];
    });
  }
}

unsigned Planner::getPosition(Operation *op) const {
  op = block.findAncestorOpInBlock(*op);
  Group *group = getGroup(op);
  return group ? group->position : positions.lookup(op);
}

/// How the loops of its group index an operand of a member.
AffineMap Planner::getMap(OpOperand &operand) const {
  const Member *member =
      llvm::find_if(getGroup(operand.getOwner())->members, [&](Member member) {
        return member.op == operand.getOwner();
      });
  linalg::GenericOp op = member->op;
  return op.getMatchingIndexingMap(&operand).compose(member->loops);
}

SmallVector<OpOperand *> Planner::getOutsideUses(const Group &group) const {
  SmallVector<OpOperand *> uses;
  for (const Member &member : group.members)
    for (OpOperand &use : member.op->getUses())
      if (getGroup(use.getOwner()) != &group)
        uses.push_back(&use);
  return uses;
}

Operation *Planner::findFirstUser(const Group &group) const {
  Operation *first = block.getTerminator();
  for (OpOperand *use : getOutsideUses(group))
    if (getPosition(use->getOwner()) < getPosition(first))
      first = block.findAncestorOpInBlock(*use->getOwner());
  return first;
}

size_t Planner::countOperands(const Group &first, const Group &second) const {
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

/// Moves `from` down into `into`, if that reads it only pointwise. `loops` are
/// those of `from` in terms of `into`'s, where that is already decided.
bool Planner::merge(Group &from, Group &into, AffineMap loops) {
  if (into.position > from.deadline || from.cost + into.cost > maxCost ||
      from.members.size() + into.members.size() > maxMembers)
    return false;
  for (OpOperand *use : getOutsideUses(from)) {
    if (getPosition(use->getOwner()) > into.position)
      continue;
    auto user = dyn_cast<linalg::GenericOp>(use->getOwner());
    if (getGroup(user) != &into || user.isDpsInit(use))
      return false;
    auto result = cast<OpResult>(use->get());
    AffineMap written =
        getMap(*cast<linalg::GenericOp>(result.getOwner())
                    .getDpsInitOperand(result.getResultNumber()));
    AffineMap read = getMap(*use);
    if (!written.isPermutation() || !read.isPermutation())
      return false;
    AffineMap implied = inversePermutation(written).compose(read);
    if (loops && loops != implied)
      return false;
    loops = implied;
  }
  if (!loops || countOperands(from, into) > maxOperands)
    return false;

  for (const Member &member : std::exchange(from.members, {})) {
    into.members.push_back({member.op, member.loops.compose(loops)});
    groupOf[member.op] = &into;
  }
  into.cost += from.cost;
  into.deadline = std::min(into.deadline, from.deadline);
  return true;
}

void Planner::mergeWithSibling(Group &group) {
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
        if (sibling.position > group.position &&
            merge(group, sibling,
                  inversePermutation(getMap(*input)).compose(getMap(*reader))))
          return;
      }
    }
  }
}

void Planner::plan() {
  // First the merges that keep a tensor out of memory altogether.
  for (Group &group : llvm::reverse(groups)) {
    Group *user = getGroup(findFirstUser(group));
    if (user && llvm::all_of(getOutsideUses(group), [&](OpOperand *use) {
          return getGroup(use->getOwner()) == user;
        }))
      merge(group, *user);
  }
  // Then those that save reading one.
  for (Group &group : groups)
    if (Group *user = getGroup(findFirstUser(group)))
      merge(group, *user);
  for (Group &group : groups)
    mergeWithSibling(group);
}

void Planner::emit() {
  IRRewriter rewriter(block.getParent()->getContext());
  for (Group &group : groups) {
    if (group.members.size() < 2)
      continue;
    llvm::sort(group.members, [&](const Member &lhs, const Member &rhs) {
      return positions[lhs.op] < positions[rhs.op];
    });
    linalg::GenericOp last = group.members.back().op;
    rewriter.setInsertionPoint(last);
    Location loc = rewriter.getFusedLoc(llvm::map_to_vector(
        group.members, [](Member member) { return member.op.getLoc(); }));
    GenericBuilder builder(rewriter, loc, getLoopSizes(rewriter, last));
    SmallVector<Value> kept;
    for (Member member : group.members) {
      auto keeps = [&](OpResult result) {
        return !member.op.getIndexingMapMatchingResult(result)
                    .isPermutation() ||
               llvm::any_of(result.getUsers(), [&](Operation *user) {
                 return getGroup(user) != &group;
               });
      };
      llvm::append_range(
          kept, llvm::make_filter_range(member.op.getResults(), keeps));
      builder.add(member.op, member.loops, keeps);
    }
    rewriter.replaceAllUsesWith(kept, builder.finish());
    for (Member member : llvm::reverse(group.members)) {
      groupOf.erase(member.op);
      rewriter.eraseOp(member.op);
    }
  }
}

void fuseGroups(Block &block) {
  Planner planner(block);
  planner.plan();
  planner.emit();
}

} // namespace mlir::tad::cpu
