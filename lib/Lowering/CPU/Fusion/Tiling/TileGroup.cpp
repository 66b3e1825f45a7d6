#include "TileGroup.h"

#include "Lowering/CPU/Fusion/Generics.h"
#include "Lowering/CPU/Target.h"
#include "tensorad/Dialect/Shapes.h"

#include <cmath>
#include <numeric>

namespace mlir::tad::cpu {

static constexpr int64_t untiled = TileableDim::untiled;

TileGroup::TileGroup(const TileableDims &dims, const TileableDim &root,
                     const DenseSet<Operation *> &alreadyTiled)
    : root(&root), extent(root.extent) {
  assert(isa<linalg::GenericOp>(root.op) && "a group grows from a generic");
  for (auto [operand, dim] :
       llvm::zip_equal(root.op->getOperands(), root.operandDims))
    if (dim != untiled)
      extentSource = {operand, dim};
  grow(dims, alreadyTiled);
  dropIsolatedMembers();
  // An op after the last member is after the loop already.
  while (!deferred.empty() &&
         (members.empty() ||
          members.back().first->isBeforeInBlock(deferred.back())))
    deferred.pop_back();
}

int64_t TileGroup::getTiledDim(Value value) const {
  assert(computes(value) && "expected the result of a member");
  return members.lookup(value.getDefiningOp())
      ->resultDims[cast<OpResult>(value).getResultNumber()];
}

/// Whether the op of `candidate` divides into the same tiles as the members,
/// and needs only the current tile of their results.
bool TileGroup::canJoin(const TileableDim &candidate) const {
  bool isDynamic = ShapedType::isDynamic(extent);
  if (isDynamic != ShapedType::isDynamic(candidate.extent) ||
      (!isDynamic && std::gcd(extent, candidate.extent) < 2))
    return false;
  bool readsMember = false;
  bool hasSameExtent = !isDynamic;
  for (auto [operand, dim] :
       llvm::zip_equal(candidate.op->getOperands(), candidate.operandDims)) {
    if (computes(operand) && (dim == untiled || dim != getTiledDim(operand)))
      return false;
    readsMember |= computes(operand);
    // Two dynamic sizes on one axis need not be equal: the op that connects
    // them may come later, after a check that would fail.
    hasSameExtent =
        hasSameExtent ||
        (dim != untiled &&
         haveSameSize(operand, dim, extentSource.first, extentSource.second));
  }
  // A generic may also join as the producer for a later member.
  return readsMember || (hasSameExtent && isa<linalg::GenericOp>(candidate.op));
}

void TileGroup::grow(const TileableDims &dims,
                     const DenseSet<Operation *> &alreadyTiled) {
  // The limit keeps the time linear in the length of the block.
  unsigned remaining = 400;
  for (Operation *op = root->op; op->getNextNode() && remaining-- > 0;
       op = op->getNextNode()) {
    // An operand may be tiled, but a tensor that a region captures cannot be.
    bool readsMember = false;
    bool needsWholeResult = false;
    op->walk([&](Operation *inner) {
      for (Value operand : inner->getOperands()) {
        needsWholeResult |= deferred.contains(operand.getDefiningOp());
        (inner == op ? readsMember : needsWholeResult) |= computes(operand);
      }
    });
    const TileableDim *dim =
        alreadyTiled.contains(op) ? nullptr : dims.get(op, root->axis);
    if (dim && !needsWholeResult && canJoin(*dim)) {
      members[op] = dim;
      if (ShapedType::isStatic(extent))
        extent = std::gcd(extent, dim->extent);
    } else if (readsMember || needsWholeResult) {
      // An effect keeps its place: it may be a check that guards later ops.
      if (!isMemoryEffectFree(op))
        return;
      deferred.insert(op);
    }
  }
}

/// An op that neither reads nor feeds another member gains nothing from tiling.
void TileGroup::dropIsolatedMembers() {
  SmallVector<Operation *> isolated;
  for (Operation *op : members.keys())
    if (llvm::none_of(op->getOperands(),
                      [&](Value operand) { return computes(operand); }) &&
        llvm::none_of(op->getUsers(),
                      [&](Operation *user) { return members.contains(user); }))
      isolated.push_back(op);
  members.remove_if([&](const auto &member) {
    return llvm::is_contained(isolated, member.first);
  });
}

double TileGroup::getSavedTraffic() const {
  auto isMember = [&](Operation *user) { return members.contains(user); };
  double saved = 0;
  for (Operation *op : members.keys()) {
    if (isView(op))
      continue;
    for (Value result : op->getResults()) {
      // A read for each member that uses it, and the write if no other op does.
      auto passes = llvm::count_if(result.getUsers(), isMember) +
                    llvm::all_of(result.getUsers(), isMember);
      saved += static_cast<double>(passes) * estimateBytes(result);
    }
  }
  return saved;
}

double TileGroup::getWorkingSet() const {
  // A backward scan of liveness. Untiled operands do not shrink with the tile,
  // and are left out.
  DenseSet<Value> seen;
  double live = 0;
  double peak = 0;
  auto makeLive = [&](Value tensor) {
    if (seen.insert(tensor).second)
      live += estimateBytes(tensor);
  };
  for (const auto &[op, tileable] : llvm::reverse(members)) {
    if (isView(op))
      continue;
    for (auto [operand, dim] :
         llvm::zip_equal(op->getOpOperands(), tileable->operandDims)) {
      Value tensor = operand.get();
      if (dim != untiled && readsElements(operand) && !hasNoMemory(tensor))
        makeLive(computes(getViewed(tensor)) ? getViewed(tensor) : tensor);
    }
    llvm::for_each(op->getResults(), makeLive);
    peak = std::max(peak, live);
    for (Value result : op->getResults())
      live -= estimateBytes(result);
  }
  return peak;
}

/// The fewest contiguous elements in a tile of a result of `minBytes` or more.
double TileGroup::getShortestRun(int64_t tileSize, double minBytes) const {
  double shortest = INFINITY;
  for (const auto &[op, tileable] : members) {
    for (auto [result, dim] :
         llvm::zip_equal(op->getResults(), tileable->resultDims)) {
      if (dim == untiled || estimateBytes(result) < minBytes)
        continue;
      auto shape = cast<ShapedType>(result.getType()).getShape();
      double perStep =
          estimateElements(shape.drop_front(dim)) / estimateElements(extent);
      shortest = std::min(shortest, perStep * static_cast<double>(tileSize));
    }
  }
  return shortest;
}

std::optional<int64_t> TileGroup::chooseTileSize(double cacheSize,
                                                 Explainer explain) const {
  assert(!members.empty() && "expected ops to tile");
  constexpr double minRun = 32;
  constexpr int64_t vectorLanes = 16;
  Location loc = root->op->getLoc();
  bool isDynamic = ShapedType::isDynamic(extent);
  // A dynamic extent may be far over its estimate, so it is always tiled.
  double workingSet = getWorkingSet();
  if (workingSet == 0 || (!isDynamic && workingSet < 2 * cacheSize)) {
    explain(loc,
            "not tiled along d{0}: {1} ops have a working set of {2} "
            "(threshold {3})",
            getLoop(*root), members.size(), Bytes{workingSet},
            Bytes{2 * cacheSize});
    return std::nullopt;
  }
  auto ideal = static_cast<int64_t>(
      std::max(1.0, estimateElements(extent) * cacheSize / workingSet));

  // Tiling an inner dimension leaves rows that are too short for vectors. That
  // does not matter for a tensor that is a small share of the work.
  if (double run = getShortestRun(ideal, workingSet / 16); run < minRun) {
    explain(loc,
            "not tiled along d{0}: a tile of {1} has {2:f0} contiguous "
            "elements (threshold {3:f0})",
            getLoop(*root), ideal, run, minRun);
    return std::nullopt;
  }
  // A divisor of the extent gives equal tiles, and so static shapes.
  if (!isDynamic)
    for (int64_t size = ideal + (ideal / 4); 2 * size > ideal; --size)
      if (extent % size == 0)
        return size;
  return ideal > vectorLanes ? ideal / vectorLanes * vectorLanes : ideal;
}

} // namespace mlir::tad::cpu
