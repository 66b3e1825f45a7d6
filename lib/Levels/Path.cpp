#include "tensorad/Levels/Path.h"
#include "Dialect/Analysis/Walk.h"
#include "FindLevels.h"
#include "tensorad/Dialect/Ops.h"
#include "tensorad/Dialect/RuleInterfaces.h"
#include "tensorad/Dialect/Transforms/Lifting.h"
#include "tensorad/Dialect/Utils/ErasureListener.h"

#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "llvm/ADT/SetOperations.h"

using namespace mlir;
using namespace mlir::tad;

Dependence Level::getDependence() const {
  DenseSet<Operation *> isExit(llvm::from_range, exits);
  bool isBatch = kind == LevelKind::Batch;
  return {*block, isBatch ? Flow::Batch : Flow::Derivative, [&](Operation *op) {
            if (auto detach = dyn_cast<DetachOp>(op))
              return !isBatch && detach.getLevel().value_or(number) == number;
            return isExit.contains(op);
          }};
}

DenseSet<Value> Level::findCarriers(const Dependence &dependence) const {
  return dependence.findDependents(llvm::map_to_vector(
      entries, [](Operation *entry) -> Value { return entry->getResult(0); }));
}

SmallVector<Value> Level::getOutputs() const {
  SmallVector<Value> outputs;
  for (Operation *exit : exits) {
    if (auto backward = dyn_cast<BackwardOp>(exit))
      llvm::append_range(outputs, backward.getOutputs());
    else
      outputs.push_back(exit->getOperand(0));
  }
  return outputs;
}

Path::Path(const Level &level) : kind(level.kind) {
  Dependence dependence = level.getDependence();
  SmallVector<Value> inputs;
  if (kind == LevelKind::Reverse) {
    // A watched value that no exit names needs no derivative.
    for (Operation *exit : level.exits)
      llvm::append_range(inputs, cast<BackwardOp>(exit).getWrt());
  } else {
    for (Operation *entry : level.entries)
      inputs.push_back(entry->getResult(0));
  }
  values = dependence.findDependents(inputs);

  SmallVector<Operation *> found = level.exits;
  if (kind == LevelKind::Batch) {
    level.block->walk([&](Operation *op) {
      auto isRead = [&](OpOperand &operand) {
        return contains(operand.get()) && !isUsedForShapeOnly(operand);
      };
      auto isBatched = [&](Value result) { return contains(result); };
      if (llvm::any_of(op->getOpOperands(), isRead) ||
          llvm::any_of(op->getResults(), isBatched))
        found.push_back(op);
    });
  } else {
    // A level without entries is a custom rule that is being transposed. Its
    // tangents exist already and must all be split from its primals, so they
    // stay on the path even if no output needs them.
    SmallVector<Value> outputs = level.getOutputs();
    if (!level.entries.empty())
      llvm::set_intersect(values, dependence.findDependencies(outputs));
    llvm::append_range(found, dependence.findOpsAmong(values));
    memoryLinks =
        dependence.findMemoryLinks(inputs, outputs, /*throughUnknown=*/false);
    if (memoryLinks.empty())
      unknownLinks =
          dependence.findMemoryLinks(inputs, outputs, /*throughUnknown=*/true);
  }
  for (Operation *op : found)
    while (op && op != level.block->getParentOp() && ops.insert(op).second)
      op = op->getParentOp();
}

template <typename T>
static void inheritMembership(DenseSet<T> &set, const DenseMap<T, T> &copies) {
  for (auto [original, copy] : copies) {
    if (set.contains(original))
      set.insert(copy);
    else
      set.erase(copy);
  }
}

void Path::inherit(const IRMapping &copies) {
  inheritMembership(values, copies.getValueMap());
  inheritMembership(ops, copies.getOperationMap());
}

void Path::replace(Value value, Value replacement) {
  if (values.erase(value))
    values.insert(replacement);
  else
    values.erase(replacement);
}

namespace {
/// Takes what is erased off a path.
class PathUpdater : public ErasureListener {
public:
  explicit PathUpdater(Path &path) : path(path) {}

private:
  void forgetValue(Value value) override { path.erase(value); }
  void forgetOp(Operation *op) override { path.erase(op); }

  Path &path;
};
} // namespace

/// Expands each op on `path` once. An op that holds an expanded one waits for
/// the next round, since `path` knows nothing of the new ops.
static FailureOr<bool> expandOnce(Block &block, Path &path) {
  SmallVector<ExpandRule> candidates;
  block.walk([&](ExpandRule op) {
    if (path.contains(op))
      candidates.push_back(op);
  });
  DenseSet<Operation *> outdated;
  ExpandEngine engine(block.getParentOp()->getContext(), path);
  PathUpdater updater(path);
  engine.setListener(&updater);
  for (ExpandRule op : candidates) {
    if (outdated.contains(op))
      continue;
    Operation *parent = op->getParentOp();
    engine.setInsertionPoint(op);
    FailureOr<bool> expanded = op.expand(engine);
    if (failed(expanded))
      return failure();
    while (*expanded && parent && outdated.insert(parent).second)
      parent = parent->getParentOp();
  }
  return !outdated.empty();
}

static bool passesThroughVectorOp(Block &block, const Path &path) {
  return anyNested(block.getParentOp(), [&](Operation *op) {
    bool readsVector = isa<tensor::ExtractOp>(op) &&
                       isa<VectorType>(op->getResult(0).getType());
    return (readsVector ||
            isa_and_nonnull<vector::VectorDialect>(op->getDialect())) &&
           path.contains(op);
  });
}

FailureOr<Path> tad::expandPath(Level &level) {
  while (true) {
    Path path(level);
    FailureOr<bool> expanded = expandOnce(*level.block, path);
    if (failed(expanded))
      return failure();
    if (!*expanded && !(passesThroughVectorOp(*level.block, path) &&
                        convertVectorsToTensors(*level.block)))
      return path;
    // An exit in a nested block may have been copied.
    if (level.kind != LevelKind::Reverse)
      level.exits = findExits(level);
  }
}
