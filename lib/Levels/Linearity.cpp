#include "tensorad/Levels/Linearity.h"
#include "tensorad/Dialect/Ops.h"

#include "mlir/Transforms/RegionUtils.h"

using namespace mlir;
using namespace mlir::tad;

bool Linearity::isLinear(Operation *op) const {
  auto isMember = [&](Value value) { return contains(value); };
  return llvm::any_of(op->getResults(), isMember) ||
         op->walk([&](Operation *nested) {
             return llvm::any_of(nested->getOperands(), isMember)
                        ? WalkResult::interrupt()
                        : WalkResult::advance();
           }).wasInterrupted();
}

SmallVector<Value> Linearity::getCaptured(Operation *op) const {
  SetVector<Value> captured;
  getUsedValuesDefinedAbove(op->getRegions(), captured);
  return llvm::filter_to_vector(captured,
                                [&](Value value) { return contains(value); });
}

LogicalResult Linearity::emitNotLinear(Operation *op) const {
  if (!customRule)
    return op->emitOpError("is applied to a tangent by a derivative rule, but "
                           "is not linear in it or has no transpose rule");
  InFlightDiagnostic error = customRule->emitError(
      "this mode needs the transpose of a custom rule that is not linear");
  Diagnostic &note = error.attachNote(op->getLoc());
  // The user wrote no level op here: it stands for the rule's results.
  if (getLevel(op))
    note << "a result of the rule is not linear in its tangents or cotangents";
  else
    note << "'" << op->getName() << "' is not linear here, or has no transpose";
  return error;
}
