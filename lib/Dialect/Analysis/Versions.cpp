#include "Versions.h"
#include "Dialect/IR/Compatibility.h"
#include "tensorad/Dialect/Ops.h"

#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"

using namespace mlir;
using namespace mlir::tad;

void Versions::join(OpOperand &use, Value next) {
  Value tensor = use.get();
  if (!isa<RankedTensorType>(tensor.getType()) ||
      tensor.getType() != next.getType())
    return;
  steps.emplace_back(&use, next);
  Value first = successors.try_emplace(&use, next).first->second;
  groups.unionSets(first, next);
  if (!tensor.getDefiningOp<tensor::EmptyOp>())
    groups.unionSets(tensor, next);
}

void Versions::add(Operation *root) {
  root->walk([&](Operation *op) {
    if (auto update = dyn_cast<DestinationStyleOpInterface>(op);
        update && update.hasPureTensorSemantics()) {
      auto structured = dyn_cast<linalg::LinalgOp>(op);
      for (OpOperand &init : update.getDpsInitsMutable())
        if (!structured || structured.payloadUsesValueFromOperand(&init))
          join(init, update.getTiedOpResult(&init));
    } else if (auto record = dyn_cast<RecordOp>(op)) {
      join(record.getTapeMutable(), record);
    } else if (auto regions = dyn_cast<RegionBranchOpInterface>(op)) {
      for (auto &[operand, inputs] : compat::getForwardedOperands(regions))
        for (Value input : inputs)
          join(*operand, input);
    } else if (auto branch = dyn_cast<BranchOpInterface>(op)) {
      for (OpOperand &operand : op->getOpOperands())
        if (auto argument =
                branch.getSuccessorBlockArgument(operand.getOperandNumber()))
          join(operand, *argument);
    }
  });
}

Versions::Versions(ArrayRef<func::FuncOp> functions) {
  DenseMap<StringRef, func::FuncOp> named;
  for (func::FuncOp function : functions)
    named[function.getName()] = function;
  for (func::FuncOp function : functions) {
    add(function);
    function.walk([&](func::CallOp call) {
      func::FuncOp callee = named.lookup(call.getCallee());
      if (!callee)
        return;
      for (auto [operand, argument] :
           llvm::zip_equal(call->getOpOperands(), callee.getArguments()))
        join(operand, argument);
      for (auto exit : callee.getOps<func::ReturnOp>())
        for (auto [operand, result] :
             llvm::zip_equal(exit->getOpOperands(), call.getResults()))
          join(operand, result);
    });
  }
}

Value Versions::getGroup(OpOperand &use) {
  Value next = successors.lookup(&use);
  return next ? getGroup(next) : Value();
}

SmallVector<Value> Versions::getMembers(Value group) {
  return llvm::to_vector(groups.members(getGroup(group)));
}

auto Versions::getSteps(Value group) -> SmallVector<Step> {
  return llvm::filter_to_vector(steps, [&](const Step &step) {
    return getGroup(step.second) == getGroup(group);
  });
}

bool Versions::isUpdated(Value tensor) {
  return llvm::any_of(getMembers(tensor), [](Value version) {
    return version.getDefiningOp<DestinationStyleOpInterface>();
  });
}
