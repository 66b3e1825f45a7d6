#include "MemoryDependence.h"

#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/IR/TypeUtilities.h"
#include "mlir/Interfaces/ControlFlowInterfaces.h"
#include "mlir/Interfaces/LoopLikeInterface.h"

using namespace mlir;
using namespace mlir::tad;

void Dependence::MemoryBuilder::addUse(Operation *op, MemoryAccess access,
                                       ArrayRef<Value> sources,
                                       ArrayRef<Value> targets) {
  if (!access.isUnknown && access.places.empty())
    return;
  // Unless the handles have element types, assume that the memory may hold
  // floats, or integers with their bits.
  auto contents = llvm::filter_to_vector<2>(op->getOperandTypes(), isHandle);
  if (contents.empty() || access.isNamed ||
      !llvm::all_of(contents, llvm::IsaPred<ShapedType>))
    contents = {Float64Type::get(op->getContext()),
                IntegerType::get(op->getContext(), 64)};
  uses.push_back({op, std::move(access), llvm::to_vector(sources),
                  llvm::to_vector(targets), std::move(contents), uses.size()});
}

void Dependence::MemoryBuilder::finish() {
  if (llvm::none_of(uses, [](const Use &use) { return use.access.writes; }))
    return;
  Operation *root = block.getParentOp();
  while (!root->hasTrait<OpTrait::IsIsolatedFromAbove>() && root->getParentOp())
    root = root->getParentOp();
  Aliases aliases(root, accesses);
  for (Use &use : uses) {
    for (MemoryPlace place : use.access.places) {
      use.classes.insert(aliases.getClass(place));
      use.isExposed |= aliases.isExposed(place);
    }
    if (use.access.writes)
      addWrite(use);
  }
  for (const Use &use : uses)
    addRead(use);
}

Dependence::Node Dependence::MemoryBuilder::addState(History &history,
                                                     const Use &use,
                                                     bool isUnknown) {
  // For a derivative, an unknown effect gives a warning where a known one is an
  // error. A batch can always fall back on a loop, so it treats the two alike.
  graph.states.push_back({use.op, isUnknown && flow == Flow::Derivative});
  Node state = {Value(), graph.states.size()};
  if (!history.empty())
    graph.link(history.back().second, state, nullptr);
  history.emplace_back(use.position, state);
  for (Value source : use.sources)
    if (llvm::any_of(use.contents, [&](Type held) {
          return flows(flow, source.getType(), held);
        }))
      graph.link({source, 0}, state, use.op);
  return state;
}

void Dependence::MemoryBuilder::addWrite(Use &use) {
  if (use.access.isUnknown) {
    Node state = addState(unknownWrites, use, /*isUnknown=*/true);
    // It may copy from memory that it does not name.
    if (!exposedWrites.empty())
      graph.link(exposedWrites.back().second, state, nullptr);
  }
  for (MemoryPlace place : use.classes)
    use.written.push_back(addState(writes[place], use, /*isUnknown=*/false));
  if (!use.isExposed)
    return;
  Node exposed = addState(exposedWrites, use, /*isUnknown=*/true);
  for (Node state : use.written)
    graph.link(state, exposed, nullptr);
}

/// Whether `op` may keep its regions to run them later, as a closure or a task
/// does.
static bool mayDefer(Operation *op) {
  return !isa<LoopLikeOpInterface, scf::IfOp, scf::IndexSwitchOp>(op) &&
         llvm::any_of(op->getResultTypes(), [](Type type) {
           return isa<FunctionType>(type) ||
                  (isHandle(type) && !isa<BaseMemRefType>(type));
         });
}

/// Whether what `region` holds may run again before its op ends.
static bool mayRepeat(Region *region) {
  Operation *op = region->getParentOp();
  auto branch = dyn_cast<RegionBranchOpInterface>(op);
  return !branch || isa<LoopLikeOpInterface>(op) || !region->hasOneBlock() ||
         branch.isRepetitiveRegion(region->getRegionNumber());
}

/// How many of the uses may run before `use` does.
size_t Dependence::MemoryBuilder::countEarlierUses(const Use &use) const {
  size_t count = use.position;
  for (Operation *op = use.op; op->getBlock() != &block;
       op = op->getParentOp()) {
    if (mayDefer(op->getParentOp()))
      return uses.size();
    if (mayRepeat(op->getParentRegion()))
      count = numUsesAtEnd.lookup(op->getParentOp());
  }
  return count;
}

/// The last state of `history` that the first `numUses` uses lead to.
std::optional<Dependence::Node>
Dependence::MemoryBuilder::findState(const History &history, size_t numUses) {
  const auto *after = llvm::partition_point(
      history, [&](const auto &write) { return write.first < numUses; });
  if (after == history.begin())
    return std::nullopt;
  return std::prev(after)->second;
}

void Dependence::MemoryBuilder::addRead(const Use &use) {
  const MemoryAccess &access = use.access;
  for (MemoryPlace place : use.classes) {
    if (flow == Flow::Batch)
      addSharing(use, writes[place]);
    else
      addReadThroughHandle(use, writes[place]);
  }
  // A read after the exits of a batch sees what all the examples have left, so
  // it does not differ between them.
  if (!access.reads ||
      (flow == Flow::Batch && use.position >= numUsesAtLastBarrier))
    return;
  if (access.isUnknown || use.isExposed)
    addUnknownRead(use, unknownWrites);
  if (access.isUnknown)
    addUnknownRead(use, exposedWrites);
}

void Dependence::MemoryBuilder::addReadThroughHandle(const Use &use,
                                                     const History &history) {
  // An op that takes a handle and declares no read may give a view, through
  // which later writes are seen too.
  bool isView = (!use.access.reads && !use.access.writes) ||
                use.op->getName().getStringRef() == "bufferization.to_tensor";
  std::optional<Node> state =
      findState(history, isView ? uses.size() : countEarlierUses(use));
  if (!state || (!isView && !use.access.reads))
    return;
  // It may copy from one of its places to another.
  if (use.written.size() > 1)
    for (Node copy : use.written)
      graph.link(*state, copy, use.op);
  for (Value target : use.targets) {
    // A result of another dialect's type may be a copy of what was read.
    Type type = target.getType();
    if (getElementTypeOrSelf(type).isIndex() || isa<BaseMemRefType>(type) ||
        (isView && isHandle(type)))
      continue;
    if (llvm::any_of(use.contents,
                     [&](Type held) { return flows(flow, held, type); }))
      graph.link(*state, {target, 0}, use.op);
  }
}

/// Memory that an example writes differs between examples from the start, and
/// so does each handle of it.
void Dependence::MemoryBuilder::addSharing(const Use &use,
                                           const History &history) {
  if (history.empty())
    return;
  Node last = history.back().second;
  for (Node copy : use.written)
    graph.link(last, copy, use.op);
  for (Value target : use.targets)
    graph.link(last, {target, 0}, use.op);
  for (Value operand : use.op->getOperands())
    if (isHandle(operand.getType()))
      graph.link(last, {operand, 0}, nullptr);
  if (use.access.isNamed)
    graph.link(last, {Value(), 0}, nullptr);
}

void Dependence::MemoryBuilder::addUnknownRead(const Use &use,
                                               const History &history) {
  std::optional<Node> state = findState(history, countEarlierUses(use));
  if (!state || use.targets.empty())
    return;
  if (flow == Flow::Batch)
    graph.link(*state, {Value(), 0}, nullptr);
  for (Value target : use.targets)
    if (flow == Flow::Batch || (!getElementTypeOrSelf(target).isIntOrIndex() &&
                                !isa<BaseMemRefType>(target.getType())))
      graph.link(*state, {target, 0}, use.op);
}
