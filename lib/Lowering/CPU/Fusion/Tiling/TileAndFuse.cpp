// Fusion across reductions and contractions. Kernels that share a dimension,
// such as a batch, run in a loop over strips of it, so that what one writes is
// still in the cache when the next reads it. Only what is needed after the loop
// is kept whole, and sums over the dimension are carried from strip to strip.

#include "Lowering/CPU/Bodies.h"
#include "Lowering/CPU/Fusion/Generics.h"
#include "Lowering/CPU/Fusion/Slicing.h"
#include "Lowering/CPU/Fusion/Steps.h"
#include "Lowering/CPU/Target.h"
#include "TileGroup.h"
#include "tensorad/Dialect/Builders.h"
#include "tensorad/Dialect/Shapes.h"

#include "mlir/Dialect/Arith/Utils/Utils.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

namespace mlir::tad::cpu {
namespace {

class StripLoop {
public:
  StripLoop(const Band &band, int64_t height)
      : band(band), height(height),
        b(band.members.front().first->getLoc(),
          band.members.back().first->getNextNode()) {}

  void emit();

private:
  void moveDeferredOps();
  std::pair<OpFoldResult, OpFoldResult> getRange(Value tensor, int64_t dim);
  Slice getStrip(Value tensor, int64_t dim);
  void emitMember(const Cut &cut);

  const Band &band;
  int64_t height;
  ImplicitLocOpBuilder b;
  /// The current strip's first row, and its number of rows.
  OpFoldResult first, count;
  DenseMap<std::pair<Value, int64_t>, Value> strips;
  /// The latest state of each result that the loop carries.
  llvm::MapVector<Value, Value> carried;
};

} // namespace

/// Puts what has to wait after the last member, and a copy of each view, so
/// that it is the viewed tensor which leaves the loop.
void StripLoop::moveDeferredOps() {
  SmallVector<Operation *> later(band.deferred.getArrayRef());
  llvm::append_range(later,
                     llvm::make_filter_range(band.members.keys(), isView));
  llvm::sort(later, std::mem_fn(&Operation::isBeforeInBlock));
  SmallVector<Operation *> copies;
  for (Operation *op : later) {
    if (band.deferred.contains(op)) {
      op->moveBefore(&*b.getInsertionPoint());
      continue;
    }
    copies.push_back(b.clone(*op));
    op->getResult(0).replaceUsesWithIf(
        copies.back()->getResult(0),
        [&](OpOperand &use) { return !band.members.contains(use.getOwner()); });
  }
  for (Operation *copy : llvm::reverse(copies))
    if (copy->use_empty())
      copy->erase();
  b.setInsertionPointAfter(band.members.back().first);
}

std::pair<OpFoldResult, OpFoldResult> StripLoop::getRange(Value tensor,
                                                          int64_t dim) {
  if (ShapedType::isDynamic(band.rows))
    return {first, count};
  OpFoldResult scale = b.getIndexAttr(
      cast<ShapedType>(tensor.getType()).getDimSize(dim) / band.rows);
  return {fold<arith::MulIOp>(b, first, scale),
          fold<arith::MulIOp>(b, count, scale)};
}

Slice StripLoop::getStrip(Value tensor, int64_t dim) {
  Slice strip(b, getSizes(b, b.getLoc(), tensor));
  std::tie(strip.offsets[dim], strip.sizes[dim]) = getRange(tensor, dim);
  return strip;
}

void StripLoop::emitMember(const Cut &cut) {
  Operation *op = cut.op;
  b.setLoc(op->getLoc());
  SmallVector<Value> parts(op->getOperands());
  for (auto [part, dim] : llvm::zip_equal(parts, cut.operands)) {
    if (dim == Cut::uncut)
      continue;
    Value &strip = strips[{part, dim}];
    if (!strip)
      strip = getStrip(part, dim).extract(b, b.getLoc(), part);
    part = strip;
  }
  for (auto [result, dim, init] :
       llvm::zip_equal(op->getResults(), cut.results,
                       MutableArrayRef(parts).take_back(op->getNumResults())))
    if (dim == Cut::uncut)
      init = carried[result];

  Operation *copy = cloneOnShare(b, cut, parts, [&](Value tensor, int64_t dim) {
    return getRange(tensor, dim);
  });
  for (auto [result, dim, part] :
       llvm::zip_equal(op->getResults(), cut.results, copy->getResults())) {
    strips[{result, dim}] = part;
    if (auto *kept = carried.find(result); kept != carried.end())
      kept->second =
          dim == Cut::uncut
              ? part
              : getStrip(result, dim).insert(b, b.getLoc(), part, kept->second);
  }
}

void StripLoop::emit() {
  moveDeferredOps();
  SmallVector<OpOperand *> laterUses;
  for (Operation *op : band.members.keys()) {
    for (OpResult result : op->getResults()) {
      size_t before = laterUses.size();
      for (OpOperand &use : result.getUses())
        if (!band.members.contains(use.getOwner()))
          laterUses.push_back(&use);
      if (band.getDimension(result) == Cut::uncut)
        carried[result] =
            cast<linalg::GenericOp>(op).getTiedOpOperand(result)->get();
      else if (laterUses.size() > before)
        carried[result] = nullptr;
    }
  }
  for (auto &[result, init] : carried)
    if (!init)
      init = createEmpty(b, b.getLoc(), getSizes(b, b.getLoc(), result),
                         getElementTypeOrSelf(result));

  bool isDynamic = ShapedType::isDynamic(band.rows);
  Value zero = arith::ConstantIndexOp::create(b, 0);
  Value step = arith::ConstantIndexOp::create(b, height);
  Value end = getValueOrCreateConstantIndexOp(
      b, b.getLoc(),
      isDynamic
          ? getSize(b, b.getLoc(), band.reference.first, band.reference.second)
          : b.getIndexAttr(band.rows));
  auto loop =
      scf::ForOp::create(b, zero, end, step, llvm::to_vector(carried.values()));
  b.setInsertionPointToStart(loop.getBody());
  first = loop.getInductionVar();
  count = b.getIndexAttr(height);
  if (isDynamic || band.rows % height != 0)
    count = fold<arith::MinSIOp>(b, fold<arith::SubIOp>(b, end, first), count);
  llvm::copy(loop.getRegionIterArgs(), carried.values().begin());
  for (const Cut *cut : band.members.values())
    emitMember(*cut);
  if (!carried.empty())
    scf::YieldOp::create(b, llvm::to_vector(carried.values()));

  // The members stay until they are found dead: a size may still need one.
  for (OpOperand *use : laterUses)
    use->set(loop.getResult(carried.find(use->get()) - carried.begin()));
}

void unchainSums(Block &block) {
  for (auto op : llvm::to_vector(block.getOps<linalg::GenericOp>())) {
    if (op.getNumResults() != 1)
      continue;
    Value init = op.getOutputs()[0];
    auto before = getViewed(init).getDefiningOp<linalg::GenericOp>();
    double bytes = estimateBytes(init);
    if (!before || before->getBlock() != &block ||
        matchCombiner(op.getRegionOutputArgs()[0], 0) !=
            vector::CombiningKind::ADD ||
        llvm::none_of(op.getInputs(), [&](Value input) {
          return estimateBytes(input) >= std::max(16 * bytes, cacheBytes / 4.0);
        }))
      continue;
    ImplicitLocOpBuilder b(op.getLoc(), op);
    SmallVector<OpFoldResult> sizes = getSizes(b, b.getLoc(), init);
    Value zero = arith::ConstantOp::create(
        b, getIdentity(vector::CombiningKind::ADD, getElementTypeOrSelf(init)));
    op.setDpsInitOperand(0, tensor::SplatOp::create(b, zero, sizes));
    b.setInsertionPointAfter(op);
    Value own = op.getResult(0);
    Value sum = createGeneric(
        b, b.getLoc(), {indexInOrder(init), indexInOrder(own)},
        indexInOrder(createEmpty(b, b.getLoc(), sizes, zero.getType())),
        [](OpBuilder &b, Location loc, ValueRange terms) {
          return createSum(b, loc, terms[0], terms[1]);
        });
    own.replaceAllUsesExcept(sum, sum.getDefiningOp());
  }
}

void runInStrips(Block &block, int64_t threads, Explainer explain) {
  // Each thread has a cache of its own, and gets a share of each kernel.
  auto bytes = static_cast<double>(2 * cacheBytes * threads);
  Cuts cuts(block);
  DenseSet<Operation *> done;
  for (linalg::GenericOp seed :
       llvm::to_vector(block.getOps<linalg::GenericOp>())) {
    if (done.contains(seed) || llvm::none_of(seed.getResults(), [&](Value v) {
          return estimateBytes(v) >= bytes / 8;
        }))
      continue;
    std::optional<Band> best;
    int64_t bestHeight = 0;
    for (const Cut &cut : cuts.get(seed)) {
      Band band(cuts, cut, done);
      std::optional<int64_t> height = band.chooseHeight(bytes);
      if (height && band.members.contains(seed) &&
          band.getSavings() > (best ? best->getSavings() : bytes)) {
        best = std::move(band);
        bestHeight = *height;
      }
    }
    if (!best)
      continue;
    explain(seed.getLoc(),
            "tiled by {0}: {1} ops in one loop save {2} of memory traffic",
            bestHeight, best->members.size(), Bytes{best->getSavings()});
    StripLoop(*best, bestHeight).emit();
    done.insert_range(best->members.keys());
  }
}

} // namespace mlir::tad::cpu
