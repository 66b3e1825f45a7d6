// `--tad-cpu-tile-and-fuse`: fusion across reductions and contractions.
//
// Kernels that cannot share a loop nest often share a dimension, such as a
// batch. If each needs only the same rows of the others' results, they can run
// in one loop over tiles of that dimension. What one writes is then still in
// the cache when the next reads it.
//
//   %h = linalg.generic ins(%x at (i, k), %w at (k, j)) outs(%zeros at (i, j))
//   %y = linalg.generic ins(%h at (i, j)) outs(at (i, j)) { math.tanh }
//   %s = linalg.generic ins(%y at (i, j)) outs(%init at (j)) { arith.addf }
//
// becomes, if %y and %s have other users,
//
//   %y, %s = scf.for %i = 0 to 4096 step 512
//       iter_args(%all = %empty, %sum = %init) {
//     %xTile = tensor.extract_slice %x[%i, 0] [512, 64]
//     %hTile = linalg.generic ins(%xTile, %w) outs(%zerosTile)
//     %yTile = linalg.generic ins(%hTile) { math.tanh }
//     %next = tensor.insert_slice %yTile into %all[%i, 0] [512, 64]
//     %more = linalg.generic ins(%yTile) outs(%sum) { arith.addf }
//     scf.yield %next, %more
//   }
//
// %h never exists whole, and the sum is carried from tile to tile. The tiles do
// not overlap, so nothing is computed twice.
//
// TileableDims finds how each op can be tiled, TileGroup chooses the ops of one
// loop and its step, and TileLoop builds the loop.

#include "Lowering/CPU/Fusion/FusionPass.h"
#include "Lowering/CPU/Fusion/Generics.h"
#include "Lowering/CPU/Target.h"
#include "TileGroup.h"
#include "TileLoop.h"

namespace mlir::tad {
#define GEN_PASS_DEF_CPUTILEANDFUSEPASS
#include "tensorad/Lowering/CPU/Passes.h.inc"
} // namespace mlir::tad

namespace mlir::tad::cpu {
namespace {

struct Tiling {
  TileGroup group;
  int64_t tileSize;
  double savedTraffic;
};

/// Tiles the ops of one block, for a cache of `cacheSize` bytes.
class BlockTiler {
public:
  BlockTiler(Block &block, double cacheSize, Explainer explain)
      : block(block), dims(block), cacheSize(cacheSize), explain(explain) {}

  void run();

private:
  bool isWorthTiling(linalg::GenericOp root) const;
  std::optional<Tiling> evaluate(const TileableDim &root) const;
  std::optional<Tiling> chooseTiling(linalg::GenericOp root) const;

  Block &block;
  TileableDims dims;
  double cacheSize;
  Explainer explain;
  DenseSet<Operation *> tiled;
};

} // namespace

/// A group starts only from an op whose result fills an eighth of the cache.
bool BlockTiler::isWorthTiling(linalg::GenericOp root) const {
  double minBytes = cacheSize / 8;
  double largest = 0;
  for (Value result : root.getResults())
    largest = std::max(largest, estimateBytes(result));
  if (largest < minBytes)
    explain(root.getLoc(),
            "starts no loop over tiles: its result takes {0} (threshold {1})",
            Bytes{largest}, Bytes{minBytes});
  return largest >= minBytes;
}

/// The tiling along `root`, if it pays.
std::optional<Tiling> BlockTiler::evaluate(const TileableDim &root) const {
  TileGroup group(dims, root, tiled);
  if (!group.members.contains(root.op)) {
    explain(root.op->getLoc(),
            "not tiled along d{0}: no consumer can use its result tile by tile",
            getLoop(root));
    return std::nullopt;
  }
  std::optional<int64_t> tileSize = group.chooseTileSize(cacheSize, explain);
  if (!tileSize)
    return std::nullopt;
  double saved = group.getSavedTraffic();
  if (saved <= cacheSize) {
    explain(root.op->getLoc(),
            "not tiled along d{0}: that saves {1} of memory traffic (threshold "
            "{2})",
            getLoop(root), Bytes{saved}, Bytes{cacheSize});
    return std::nullopt;
  }
  return Tiling{std::move(group), *tileSize, saved};
}

/// Of the tilings that start from `root`, the one that saves most.
std::optional<Tiling> BlockTiler::chooseTiling(linalg::GenericOp root) const {
  if (dims.get(root).empty())
    explain(root.getLoc(), "not tiled: it makes run-time checks, or each loop "
                           "indexes a window or needs all of a large operand");
  std::optional<Tiling> best;
  for (const TileableDim &dim : dims.get(root))
    if (std::optional<Tiling> tiling = evaluate(dim);
        tiling && (!best || tiling->savedTraffic > best->savedTraffic))
      best = std::move(tiling);
  return best;
}

static void explainTiling(Explainer explain, const Tiling &tiling,
                          double cacheSize) {
  const TileGroup &group = tiling.group;
  Operation *root = group.root->op;
  explain(root->getLoc(),
          "tiled along d{0} by {1} of {2}: {3} ops have a working set of {4}, "
          "for a cache of {5}, and save {6} of memory traffic",
          getLoop(*group.root), tiling.tileSize,
          ShapedType::isDynamic(group.extent) ? "a dynamic size"
                                              : std::to_string(group.extent),
          group.members.size(), Bytes{group.getWorkingSet()}, Bytes{cacheSize},
          Bytes{tiling.savedTraffic});
  for (Operation *member : group.members.keys())
    if (member != root && isa<linalg::GenericOp>(member))
      explain(
          member->getLoc(), {root->getLoc(), "the loop starts here"},
          "tiled in the loop of an earlier op: it needs only the current tile");
}

void BlockTiler::run() {
  for (linalg::GenericOp root :
       llvm::to_vector(block.getOps<linalg::GenericOp>())) {
    if (tiled.contains(root) || !isWorthTiling(root))
      continue;
    std::optional<Tiling> tiling = chooseTiling(root);
    if (!tiling)
      continue;
    if (explain)
      explainTiling(explain, *tiling, cacheSize);
    buildTileLoop(tiling->group, tiling->tileSize);
    tiled.insert_range(tiling->group.members.keys());
  }
  // Erase the tiled ops last, because `dims` refers to them. One stays if a
  // `tensor.dim` still uses its result.
  for (Operation &op : llvm::make_early_inc_range(llvm::reverse(block)))
    if (tiled.contains(&op) && op.use_empty())
      op.erase();
}

namespace {
struct TileAndFuse : impl::CpuTileAndFusePassBase<TileAndFuse> {
  using Base::Base;

  void rewrite(ModuleOp module) override {
    // Each thread has a cache of its own, and gets a share of each kernel.
    auto cacheSize =
        static_cast<double>(2 * cacheBytes * std::max<int64_t>(threads, 1));
    for (Block *block : getStraightLineBlocks(module))
      BlockTiler(*block, cacheSize, Explainer(explain)).run();
  }
};
} // namespace

} // namespace mlir::tad::cpu
