// `--tad-erase-unreachable-blocks`: removes the only place in a function where
// a chain of definitions can be a cycle. This is valid IR:
//
//     return
//   ^dead:
//     %x = tensor.cast %x : tensor<4xf32> to tensor<4xf32>

#include "tensorad/Lowering/ToLinalg.h"

#include "mlir/IR/BuiltinOps.h"
#include "mlir/IR/PatternMatch.h"
#include "mlir/Transforms/RegionUtils.h"

namespace mlir::tad {
#define GEN_PASS_DEF_ERASEUNREACHABLEBLOCKSPASS
#include "tensorad/Lowering/ToLinalg.h.inc"

namespace {
struct EraseUnreachableBlocks
    : impl::EraseUnreachableBlocksPassBase<EraseUnreachableBlocks> {
  void runOnOperation() override {
    IRRewriter rewriter(&getContext());
    // A module that has not changed is then not verified again.
    if (failed(eraseUnreachableBlocks(rewriter, getOperation()->getRegions())))
      markAllAnalysesPreserved();
  }
};
} // namespace

} // namespace mlir::tad
