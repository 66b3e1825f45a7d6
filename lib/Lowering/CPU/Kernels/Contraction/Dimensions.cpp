#include "Dimensions.h"

#include "Lowering/CPU/Bodies.h"

#include <cmath>

namespace mlir::tad::cpu {

double getCostPerProduct(const LoopNest &nest, const ContractionDims &dims,
                         const Target &target) {
  const Access &out = *dims.out;
  // How many products go into each element of `out`, and how many use each
  // element of `rhs`.
  double depth = 1;
  double rhsUses = 1;
  for (auto [number, loop] : llvm::enumerate(nest.loops)) {
    if (!out.dependsOn(number))
      depth *= loop.size.estimate();
    else if (!dims.rhs->dependsOn(number))
      rhsUses *= loop.size.estimate();
  }
  double rows = nest.getTripCount(dims.m).estimate();
  double columns = nest.loops[dims.n].size.estimate();
  double vectors =
      std::ceil(columns / static_cast<double>(target.getLanes(out.type)));
  double cost =
      vectors / columns * std::max(1.0, fmasInFlight / (rows * vectors));
  // A tile of r x v accumulators takes r + v loads for r * v multiply-adds.
  cost *= 1 + (0.2 / rows) + (0.2 / vectors);
  // An `rhs` that is not contiguous along N is packed, once for all its uses.
  if (dims.rhs->strides[dims.n] != 1)
    cost += 0.5 / rhsUses;
  // An `out` that is strided along N is transposed if it is contiguous along M,
  // or else scattered.
  if (out.strides[dims.n] != 1)
    cost += (out.strides[dims.m.front()] == 1 ? 2 : 4) / depth;
  return cost;
}

/// Whether `loop` indexes `out` and `factor`, but not the `other` factor.
static bool isFreeLoopOf(unsigned loop, const Access *factor,
                         const Access *other, const Access *out) {
  return out->dependsOn(loop) && factor->dependsOn(loop) &&
         !other->dependsOn(loop);
}

/// Adds to M each outer loop whose step in `out` is the extent of M so far, as
/// the rows of an image continue its columns.
static void extendM(const LoopNest &nest, ContractionDims &dims) {
  const Access &out = *dims.out;
  for (unsigned loop : llvm::reverse(llvm::seq<unsigned>(nest.loops.size()))) {
    const Loop &last = nest.loops[dims.m.back()];
    if (isFreeLoopOf(loop, dims.lhs, dims.rhs, dims.out) &&
        last.size.isConstant() && !last.overlaps &&
        !nest.loops[loop].overlaps &&
        out.strides[loop] == out.strides[dims.m.back()] * last.size)
      dims.m.push_back(loop);
  }
}

std::optional<ContractionDims> inferContractionDims(const LoopNest &nest,
                                                    const Target &target) {
  std::optional<MultiplyAdd> body = matchMultiplyAdd(*nest.body);
  if (!body || !isa<Float32Type, Float64Type>(nest.outputs[0].type))
    return std::nullopt;
  const Access *out = &nest.outputs.front();
  auto loops = llvm::seq<unsigned>(nest.loops.size());
  SmallVector<unsigned> k = llvm::filter_to_vector(
      loops, [&](unsigned loop) { return !out->dependsOn(loop); });
  if (k.empty())
    return std::nullopt;

  std::optional<ContractionDims> best;
  auto consider = [&](const Access *lhs, const Access *rhs, unsigned m,
                      unsigned n) {
    // If both loops overlapped, two accumulators of one tile could stand for
    // the same element.
    if (!isFreeLoopOf(m, lhs, rhs, out) || !isFreeLoopOf(n, rhs, lhs, out) ||
        (nest.loops[m].overlaps && nest.loops[n].overlaps))
      return;
    ContractionDims dims{lhs, rhs, out, {m}, n, k, body->isNegated};
    extendM(nest, dims);
    if (!best || getCostPerProduct(nest, dims, target) <
                     getCostPerProduct(nest, *best, target))
      best = dims;
  };
  const Access *first = &nest.inputs[body->lhs];
  const Access *second = &nest.inputs[body->rhs];
  for (unsigned m : llvm::reverse(loops)) {
    for (unsigned n : loops) {
      consider(first, second, m, n);
      consider(second, first, m, n);
    }
  }
  return best;
}

} // namespace mlir::tad::cpu
