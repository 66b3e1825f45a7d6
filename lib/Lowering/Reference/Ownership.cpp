// Resolves ownership statically where it can. A `bufferization.dealloc` of
// several buffers is slow: its lowering allocates arrays of their pointers, and
// compares every pair.

#include "Deallocations.h"
#include "Dialect/IR/Compatibility.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Bufferization/IR/Bufferization.h"
#include "mlir/Dialect/Bufferization/Transforms/BufferViewFlowAnalysis.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/IR/Matchers.h"
#include "mlir/Interfaces/FunctionInterfaces.h"
#include "llvm/ADT/EquivalenceClasses.h"
#include "llvm/ADT/MapVector.h"

using namespace mlir;
using bufferization::DeallocOp;

/// Whether `origin` is known to be a different allocation from every other
/// origin, as far as ownership goes.
static bool isDistinct(Value origin) {
  if (auto argument = dyn_cast<BlockArgument>(origin))
    return isa<FunctionOpInterface>(argument.getOwner()->getParentOp());
  return isa<memref::AllocOp, memref::AllocaOp, memref::GetGlobalOp,
             bufferization::CloneOp, CallOpInterface>(origin.getDefiningOp());
}

/// Replaces `op` by one for each group of buffers that may alias:
///
///   bufferization.dealloc (%a, %b) if (%p, %q) retain (%viewOfA)
/// ->
///   bufferization.dealloc (%a) if (%p) retain (%viewOfA)
///   bufferization.dealloc (%b) if (%q)
static void splitByOrigin(DeallocOp op, const BufferViewFlowAnalysis &flow) {
  llvm::EquivalenceClasses<const void *> classes;
  for (Value buffer : llvm::concat<Value>(op.getMemrefs(), op.getRetained())) {
    classes.insert(buffer.getAsOpaquePointer());
    for (Value origin : flow.resolveReverse(buffer)) {
      if (!flow.mayBeTerminalBuffer(origin))
        continue;
      if (!isDistinct(origin))
        return;
      classes.unionSets(buffer.getAsOpaquePointer(),
                        origin.getAsOpaquePointer());
    }
  }
  struct Group {
    SmallVector<Value> buffers, conditions, retained, results;
  };
  llvm::MapVector<const void *, Group> groups;
  auto getGroup = [&](Value buffer) -> Group & {
    return groups[classes.getLeaderValue(buffer.getAsOpaquePointer())];
  };
  for (auto [buffer, isOwned] :
       llvm::zip_equal(op.getMemrefs(), op.getConditions())) {
    getGroup(buffer).buffers.push_back(buffer);
    getGroup(buffer).conditions.push_back(isOwned);
  }
  for (auto [buffer, result] :
       llvm::zip_equal(op.getRetained(), op.getResults())) {
    getGroup(buffer).retained.push_back(buffer);
    getGroup(buffer).results.push_back(result);
  }
  OpBuilder builder(op);
  for (Group &group : groups.values()) {
    auto part = DeallocOp::create(builder, op.getLoc(), group.buffers,
                                  group.conditions, group.retained);
    for (auto [old, updated] :
         llvm::zip_equal(group.results, part.getResults()))
      old.replaceAllUsesWith(updated);
  }
  op.erase();
}

/// The ownership flags that may be true at run time. One that a loop carries is
/// always false if it starts so and the buffer is updated in place.
static DenseSet<Value> findPossiblyTrueFlags(ModuleOp module) {
  DenseMap<Value, SmallVector<Value, 2>> dependents;
  DenseSet<Value> derived;
  auto derive = [&](ValueRange targets, ValueRange sources) {
    derived.insert_range(targets);
    for (Value source : sources)
      llvm::append_range(dependents[source], targets);
  };
  module.walk([&](Operation *op) {
    if (auto dealloc = dyn_cast<DeallocOp>(op))
      derive(op->getResults(), dealloc.getConditions());
    if (!isa<scf::ForOp, scf::WhileOp, scf::IfOp>(op))
      return;
    RegionBranchSuccessorMapping mapping =
        tad::compat::getForwardedOperands(cast<RegionBranchOpInterface>(op));
    for (auto &[operand, inputs] : mapping)
      derive(inputs, operand->get());
  });
  SetVector<Value> possible;
  for (Value source : dependents.keys())
    if (!derived.contains(source) && !matchPattern(source, m_Zero()))
      possible.insert(source);
  for (size_t next = 0; next < possible.size(); ++next)
    possible.insert_range(dependents.lookup(possible[next]));
  return {possible.begin(), possible.end()};
}

/// Removes from `op` the buffers that it never frees: those that are never
/// owned, and one that is always owned and is the only one retained.
static void dropBuffersNeverFreed(DeallocOp op,
                                  const DenseSet<Value> &possible) {
  SmallVector<Value> buffers, conditions;
  for (auto [buffer, isOwned] :
       llvm::zip_equal(op.getMemrefs(), op.getConditions())) {
    auto base = buffer.getDefiningOp<memref::ExtractStridedMetadataOp>();
    if (base && op.getRetained().size() == 1 &&
        op.getRetained().front() == base.getSource() &&
        matchPattern(isOwned, m_One())) {
      op.getResult(0).replaceAllUsesWith(isOwned);
    } else if (possible.contains(isOwned)) {
      buffers.push_back(buffer);
      conditions.push_back(isOwned);
    }
  }
  op.getMemrefsMutable().assign(buffers);
  op.getConditionsMutable().assign(conditions);
}

void tad::simplifyDeallocations(ModuleOp module) {
  SmallVector<DeallocOp> ops;
  module.walk([&](DeallocOp op) { ops.push_back(op); });
  if (ops.empty())
    return;
  BufferViewFlowAnalysis flow(module);
  for (DeallocOp op : ops)
    splitByOrigin(op, flow);
  DenseSet<Value> possible = findPossiblyTrueFlags(module);
  module.walk([&](DeallocOp op) { dropBuffersNeverFreed(op, possible); });
}
