#include "ReturnedTapes.h"
#include "Dialect/IR/Compatibility.h"
#include "tensorad/Dialect/Ops.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"

using namespace mlir;
using namespace mlir::tad;

/// Whether `op` is an `arith.index_cast`, or the generic that lowers one.
static bool castsIndices(Operation *op) {
  auto generic = dyn_cast<linalg::GenericOp>(op);
  return isa<arith::IndexCastOp>(generic ? &generic.getBody()->front() : op);
}

/// The values that hold all the elements of what `use` takes.
static SmallVector<Value> findHolders(OpOperand &use) {
  Operation *user = use.getOwner();
  if (isa<RecordOp, tensor::InsertOp, tensor::InsertSliceOp, tensor::CastOp,
          tensor::CollapseShapeOp, tensor::ExpandShapeOp>(user) ||
      castsIndices(user))
    return user->getResults();
  auto branch = dyn_cast<RegionBranchOpInterface>(
      user->hasTrait<OpTrait::IsTerminator>() ? user->getParentOp() : user);
  if (!branch)
    return {};
  return compat::getForwardedOperands(branch).lookup(&use);
}

bool tad::mayBeReturned(Value tape) {
  SetVector<Value> holders;
  holders.insert(tape);
  for (size_t next = 0; next < holders.size(); ++next) {
    for (OpOperand &use : holders[next].getUses()) {
      if (isa<func::ReturnOp>(use.getOwner()))
        return true;
      holders.insert_range(findHolders(use));
    }
  }
  return false;
}
