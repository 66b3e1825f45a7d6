#include "tensorad/Dialect/Dependence.h"
#include "tensorad/Dialect/Calls.h"

#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/Transforms/RegionUtils.h"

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

static bool isBuffer(Value value) {
  return isa<BaseMemRefType, PtrLikeTypeInterface>(value.getType()) ||
         value.getType().getDialect().getNamespace() == "llvm";
}

static bool isBitcast(Operation *op) {
  return op->getName().stripDialect() == "bitcast";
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

/// The conditions and bounds of `op`: what it uses, and does not pass on.
static SmallVector<Value> getControls(RegionBranchOpInterface op) {
  RegionBranchSuccessorMapping mapping;
  op.getSuccessorOperandInputMapping(mapping);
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

class Dependence::Builder {
public:
  Builder(Dependence &graph, Flow flow) : graph(graph), flow(flow) {}

  void add(Operation *op) {
    auto structured = dyn_cast<linalg::LinalgOp>(op);
    if (structured && structured.hasPureTensorSemantics() &&
        flow == Flow::Derivative)
      addStructured(structured);
    else if (isa<RegionBranchOpInterface>(op) &&
             !isa<scf::ForallOp, scf::ParallelOp>(op))
      addControlFlow(cast<RegionBranchOpInterface>(op));
    else if (!op->hasTrait<OpTrait::IsTerminator>())
      addOpaque(op);
  }

private:
  /// Views of one buffer are one node, and so are the reads of one global.
  Value getNode(Value value) {
    if (!isBuffer(value))
      return value;
    while (auto view = value.getDefiningOp<ViewLikeOpInterface>())
      value = view.getViewSource();
    if (auto global = value.getDefiningOp<memref::GetGlobalOp>())
      return globals.try_emplace(global.getNameAttr(), value).first->second;
    return value;
  }

  bool flows(Value from, Value to, bool keepsBits) const {
    if (flow == Flow::Batch)
      return true;
    Type source = getElementTypeOrSelf(from), target = getElementTypeOrSelf(to);
    // An index may hold bits, but as a position it passes no derivative on.
    if (!target.isIntOrIndex())
      return keepsBits || !source.isIndex();
    return !target.isInteger(1) && (keepsBits || source.isIntOrIndex());
  }

  void link(Value from, Value to, Operation *op) {
    graph.forward[from].push_back({to, op});
    graph.backward[to].push_back({from, op});
  }

  void connect(Value from, Value to, Operation *op, bool keepsBits = false) {
    if (!flows(from, to, keepsBits) || getNode(from) == getNode(to))
      return;
    link(getNode(from), getNode(to), op);
    if (isBuffer(from) && isBuffer(to))
      link(getNode(to), getNode(from), op);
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
    RegionBranchSuccessorMapping mapping;
    op.getSuccessorOperandInputMapping(mapping);
    for (auto &[operand, inputs] : mapping)
      for (Value input : inputs)
        connect(operand->get(), input, op);
    for (Region &region : op->getRegions())
      for (Block &block : region)
        if (auto jump = dyn_cast<BranchOpInterface>(block.back()))
          addJump(jump);
    if (flow == Flow::Derivative)
      return;

    // Examples that are still running agree on what the regions receive, so a
    // condition or a bound reaches only the results.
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

  /// Everything that goes in may reach everything that comes out.
  void addOpaque(Operation *op) {
    SetVector<Value> sources;
    for (OpOperand &operand : op->getOpOperands())
      if (!isUsedForShapeOnly(operand))
        sources.insert(operand.get());
    getUsedValuesDefinedAbove(op->getRegions(), sources);

    SmallVector<Value> targets(op->getResults());
    for (Value operand : op->getOperands())
      if (isBuffer(operand) && !hasSingleEffect<MemoryEffects::Read>(op) &&
          !isMemoryEffectFree(op))
        targets.push_back(operand);
    bool isGlobal = mayAccessGlobal(op);
    // What a buffer holds also depends on whether, and how often, it is
    // written.
    if (flow == Flow::Batch &&
        (isGlobal || targets.size() > op->getNumResults()))
      for (auto guard = op->getParentOfType<RegionBranchOpInterface>(); guard;
           guard = guard->getParentOfType<RegionBranchOpInterface>())
        sources.insert_range(getControls(guard));

    for (Region &region : op->getRegions()) {
      for (Block &block : region) {
        llvm::append_range(targets, block.getArguments());
        if (!block.empty())
          block.back().walk([&](Operation *last) {
            sources.insert_range(last->getOperands());
          });
      }
    }

    bool keepsBits =
        isa<func::CallOp>(op) ? anyReachableOp(op, isBitcast) : isBitcast(op);
    for (Value source : sources)
      for (Value target : targets)
        if (source != target)
          connect(source, target, op, keepsBits);
    if (isGlobal)
      addGlobalAccess(op, sources.getArrayRef());
  }

  /// The null value stands for all the globals that are reached by name.
  void addGlobalAccess(Operation *op, ArrayRef<Value> arguments) {
    for (Value argument : arguments)
      link(getNode(argument), Value(), op);
    for (Value result : op->getResults())
      if (flows(result, result, /*keepsBits=*/false) &&
          (flow == Flow::Batch || !getElementTypeOrSelf(result).isIndex()))
        link(Value(), getNode(result), op);
    if (std::exchange(areGlobalsShared, true))
      return;
    op->getParentOfType<func::FuncOp>().walk([&](memref::GetGlobalOp global) {
      link(getNode(global), Value(), global);
      link(Value(), getNode(global), global);
    });
  }

  Dependence &graph;
  Flow flow;
  DenseMap<Attribute, Value> globals;
  bool areGlobalsShared = false;
};

Dependence::Dependence(Block &block, Flow flow,
                       function_ref<bool(Operation *)> isBarrier) {
  Builder builder(*this, flow);
  block.walk([&](Operation *op) {
    if (!isBarrier(op))
      builder.add(op);
  });
}

DenseSet<Value> Dependence::reach(const Edges &edges, ArrayRef<Value> start) {
  DenseSet<Value> reached(llvm::from_range, start);
  SmallVector<Value> pending(start);
  while (!pending.empty()) {
    auto found = edges.find(pending.pop_back_val());
    if (found == edges.end())
      continue;
    for (const Edge &edge : found->second)
      if (reached.insert(edge.other).second)
        pending.push_back(edge.other);
  }
  return reached;
}

DenseSet<Value> Dependence::findDependents(ArrayRef<Value> sources) const {
  return reach(forward, sources);
}

DenseSet<Value> Dependence::findDependencies(ArrayRef<Value> sinks) const {
  return reach(backward, sinks);
}

SmallVector<Operation *>
Dependence::findOpsAmong(const DenseSet<Value> &values) const {
  SmallVector<Operation *> ops;
  for (Value value : values)
    if (auto found = forward.find(value); found != forward.end())
      for (const Edge &edge : found->second)
        if (values.contains(edge.other))
          ops.push_back(edge.op);
  return ops;
}
