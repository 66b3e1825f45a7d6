// `--tad-cpu-sink-small-ops`: moves the small ops that follow a large reduction
// down to their first user.
//
//   %sum  = linalg.generic ins(%x at (i, j)) outs(at (i)) { arith.addf }
//   %mean = linalg.generic ins(%sum at (i)) outs(at (i)) { arith.divf }
//   %max  = linalg.generic ins(%x at (i, j)) outs(at (i)) { arith.maximumf }
//
// becomes
//
//   %sum  = linalg.generic ins(%x at (i, j)) outs(at (i)) { arith.addf }
//   %max  = linalg.generic ins(%x at (i, j)) outs(at (i)) { arith.maximumf }
//   %mean = linalg.generic ins(%sum at (i)) outs(at (i)) { arith.divf }
//
// A generic fuses no further down than its first user, so %mean would keep %sum
// from joining %max in one pass over %x.

#include "Lowering/CPU/Fusion/FusionPass.h"
#include "Lowering/CPU/Fusion/Generics.h"
#include "Sinking.h"

namespace mlir::tad {
#define GEN_PASS_DEF_CPUSINKSMALLOPSPASS
#include "tensorad/Lowering/CPU/Passes.h.inc"
} // namespace mlir::tad

namespace mlir::tad::cpu {

/// Whether an op whose largest tensor takes `own` bytes costs next to nothing
/// beside a reduction over `reduced` bytes.
static bool isSmall(double own, double reduced) {
  constexpr double minRatio = 16;
  constexpr double minBytes = 4096;
  return reduced > (minRatio * own) + minBytes;
}

static void sinkSmallOps(Block &block, Explainer explain) {
  // For a generic, the bytes of its largest tensor. For a small op, those of
  // the generic that it follows, so that its own users are compared with that
  // generic too.
  DenseMap<Operation *, double> reducedBytes;
  SmallVector<std::pair<Operation *, double>> small;
  for (Operation &op : block.without_terminator()) {
    double own = 0;
    double reduced = 0;
    for (Value value : llvm::concat<Value>(op.getOperands(), op.getResults())) {
      own = std::max(own, estimateBytes(value));
      reduced = std::max(reduced, reducedBytes.lookup(value.getDefiningOp()));
    }
    bool isGeneric = isa<linalg::GenericOp>(op);
    if (isSmall(own, reduced) && isPure(&op) &&
        (isGeneric || op.getNumRegions() == 0)) {
      reducedBytes[&op] = reduced;
      small.emplace_back(&op, own);
    } else if (isGeneric) {
      reducedBytes[&op] = own;
    }
  }
  // Last first, so that a chain of them moves as a whole.
  for (auto [op, own] : llvm::reverse(small))
    if (sinkToFirstUser(op))
      explain(op->getLoc(),
              "moved down to its first user: it works on {0}, after a "
              "reduction of {1}",
              Bytes{own}, Bytes{reducedBytes.lookup(op)});
}

namespace {
struct SinkSmallOps : impl::CpuSinkSmallOpsPassBase<SinkSmallOps> {
  using Base::Base;

  void rewrite(ModuleOp module) override {
    for (Block *block : getStraightLineBlocks(module))
      sinkSmallOps(*block, Explainer(explain));
  }
};
} // namespace

} // namespace mlir::tad::cpu
