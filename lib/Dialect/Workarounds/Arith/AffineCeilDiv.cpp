// The lowering of `a ceildiv b` negates `a`, which overflows for the lowest
// index and gives the quotient the wrong sign. A remainder is never that low:
//
//   a ceildiv b  ->  a floordiv b + (a mod b) ceildiv b
//
// Reproducer: Arith/affine-ceildiv.mlir

#include "Dialect/Workarounds/Arith.h"

#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/IR/IntegerSet.h"

using namespace mlir;
using namespace mlir::tad;

static AffineExpr splitCeilDivsIn(AffineExpr expr) {
  auto binary = dyn_cast<AffineBinaryOpExpr>(expr);
  if (!binary)
    return expr;
  AffineExpr lhs = splitCeilDivsIn(binary.getLHS());
  AffineExpr rhs = splitCeilDivsIn(binary.getRHS());
  if (expr.getKind() == AffineExprKind::CeilDiv)
    return lhs.floorDiv(rhs) + (lhs % rhs).ceilDiv(rhs);
  if (lhs == binary.getLHS() && rhs == binary.getRHS())
    return expr;
  return getAffineBinaryOpExpr(expr.getKind(), lhs, rhs);
}

void workarounds::splitCeilDivs(ModuleOp module) {
  auto split = [](ArrayRef<AffineExpr> exprs) {
    return llvm::map_to_vector(exprs,
                               [](AffineExpr e) { return splitCeilDivsIn(e); });
  };
  AttrTypeReplacer replacer;
  replacer.addReplacement([&](AffineMapAttr attr) {
    AffineMap map = attr.getValue();
    return AffineMapAttr::get(
        AffineMap::get(map.getNumDims(), map.getNumSymbols(),
                       split(map.getResults()), map.getContext()));
  });
  replacer.addReplacement([&](IntegerSetAttr attr) {
    IntegerSet set = attr.getValue();
    return IntegerSetAttr::get(
        IntegerSet::get(set.getNumDims(), set.getNumSymbols(),
                        split(set.getConstraints()), set.getEqFlags()));
  });
  module.walk([&](Operation *op) {
    if (isa_and_present<affine::AffineDialect>(op->getDialect()))
      replacer.replaceElementsIn(op);
  });
}
