// `--linalg-specialize-generic-ops`, which another compiler may run on our
// output, makes a plain `linalg.matmul` of a generic whose factor is
// transposed, or whose body has any ops of one operand around its product. It
// drops both. A true product has been named by now. Any other gets a sum of the
// same value that the pass does not match:
//
//   %c = math.cos %a;  %p = arith.mulf %c, %b;  arith.addf %sum, %p
// ->
//   ...  %n = arith.negf %p;  arith.subf %sum, %n
//
// Reproducer: Linalg/false-matmul.mlir

#include "Dialect/Workarounds/Linalg.h"

using namespace mlir;
using namespace mlir::tad;

void workarounds::hideFalseMatmul(RewriterBase &rewriter,
                                  linalg::GenericOp op) {
  Block &body = *op.getBody();
  auto sums = body.getOps<arith::AddFOp>();
  if (llvm::hasNItems(body.without_terminator(), 2) ||
      !llvm::hasSingleElement(sums) || body.getOps<arith::MulFOp>().empty() ||
      !linalg::isaContractionOpInterface(op))
    return;
  FailureOr<linalg::ContractionDimensions> dims =
      linalg::inferContractionDims(op);
  if (failed(dims) || dims->m.empty() || dims->n.empty() || dims->k.empty())
    return;
  arith::AddFOp sum = *sums.begin();
  Value running = sum.getLhs(), term = sum.getRhs();
  if (isa<BlockArgument>(term))
    std::swap(running, term);
  rewriter.setInsertionPoint(sum);
  rewriter.replaceOpWithNewOp<arith::SubFOp>(
      sum, running, arith::NegFOp::create(rewriter, sum.getLoc(), term),
      sum.getFastmathAttr());
}
