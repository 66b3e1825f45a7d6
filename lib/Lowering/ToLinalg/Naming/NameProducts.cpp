// `--tad-name-products`: writes contractions and convolutions as named ops,
// which another compiler matches with its kernels.

#include "Dialect/IR/RaisedLoops.h"
#include "Product.h"
#include "tensorad/Dialect/Ops.h"
#include "tensorad/Dialect/Simplify.h"
#include "tensorad/Lowering/ToLinalg.h"

namespace mlir::tad {
#define GEN_PASS_DEF_NAMEPRODUCTSPASS
#include "tensorad/Lowering/ToLinalg.h.inc"
} // namespace mlir::tad

using namespace mlir;
using namespace mlir::tad;

/// Replaces `op` with a named op if one fits. Says whether ops may be dead.
static bool nameProduct(linalg::GenericOp op) {
  // An attribute is a host's note on this very op.
  if (op.getLibraryCall() || !op->getDiscardableAttrDictionary().empty())
    return false;
  // Zero would not win in the derivative of a named op.
  if (llvm::any_of(*op.getBody(), [](Operation &scalar) {
        return scalar.hasAttr(kFromLoopAttrName);
      }))
    return false;
  std::optional<Product> product = matchProduct(op);
  if (!product)
    return false;
  ImplicitLocOpBuilder b(op.getLoc(), op);
  if (product->overwrites)
    product->result.value =
        createZerosLike(b, op.getLoc(), product->result.value);
  Value result = createNamedContraction(b, *product);
  if (!result)
    result = createNamedConvolution(b, *product);
  if (!result)
    return product->overwrites;
  Value old = op.getResult(0);
  old.replaceAllUsesWith(castTo(b, op.getLoc(), result, old.getType()));
  op.erase();
  return true;
}

namespace {
struct NameProducts : tad::impl::NameProductsPassBase<NameProducts> {
  void runOnOperation() override {
    getOperation().walk([](FunctionOpInterface function) {
      bool changed = false;
      function.walk([&](linalg::GenericOp op) { changed |= nameProduct(op); });
      if (changed)
        for (Block &block : function.getFunctionBody())
          eraseDeadOps(block);
    });
  }
};
} // namespace
