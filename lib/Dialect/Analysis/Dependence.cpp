#include "tensorad/Dialect/Dependence.h"
#include "Dialect/IR/Compatibility.h"
#include "MemoryDependence.h"
#include "tensorad/Dialect/Calls.h"

#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/Transforms/RegionUtils.h"
#include "llvm/ADT/SetOperations.h"

using namespace mlir;
using namespace mlir::tad;

bool tad::coversOnce(AffineMap map, ArrayRef<int64_t> shape,
                     ArrayRef<int64_t> loopSizes) {
  if (!map.isProjectedPermutation(/*allowZeroInResults=*/true))
    return false;
  for (auto [index, size] : llvm::zip(map.getResults(), shape))
    if (!isa<AffineDimExpr>(index) && size != 1)
      return false;
  return llvm::all_of(llvm::seq(map.getNumDims()), [&](unsigned loop) {
    return map.isFunctionOfDim(loop) || loopSizes[loop] == 1;
  });
}

bool tad::isWrittenOnce(linalg::LinalgOp op, OpOperand &init) {
  return coversOnce(op.getMatchingIndexingMap(&init), op.getShape(&init),
                    op.getStaticLoopRanges());
}

bool tad::isUsedForShapeOnly(OpOperand &operand) {
  Operation *op = operand.getOwner();
  if (isa<tensor::DimOp, tensor::RankOp>(op))
    return operand.getOperandNumber() == 0;
  if (auto softmax = dyn_cast<linalg::SoftmaxOp>(op))
    return softmax.hasPureTensorSemantics() && softmax.isDpsInit(&operand);
  auto structured = dyn_cast<linalg::LinalgOp>(op);
  if (!structured || !structured.hasPureTensorSemantics() ||
      !isa<RankedTensorType>(operand.get().getType()) ||
      structured.payloadUsesValueFromOperand(&operand))
    return false;
  return structured.isDpsInput(&operand) || isWrittenOnce(structured, operand);
}

SetVector<Value> tad::getUsedValues(Operation *op) {
  SetVector<Value> used(op->operand_begin(), op->operand_end());
  getUsedValuesDefinedAbove(op->getRegions(), used);
  return used;
}

/// Whether `op` takes the buffer of a global, or has an effect on one by name.
static bool accessesGlobal(Operation *op) {
  SmallVector<MemoryEffects::EffectInstance> effects;
  if (auto withEffects = dyn_cast<MemoryEffectOpInterface>(op))
    withEffects.getEffects(effects);
  return isa<memref::GetGlobalOp>(op) ||
         llvm::any_of(effects, [](const MemoryEffects::EffectInstance &effect) {
           return effect.getSymbolRef();
         });
}

bool tad::mayAccessGlobal(Operation *op) {
  if (isa<func::CallIndirectOp>(op))
    return anyReachableOp(SymbolTable::getNearestSymbolTable(op),
                          accessesGlobal);
  if (!isa<func::CallOp>(op))
    return !isa<memref::GetGlobalOp>(op) && accessesGlobal(op);
  return anyReachableOp(op, [](Operation *nested) {
    return isa<func::CallIndirectOp>(nested) ? mayAccessGlobal(nested)
                                             : accessesGlobal(nested);
  });
}

/// The conditions and bounds of `op`: the operands, its own and its
/// terminators', that it does not forward.
static SmallVector<Value> getControls(RegionBranchOpInterface op) {
  RegionBranchSuccessorMapping mapping = compat::getForwardedOperands(op);
  SmallVector<Value> controls;
  auto addFrom = [&](Operation &user) {
    for (OpOperand &operand : user.getOpOperands())
      if (!mapping.contains(&operand))
        controls.push_back(operand.get());
  };
  addFrom(*op);
  for (Region &region : op->getRegions())
    for (Block &block : region)
      addFrom(block.back());
  return controls;
}

bool Dependence::flows(Flow flow, Type from, Type to, bool keepsBits) {
  if (flow == Flow::Batch)
    return true;
  Type source = getElementTypeOrSelf(from), target = getElementTypeOrSelf(to);
  // Integers carry a derivative only as the bits of a float: from a bitcast,
  // through other integers, and back. An index that is used as a position does
  // not pass them on, and neither does the `i1` of a comparison.
  if (!target.isIntOrIndex())
    return keepsBits || !source.isIndex();
  return !target.isInteger(1) && (keepsBits || source.isIntOrIndex());
}

void Dependence::link(Node from, Node to, Operation *op) {
  forward[from].push_back({to, op});
  backward[to].push_back({from, op});
}

class Dependence::Builder {
public:
  Builder(Dependence &graph, Block &block, Flow flow)
      : graph(graph), flow(flow), memory(graph, block, flow) {}

  void add(Operation *op) {
    auto structured = dyn_cast<linalg::LinalgOp>(op);
    if (structured && structured.hasPureTensorSemantics() &&
        flow == Flow::Derivative)
      addStructured(structured);
    else if (isa<RegionBranchOpInterface>(op) &&
             !isa<scf::ForallOp, scf::ParallelOp>(op))
      addControlFlow(cast<RegionBranchOpInterface>(op));
    else if (!op->hasTrait<OpTrait::IsTerminator>() || op->getNumSuccessors())
      addOpaque(op);
    if (op->getNumRegions())
      memory.endRegions(op);
  }

  void addBarrier() { memory.addBarrier(); }
  void finish() { memory.finish(); }

private:
  void connect(Value from, Value to, Operation *op, bool keepsBits = false) {
    if (from != to && flows(flow, from.getType(), to.getType(), keepsBits))
      graph.link({from, 0}, {to, 0}, op);
  }

  void addStructured(linalg::LinalgOp op) {
    for (OpOperand *operand : op.getOpOperandsMatchingBBargs())
      connect(operand->get(), op.getMatchingBlockArgument(operand), op);
    for (auto [init, yielded, result] :
         llvm::zip(op.getDpsInitsMutable(), op.getBlock()->back().getOperands(),
                   op->getResults())) {
      connect(yielded, result, op);
      if (isWrittenOnce(op, init))
        continue;
      connect(init.get(), result, op);
      connect(yielded, op.getMatchingBlockArgument(&init), op);
    }
  }

  void addControlFlow(RegionBranchOpInterface op) {
    RegionBranchSuccessorMapping mapping = compat::getForwardedOperands(op);
    for (auto &[operand, inputs] : mapping)
      for (Value input : inputs)
        connect(operand->get(), input, op);
    if (flow == Flow::Derivative)
      return;

    // A condition or a bound decides only which examples run a region, and not
    // what those receive. So it reaches the results, but no block argument.
    for (Value control : getControls(op))
      for (Value result : op->getResults())
        connect(control, result, op);
    if (auto loop = dyn_cast<scf::ForOp>(*op))
      for (Value source : {loop.getLowerBound(), loop.getStep()})
        connect(source, loop.getInductionVar(), op);
  }

  void addJump(BranchOpInterface op) {
    for (OpOperand &operand : op->getOpOperands())
      if (std::optional<BlockArgument> argument =
              op.getSuccessorBlockArgument(operand.getOperandNumber()))
        connect(operand.get(), *argument, op);
  }

  /// For an op of unknown structure: every result and block argument may depend
  /// on every value that it uses.
  void addOpaque(Operation *op) {
    if (auto jump = dyn_cast<BranchOpInterface>(op))
      return addJump(jump);
    SetVector<Value> sources;
    for (OpOperand &operand : op->getOpOperands())
      if (!isUsedForShapeOnly(operand))
        sources.insert(operand.get());
    getUsedValuesDefinedAbove(op->getRegions(), sources);

    MemoryAccess access = memory.getAccess(op);
    // What memory holds also depends on whether, and how often, it is written.
    if (flow == Flow::Batch && access.writes && !access.places.empty())
      for (auto guard = op->getParentOfType<RegionBranchOpInterface>(); guard;
           guard = guard->getParentOfType<RegionBranchOpInterface>())
        sources.insert_range(getControls(guard));

    SmallVector<Value> targets(op->getResults());
    for (Block *successor : op->getSuccessors())
      llvm::append_range(targets, successor->getArguments());
    for (Region &region : op->getRegions()) {
      for (Block &nested : region) {
        llvm::append_range(targets, nested.getArguments());
        if (!nested.empty())
          nested.back().walk([&](Operation *last) {
            sources.insert_range(last->getOperands());
          });
      }
    }

    for (Value source : sources)
      for (Value target : targets)
        connect(source, target, op, access.reinterprets);
    memory.addUse(op, std::move(access), sources.getArrayRef(), targets);
  }

  Dependence &graph;
  Flow flow;
  MemoryBuilder memory;
};

Dependence::Dependence(Block &block, Flow flow,
                       function_ref<bool(Operation *)> isBarrier) {
  Builder builder(*this, block, flow);
  block.walk([&](Operation *op) {
    if (isBarrier(op))
      builder.addBarrier();
    else
      builder.add(op);
  });
  builder.finish();
}

DenseSet<Dependence::Node> Dependence::reach(const Edges &edges,
                                             ArrayRef<Value> start,
                                             Through through) const {
  SmallVector<Node> pending =
      llvm::map_to_vector(start, [](Value value) { return Node(value, 0); });
  DenseSet<Node> reached(llvm::from_range, pending);
  while (!pending.empty()) {
    auto found = edges.find(pending.pop_back_val());
    if (found == edges.end())
      continue;
    for (const Edge &edge : found->second) {
      unsigned state = edge.other.second;
      Through needed = Through::None;
      if (state)
        needed = states[state - 1].isUnknown ? Through::Any : Through::Known;
      if (needed <= through && reached.insert(edge.other).second)
        pending.push_back(edge.other);
    }
  }
  return reached;
}

static DenseSet<Value>
getValues(const DenseSet<std::pair<Value, unsigned>> &nodes) {
  DenseSet<Value> values(nodes.size());
  for (auto [value, state] : nodes)
    if (!state)
      values.insert(value);
  return values;
}

DenseSet<Value> Dependence::findDependents(ArrayRef<Value> sources) const {
  return getValues(reach(forward, sources));
}

DenseSet<Value> Dependence::findDependencies(ArrayRef<Value> sinks) const {
  return getValues(reach(backward, sinks));
}

SmallVector<Operation *>
Dependence::findOpsAmong(const DenseSet<Value> &values) const {
  DenseSet<Node> nodes;
  if (!states.empty()) {
    SmallVector<Value> ends(values.begin(), values.end());
    DenseSet<Node> read = reach(backward, ends);
    for (Node node : reach(forward, ends))
      if (node.second && read.contains(node))
        nodes.insert(node);
  }
  for (Value value : values)
    nodes.insert({value, 0});
  SmallVector<Operation *> ops;
  for (Node node : nodes)
    if (auto found = forward.find(node); found != forward.end())
      for (const Edge &edge : found->second)
        if (edge.op && nodes.contains(edge.other))
          ops.push_back(edge.op);
  return ops;
}

/// For a diagnostic: an op that reads `state`, or a later state, into a value
/// of `among`. An op whose result is not a handle is preferred.
Operation *Dependence::findReader(Node state,
                                  const DenseSet<Node> &among) const {
  Operation *reader = nullptr;
  SetVector<Node> reached;
  reached.insert(state);
  for (size_t next = 0; next < reached.size(); ++next) {
    for (const Edge &edge : forward.at(reached[next])) {
      if (!among.contains(edge.other))
        continue;
      if (edge.other.second) {
        reached.insert(edge.other);
        continue;
      }
      reader = edge.op;
      if (!isHandle(edge.other.first.getType()))
        return reader;
    }
  }
  assert(reader && "a state that leads to a value is read");
  return reader;
}

SmallVector<MemoryLink> Dependence::findMemoryLinks(ArrayRef<Value> sources,
                                                    ArrayRef<Value> sinks,
                                                    bool throughUnknown) const {
  if (states.empty())
    return {};
  Through through = throughUnknown ? Through::Any : Through::Known;
  DenseSet<Node> between = reach(forward, sources, through);
  llvm::set_intersect(between, reach(backward, sinks, through));
  DenseSet<Node> direct = reach(forward, sources, Through::None);
  SmallVector<MemoryLink> links;
  DenseSet<Operation *> writers;
  for (const DenseSet<Node> *written : {&direct, &between}) {
    for (auto [index, state] : llvm::enumerate(states)) {
      Node node = {Value(), index + 1};
      auto isWritten = [&](const Edge &edge) {
        return !edge.other.second && written->contains(edge.other);
      };
      if (between.contains(node) &&
          llvm::any_of(backward.at(node), isWritten) &&
          writers.insert(state.writer).second)
        links.push_back({state.writer, findReader(node, between)});
    }
  }
  return links;
}
