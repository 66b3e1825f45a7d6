#include "tensorad/Dialect/FastMath.h"

#include "mlir/Dialect/Arith/IR/Arith.h"

using namespace mlir;

void tad::dropFastMath(Operation *root) {
  auto none = arith::FastMathFlagsAttr::get(root->getContext(),
                                            arith::FastMathFlags::none);
  root->walk([&](arith::ArithFastMathInterface op) {
    arith::FastMathFlagsAttr flags = op.getFastMathFlagsAttr();
    if (flags && flags != none)
      op->setAttr(op.getFastMathAttrName(), none);
  });
}
