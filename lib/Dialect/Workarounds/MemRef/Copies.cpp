// Upstream lowers a copy that is not contiguous to a call of `memrefCopy`,
// which only its runner's support library defines. Loops need no library:
//
//   memref.copy %from, %to : memref<2xf64, strided<[2]>> to memref<2xf64>
// ->
//   scf.for %i = 0 to 2 { memref.store (memref.load %from[%i]), %to[%i] }
//
// Reproducer: MemRef/strided-copy.mlir

#include "Dialect/Workarounds/MemRef.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Arith/Utils/Utils.h"
#include "mlir/Dialect/MemRef/Utils/MemRefUtils.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

using namespace mlir;
using namespace mlir::tad;

LogicalResult workarounds::expandStridedCopy(memref::CopyOp copy,
                                             PatternRewriter &rewriter) {
  auto isContiguous = [](Type type) {
    auto ranked = dyn_cast<MemRefType>(type);
    return ranked && (ranked.getLayout().isIdentity() ||
                      (ranked.hasStaticShape() && ranked.getNumElements() > 0 &&
                       memref::isStaticShapeAndContiguousRowMajor(ranked)));
  };
  if (llvm::all_of(copy->getOperandTypes(), isContiguous) ||
      !llvm::all_of(copy->getOperandTypes(), llvm::IsaPred<MemRefType>))
    return failure();
  Location loc = copy.getLoc();
  SmallVector<Value> sizes = getValueOrCreateConstantIndexOp(
      rewriter, loc, memref::getMixedSizes(rewriter, loc, copy.getSource()));
  SmallVector<Value> zeros(sizes.size(),
                           arith::ConstantIndexOp::create(rewriter, loc, 0));
  SmallVector<Value> ones(sizes.size(),
                          arith::ConstantIndexOp::create(rewriter, loc, 1));
  scf::buildLoopNest(
      rewriter, loc, zeros, sizes, ones,
      [&](OpBuilder &b, Location, ValueRange at) {
        Value element = memref::LoadOp::create(b, loc, copy.getSource(), at);
        memref::StoreOp::create(b, loc, element, copy.getTarget(), at);
      });
  rewriter.eraseOp(copy);
  return success();
}
