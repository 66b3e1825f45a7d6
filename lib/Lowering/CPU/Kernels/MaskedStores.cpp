#include "MaskedStores.h"

#include "Emitter.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "mlir/IR/Matchers.h"
#include "mlir/IR/TypeUtilities.h"

namespace mlir::tad::cpu {

void splitMaskedStores(Operation *root) {
  root->walk([](LLVM::MaskedStoreOp op) {
    DenseIntElementsAttr constant;
    if (!matchPattern(op.getMask(), m_Constant(&constant)))
      return;
    auto mask = llvm::to_vector(constant.getValues<bool>());
    int64_t count = llvm::count(mask, true);
    if (count == 0 ||
        llvm::is_contained(ArrayRef(mask).take_front(count), false))
      return;
    Emitter b(op.getLoc(), op);
    auto width = static_cast<int64_t>(llvm::bit_floor<uint64_t>(count));
    auto storeFrom = [&](int64_t first) {
      Value all = op.getValue();
      Value part = vector::ShuffleOp::create(
          b, all, all, llvm::to_vector(llvm::seq(first, first + width)));
      LLVM::StoreOp::create(
          b, part, b.advance({getElementTypeOrSelf(all), op.getData(), first}),
          op.getAlignment());
    };
    storeFrom(0);
    if (width < count)
      storeFrom(count - width);
    op.erase();
  });
}

} // namespace mlir::tad::cpu
