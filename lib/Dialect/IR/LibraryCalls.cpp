#include "LibraryCalls.h"

using namespace mlir;

std::optional<unsigned> tad::getTiedResult(func::FuncOp function,
                                           unsigned argument) {
  auto result =
      function.getArgAttrOfType<IntegerAttr>(argument, kDestinationAttrName);
  if (!result || !result.getValue().ult(function.getNumResults()))
    return std::nullopt;
  return result.getValue().getZExtValue();
}

llvm::BitVector tad::getTiedResults(func::FuncOp function) {
  llvm::BitVector tied(function.getNumResults());
  for (unsigned argument : llvm::seq(function.getNumArguments()))
    if (std::optional<unsigned> result = getTiedResult(function, argument))
      tied.set(*result);
  return tied;
}

LogicalResult tad::verifyDestination(Operation *op, unsigned argument) {
  auto complain = [&] {
    return op->emitOpError("has '")
           << kDestinationAttrName << "' on argument " << argument << ", ";
  };
  auto function = dyn_cast<func::FuncOp>(op);
  if (!function || (!function.isExternal() && !op->hasAttr(kFallbackAttrName)))
    return complain() << "which is for the declaration of an external function";
  std::optional<unsigned> result = getTiedResult(function, argument);
  if (!result)
    return complain() << "which must be the number of a result";
  Type type = function.getArgumentTypes()[argument];
  if (!isa<RankedTensorType>(type) ||
      type != function.getResultTypes()[*result])
    return complain() << "which must be a ranked tensor of the type of result "
                      << *result;
  for (unsigned other : llvm::seq(argument))
    if (getTiedResult(function, other) == result)
      return complain() << "but argument " << other
                        << " is already the destination of result " << *result;
  return success();
}

LogicalResult tad::verifyLibraryAttribute(Operation *op,
                                          NamedAttribute attribute) {
  auto function = dyn_cast<func::FuncOp>(op);
  if (attribute.getName() == kFallbackAttrName) {
    if (function && isa<UnitAttr>(attribute.getValue()))
      return success();
    return op->emitOpError("has '")
           << kFallbackAttrName << "', which is a unit attribute of func.func";
  }
  assert(attribute.getName() == kForwardsToAttrName);
  if (function && function.isExternal() &&
      isa<FlatSymbolRefAttr>(attribute.getValue()))
    return success();
  return op->emitOpError("has '")
         << kForwardsToAttrName
         << "', which makes a declaration stand for the function that it names";
}
