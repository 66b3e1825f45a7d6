#include "Dimensions.h"

#include <cmath>

namespace mlir::tad::cpu {

Index countIterations(const LoopNest &nest, ArrayRef<unsigned> loops) {
  Index count = 1;
  for (unsigned loop : loops)
    count = count * nest.loops[loop].size;
  return count;
}

/// The time of one multiplication, where a full vector's takes 1 / lanes.
static double getCost(const LoopNest &nest, const Roles &roles, int64_t lanes) {
  const Access &out = nest.outputs[0];
  double depth = 1;
  double reuse = 1;
  for (auto [number, loop] : llvm::enumerate(nest.loops)) {
    if (!out.dependsOn(number))
      depth *= loop.size.estimate();
    else if (!roles.rhs->dependsOn(number))
      reuse *= loop.size.estimate();
  }
  double rows = countIterations(nest, roles.rows).estimate();
  double columns = nest.loops[roles.column].size.estimate();
  double vectors = std::ceil(columns / static_cast<double>(lanes));
  // Fewer than eight sums do not keep the multipliers busy.
  double cost = vectors / columns * std::max(1.0, 8 / (rows * vectors));
  // A small tile loads more for each product.
  cost *= 1 + (0.2 / rows) + (0.2 / vectors);
  if (roles.rhs->strides[roles.column] != 1)
    cost += 0.5 / reuse;
  if (out.strides[roles.column] != 1)
    cost += (out.strides[roles.rows.front()] == 1 ? 2 : 4) / depth;
  return cost;
}

static bool isOwnLoop(const LoopNest &nest, unsigned loop, const Access *own,
                      const Access *other) {
  return nest.outputs[0].dependsOn(loop) && own->dependsOn(loop) &&
         !other->dependsOn(loop);
}

static void extendRows(const LoopNest &nest, Roles &roles) {
  const Access &out = nest.outputs[0];
  for (unsigned loop : llvm::reverse(llvm::seq<unsigned>(nest.loops.size()))) {
    const Loop &last = nest.loops[roles.rows.back()];
    if (isOwnLoop(nest, loop, roles.lhs, roles.rhs) && last.size.isConstant() &&
        !last.overlaps && !nest.loops[loop].overlaps &&
        out.strides[loop] == out.strides[roles.rows.back()] * last.size)
      roles.rows.push_back(loop);
  }
}

std::optional<Roles> chooseRoles(const LoopNest &nest, MultiplyAdd body,
                                 int64_t lanes) {
  const Access *first = &nest.inputs[body.lhs];
  const Access *second = &nest.inputs[body.rhs];
  std::optional<Roles> best;
  auto consider = [&](const Access *lhs, const Access *rhs, unsigned row,
                      unsigned column) {
    if (!isOwnLoop(nest, row, lhs, rhs) || !isOwnLoop(nest, column, rhs, lhs) ||
        (nest.loops[row].overlaps && nest.loops[column].overlaps))
      return;
    Roles roles{lhs, rhs, {row}, column};
    extendRows(nest, roles);
    if (!best || getCost(nest, roles, lanes) < getCost(nest, *best, lanes))
      best = roles;
  };
  auto loops = llvm::seq<unsigned>(nest.loops.size());
  for (unsigned row : llvm::reverse(loops)) {
    for (unsigned column : loops) {
      consider(first, second, row, column);
      consider(second, first, row, column);
    }
  }
  return best;
}

} // namespace mlir::tad::cpu
