// Tiling, which another compiler may run on our output, assumes that every
// index grows with its loops, and so takes the wrong slice of an input that is
// read backwards. It does not slice a tensor that the body reads by itself:
//
//   linalg.generic {indexing_maps = [affine_map<(i) -> (3 - i)>, ...]} ins(%x)
// ->
//   linalg.generic { %i = linalg.index 0; tensor.extract %x[3 - %i] }
//
// Reproducer: Linalg/reversed-tiling.mlir

#include "Dialect/Workarounds/Linalg.h"
#include "tensorad/Dialect/Builders.h"

#include "mlir/Dialect/Affine/Utils.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"

using namespace mlir;
using namespace mlir::tad;

static bool hasNegativeConstant(AffineMap map) {
  bool found = false;
  for (AffineExpr index : map.getResults())
    index.walk([&](AffineExpr term) {
      auto factor = dyn_cast<AffineConstantExpr>(term);
      found |= factor && factor.getValue() < 0;
    });
  return found;
}

void workarounds::gatherReversedInput(RewriterBase &rewriter,
                                      linalg::GenericOp op) {
  if (!op.hasPureTensorSemantics() || !op.isSingleInputOutput())
    return;
  SmallVector<AffineMap> maps = op.getIndexingMapsArray();
  if (!hasNegativeConstant(maps[0]) || !maps[1].isPermutation())
    return;
  Block &body = *op.getBody();
  Location loc = op->getLoc();
  rewriter.setInsertionPointToStart(&body);
  SmallVector<Value> point = createPoint(rewriter, loc, op.getNumLoops());
  body.getArgument(0).replaceAllUsesWith(tensor::ExtractOp::create(
      rewriter, loc, op.getInputs()[0],
      *affine::expandAffineMap(rewriter, loc, maps[0], point)));
  body.eraseArgument(0);
  op.getInputsMutable().clear();
  op.setIndexingMapsAttr(rewriter.getAffineMapArrayAttr(maps[1]));
}
