#include "Versions.h"
#include "Dialect/IR/Compatibility.h"
#include "Nests.h"
#include "tensorad/Dialect/Ops.h"

#include "mlir/Dialect/Tensor/IR/Tensor.h"

using namespace mlir;
using namespace mlir::tad;

static bool isWrittenBy(OpOperand &use) {
  if (auto record = dyn_cast<RecordOp>(use.getOwner()))
    return &use == &record.getTapeMutable();
  auto run = dyn_cast<tensor::InsertSliceOp>(use.getOwner());
  return run && &use == &run.getDestMutable() && run.hasUnitStride();
}

TapeVersions tad::followTape(ArrayRef<OpOperand *> uses, Operation *last) {
  TapeVersions tape;
  SetVector<OpOperand *> pending(uses.begin(), uses.end());
  auto add = [&](Value value) {
    if (tape.values.insert(value) && (!last || value.getDefiningOp() != last))
      pending.insert_range(llvm::make_pointer_range(value.getUses()));
  };
  DenseMap<Operation *, RegionBranchSuccessorMapping> edges;
  for (size_t next = 0; next < pending.size(); ++next) {
    OpOperand *use = pending[next];
    Operation *user = use->getOwner();
    Operation *op =
        user->hasTrait<OpTrait::IsTerminator>() ? user->getParentOp() : user;
    if (isWrittenBy(*use)) {
      tape.writes.push_back(user);
      add(user->getResult(0));
    } else if (isLoopOrBranch(op)) {
      if (!edges.contains(op))
        edges[op] =
            compat::getForwardedOperands(cast<RegionBranchOpInterface>(op));
      llvm::for_each(edges[op].lookup(use), add);
    } else {
      tape.readers.push_back(user);
    }
  }
  auto isVersion = [&](Value value) { return tape.values.contains(value); };
  for (auto &mapping : llvm::make_second_range(edges))
    for (auto &[operand, inputs] : mapping)
      if (!pending.contains(operand) && llvm::any_of(inputs, isVersion))
        tape.isAlone = false;
  return tape;
}
