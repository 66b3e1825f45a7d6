// `--tad-cpu-sink-insert-slices`: moves each `tensor.insert_slice` down to its
// first user.
//
//   %e = linalg.generic ins(%x) { math.exp }
//   %t = tensor.insert_slice %e into %tape
//   %y = linalg.generic ins(%e) { math.sin }
//
// becomes
//
//   %e = linalg.generic ins(%x) { math.exp }
//   %y = linalg.generic ins(%e) { math.sin }
//   %t = tensor.insert_slice %e into %tape
//
// A generic fuses no further down than its first user, so the write to the tape
// would keep %e and %y apart. After fusion `--tad-cpu-hoist-insert-slices`
// moves the write up again.

#include "Lowering/CPU/Fusion/FusionPass.h"
#include "Sinking.h"

#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"

namespace mlir::tad {
#define GEN_PASS_DEF_CPUSINKINSERTSLICESPASS
#include "tensorad/Lowering/CPU/Passes.h.inc"
} // namespace mlir::tad

namespace mlir::tad::cpu {
namespace {

struct SinkInsertSlices : impl::CpuSinkInsertSlicesPassBase<SinkInsertSlices> {
  using Base::Base;

  void rewrite(ModuleOp module) override {
    Explainer remark(explain);
    for (Block *block : getStraightLineBlocks(module)) {
      // Last first, so that a chain of them moves as a whole.
      auto inserts = llvm::to_vector(block->getOps<tensor::InsertSliceOp>());
      // After the last generic nothing can fuse, and a check that the insertion
      // passed would keep it from moving up again.
      Operation *last = nullptr;
      for (Operation *generic : block->getOps<linalg::GenericOp>())
        last = generic;
      llvm::erase_if(inserts, [&](Operation *op) {
        return !last || last->isBeforeInBlock(op);
      });
      for (tensor::InsertSliceOp op : llvm::reverse(inserts))
        if (sinkToFirstUser(op))
          remark(op.getLoc(), "moved down to its first user: the ops that it "
                              "passes may then fuse");
    }
  }
};

} // namespace
} // namespace mlir::tad::cpu
