// Lets a contraction in which zero wins use the microkernel. The two products
// differ only where a factor is not finite, which takes little time to rule
// out:
//
//   linalg.generic ins(%a, %b) { %sum + tad.chain_mul %x, %y }
//
// becomes
//
//   scf.if (%a and %b are finite) {
//     linalg.generic ins(%a, %b) { %sum + arith.mulf %x, %y }
//   } else {
//     linalg.generic ins(%a, %b) { %sum + tad.chain_mul %x, %y }
//   }

#include "VersionContractions.h"
#include "Generics.h"
#include "Lowering/CPU/Bodies.h"
#include "tensorad/Dialect/Builders.h"
#include "tensorad/Dialect/Ops.h"

#include "mlir/Dialect/SCF/IR/SCF.h"

namespace mlir::tad::cpu {

/// Whether each element of `input` is used so often that testing it is cheap.
static bool isReusedOften(linalg::GenericOp op, unsigned input) {
  constexpr double minUses = 16;
  SmallVector<int64_t> sizes = getStaticLoopSizes(op);
  AffineMap map = op.getIndexingMapsArray()[input];
  for (auto [loop, size] : llvm::enumerate(sizes))
    if (map.isFunctionOfDim(loop))
      size = 1;
  return estimateElements(sizes) >= minUses;
}

/// Zero if all elements of `tensor` are finite, and else NaN.
static Value sumDifferences(OpBuilder &b, Location loc, Value tensor) {
  Indexed input = indexInOrder(tensor);
  Value zero = createScalar(b, loc, getElementTypeOrSelf(tensor), 0);
  Value sum = createGeneric(
      b, loc, input,
      indexBy(createFilled(b, loc, {}, zero), input.map.getNumDims(), {}),
      [](OpBuilder &b, Location loc, ValueRange elements) {
        return arith::AddFOp::create(
            b, loc, elements[1],
            arith::SubFOp::create(b, loc, elements[0], elements[0]));
      });
  return tensor::ExtractOp::create(b, loc, sum, ValueRange());
}

void versionContraction(RewriterBase &rewriter, linalg::GenericOp op) {
  auto products = op.getBody()->getOps<ChainMulOp>();
  if (op.getNumLoops() < 3 || !llvm::hasSingleElement(products) ||
      !op.hasPureTensorSemantics() ||
      !llvm::all_of(op->getOperandTypes(), llvm::IsaPred<RankedTensorType>))
    return;
  OwningOpRef<linalg::GenericOp> plain = op.clone();
  ChainMulOp product = *plain->getBody()->getOps<ChainMulOp>().begin();
  rewriter.setInsertionPoint(product);
  rewriter.replaceOpWithNewOp<arith::MulFOp>(product, product.getLhs(),
                                             product.getRhs());
  std::optional<MultiplyAdd> factors = matchMultiplyAdd(*plain->getBody());
  if (!factors || !isContraction(*plain) || !isReusedOften(op, factors->lhs) ||
      !isReusedOften(op, factors->rhs))
    return;

  Location loc = op.getLoc();
  rewriter.setInsertionPoint(op);
  Value lhs = sumDifferences(rewriter, loc, op->getOperand(factors->lhs));
  Value rhs = sumDifferences(rewriter, loc, op->getOperand(factors->rhs));
  auto copy = [](Operation *version) {
    return [version](OpBuilder &b, Location loc) {
      scf::YieldOp::create(b, loc, b.clone(*version)->getResults());
    };
  };
  rewriter.replaceOpWithNewOp<scf::IfOp>(
      op,
      arith::CmpFOp::create(rewriter, loc, arith::CmpFPredicate::ORD, lhs, rhs),
      copy(*plain), copy(op));
}

} // namespace mlir::tad::cpu
