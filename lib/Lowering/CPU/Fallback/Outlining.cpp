#include "Outlining.h"
#include "Dialect/IR/Compatibility.h"

#include "Dialect/IR/LibraryCalls.h"

#include "mlir/IR/IRMapping.h"
#include "mlir/IR/Matchers.h"

namespace mlir::tad::cpu {

std::pair<func::FuncOp, func::CallOp>
outline(OpRange range, const Twine &name, SymbolTable &symbols,
        const DenseMap<Value, Value> &destinations) {
  assert(range.first->getBlock() == range.last->getBlock() &&
         !range.last->hasTrait<OpTrait::IsTerminator>() &&
         "expected ops of one block, without its terminator");
  Location loc = range.first->getLoc();
  Operation *next = range.last->getNextNode();
  OpBuilder b(loc.getContext());
  auto function =
      func::FuncOp::create(loc, name.str(), b.getFunctionType({}, {}));
  function.setPrivate();
  Block *body = function.addEntryBlock();
  body->getOperations().splice(body->end(), next->getBlock()->getOperations(),
                               range.begin(), range.end());

  auto isOutside = [&](OpOperand &use) {
    return !function->isAncestor(use.getOwner());
  };
  SmallVector<Value> results;
  for (Operation &op : *body)
    for (Value result : op.getResults())
      if (llvm::any_of(result.getUses(), isOutside))
        results.push_back(result);

  SmallVector<Value> operands;
  SmallVector<DictionaryAttr> attributes;
  auto addArgument = [&](Value value, ArrayRef<NamedAttribute> marks) {
    operands.push_back(value);
    attributes.push_back(b.getDictionaryAttr(marks));
    return body->addArgument(value.getType(), value.getLoc());
  };
  // A tensor that two results update is the destination of only the first.
  DenseMap<Value, int64_t> tiedResults;
  for (auto [number, result] : llvm::enumerate(results))
    if (Value destination = destinations.lookup(result))
      tiedResults.try_emplace(destination, number);
  IRMapping inside;
  b.setInsertionPointToStart(body);
  body->walk<WalkOrder::PreOrder>([&](Operation *op) {
    for (OpOperand &use : op->getOpOperands()) {
      Value value = use.get();
      if (function.getBody().isAncestor(value.getParentRegion()))
        continue;
      if (!inside.contains(value)) {
        if (auto tied = tiedResults.find(value); tied != tiedResults.end())
          inside.map(value,
                     addArgument(value, b.getNamedAttr(kDestinationAttrName,
                                                       b.getI64IntegerAttr(
                                                           tied->second))));
        else if (!isa<TensorType>(value.getType()) &&
                 matchPattern(value, m_Constant()))
          b.clone(*value.getDefiningOp(), inside);
        else
          inside.map(value, addArgument(value, {}));
      }
      use.set(inside.lookup(value));
    }
  });

  b.setInsertionPointToEnd(body);
  auto end = func::ReturnOp::create(b, loc, results);
  function.setType(
      b.getFunctionType(body->getArgumentTypes(), end.getOperandTypes()));
  function.setAllArgAttrs(attributes);
  symbols.insert(function);
  b.setInsertionPoint(next);
  auto call = func::CallOp::create(b, loc, function, operands);
  for (auto [result, replacement] : llvm::zip_equal(results, call.getResults()))
    result.replaceUsesWithIf(replacement, isOutside);
  return {function, call};
}

unsigned FunctionEquivalence::getHashValue(func::FuncOp function) {
  llvm::hash_code hash = hash_value(function.getFunctionType());
  function.getBody().walk([&](Operation *op) {
    hash =
        llvm::hash_combine(hash, OperationEquivalence::computeHash(
                                     op, OperationEquivalence::ignoreHashValue,
                                     OperationEquivalence::ignoreHashValue,
                                     OperationEquivalence::IgnoreLocations));
  });
  return hash;
}

bool FunctionEquivalence::isEqual(func::FuncOp lhs, func::FuncOp rhs) {
  if (compat::isMapMarker(lhs) || compat::isMapMarker(rhs))
    return lhs == rhs;
  return lhs.getFunctionType() == rhs.getFunctionType() &&
         lhs.getArgAttrsAttr() == rhs.getArgAttrsAttr() &&
         OperationEquivalence::isRegionEquivalentTo(
             &lhs.getBody(), &rhs.getBody(),
             OperationEquivalence::IgnoreLocations);
}

} // namespace mlir::tad::cpu
