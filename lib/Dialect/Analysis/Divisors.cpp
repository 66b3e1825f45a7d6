#include "tensorad/Dialect/Analysis/Divisors.h"

#include "llvm/ADT/STLExtras.h"

using namespace mlir;

SmallVector<AffineExpr> tad::getDivisors(ArrayRef<AffineExpr> exprs) {
  SmallVector<AffineExpr> divisors;
  for (AffineExpr whole : exprs)
    whole.walk([&](AffineExpr expr) {
      if (llvm::is_contained({AffineExprKind::Mod, AffineExprKind::FloorDiv,
                              AffineExprKind::CeilDiv},
                             expr.getKind()))
        divisors.push_back(cast<AffineBinaryOpExpr>(expr).getRHS());
    });
  return divisors;
}
