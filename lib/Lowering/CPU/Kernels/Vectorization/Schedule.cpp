#include "Schedule.h"

#include "Lowering/CPU/Bodies.h"
#include "VectorBody.h"

#include <cmath>

namespace mlir::tad::cpu {

int64_t getLanes(const LoopNest &nest, const Target &target) {
  // Indices and masks follow the floats, in as many registers as they need.
  int64_t lanes = target.getVectorBytes() / 4;
  auto fit = [&](Type type) { lanes = std::min(lanes, target.getLanes(type)); };
  for (const Access &output : nest.outputs)
    fit(output.type);
  nest.body->walk([&](Operation *op) {
    for (Type type : op->getOperandTypes())
      if (isa<FloatType>(type))
        fit(type);
  });
  return lanes;
}

/// Whether `loop` may run in lanes, which also moves it past other loops.
static bool canVectorize(const LoopNest &nest, unsigned loop) {
  return !nest.isOrdered() || nest.isParallel(loop);
}

/// Instructions for one iteration, when `loop` runs in lanes.
static double getVectorCost(const LoopNest &nest, unsigned loop,
                            int64_t lanes) {
  double size = nest.loops[loop].size.estimate();
  double width = std::min<double>(static_cast<double>(lanes), size);
  auto getAccessCost = [&](std::optional<int64_t> stride) {
    return stride && std::abs(*stride) <= 1 ? 1 : 4 + (1.5 * width);
  };
  auto perStep = static_cast<double>(getCost(*nest.body));
  double perRow = 1;
  for (const Access &input : nest.inputs)
    perStep += getAccessCost(input.strides[loop].getConstant());
  for (const Access &output : nest.outputs) {
    perStep += 2 * getAccessCost(output.strides[loop].getConstant());
    if (!output.dependsOn(loop))
      perRow += 2 * std::log2(width);
  }
  Steps steps(nest, loop);
  nest.body->walk([&](tensor::ExtractOp extract) {
    perStep += getAccessCost(steps.getAddressStep(extract));
  });
  return ((perStep * std::ceil(size / width)) + perRow) / size;
}

static std::optional<unsigned> chooseVectorLoop(const LoopNest &nest,
                                                int64_t lanes) {
  std::optional<unsigned> best;
  auto bestCost = static_cast<double>(getCost(*nest.body) + nest.inputs.size() +
                                      (2 * nest.outputs.size()) +
                                      nest.capturedTensors.size());
  for (unsigned loop : llvm::reverse(llvm::seq<unsigned>(nest.loops.size()))) {
    if (!canVectorize(nest, loop))
      continue;
    double cost = getVectorCost(nest, loop, lanes);
    // An outer loop walks memory less well, so it has to win clearly.
    if (cost < (best ? 0.8 : 1) * bestCost) {
      best = loop;
      bestCost = cost;
    }
  }
  return best;
}

/// How many registers each value of the body takes. Several hide the latency
/// of an accumulator or a polynomial, but make more code.
static int64_t getUnrolling(const LoopNest &nest, const Target &target,
                            bool accumulates, bool isStatic) {
  int64_t cost = getCost(*nest.body);
  auto outputs = static_cast<int64_t>(nest.outputs.size());
  if (!nest.capturedTensors.empty() || 4 * outputs > target.getNumRegisters())
    return 1;
  if (accumulates && isStatic && cost <= 12 &&
      8 * outputs <= target.getNumRegisters())
    return 4;
  return cost <= 60 && (accumulates || (isStatic && cost >= 20)) ? 2 : 1;
}

Schedule schedule(LoopNest &nest, const Target &target) {
  int64_t lanes = getLanes(nest, target);
  std::optional<unsigned> chosen = chooseVectorLoop(nest, lanes);
  if (!chosen)
    return {};

  SmallVector<unsigned> order;
  SmallVector<unsigned> reductions;
  double reducedSize = 1;
  for (unsigned loop = 0; loop < nest.loops.size(); ++loop) {
    if (loop == *chosen)
      continue;
    order.push_back(loop);
    if (llvm::none_of(nest.outputs, [&](const Access &output) {
          return output.dependsOn(loop);
        })) {
      reductions.push_back(loop);
      reducedSize *= nest.loops[loop].size.estimate();
    }
  }
  // Short reductions run innermost, in registers. Long ones would walk memory
  // in too many streams, unless it is all in the cache.
  bool isCached = 8 * product(nest.getSizes()).estimate() <= cacheBytes;
  bool reducesLast = !nest.isOrdered() && (reducedSize <= 32 || isCached);
  if (reducesLast) {
    llvm::erase_if(order, [&](unsigned loop) {
      return llvm::is_contained(reductions, loop);
    });
    order.append(reductions);
  }

  std::optional<int64_t> size = nest.loops[*chosen].size.getConstant();
  bool accumulates =
      !llvm::all_of(llvm::seq<unsigned>(nest.loops.size()),
                    [&](unsigned loop) { return nest.isParallel(loop); });
  Schedule result;
  result.width =
      lanes * getUnrolling(nest, target, accumulates, size.has_value());
  // A short loop would spend much of its work on lanes that are masked off.
  while (size && result.width > lanes && *size < 4 * result.width &&
         (*size - 1) % result.width < result.width - lanes)
    result.width /= 2;
  unsigned position = order.size();
  if (size && *size <= result.width) {
    // One step is no loop at all, and hides no invariant from the others.
    result.width = static_cast<int64_t>(llvm::PowerOf2Ceil(*size));
    position = 0;
  } else if (reducesLast && nest.isParallel(*chosen)) {
    position -= reductions.size();
  }
  order.insert(order.begin() + position, *chosen);
  nest.reorder(order);
  result.vectorLoop = position;
  // That halves the code, but masks are free only in AVX-512.
  result.masksEveryStep =
      target.isa == Target::Isa::Avx512 && nest.capturedTensors.empty() &&
      getCost(*nest.body) > 60 && (!size || *size % result.width != 0);
  return result;
}

} // namespace mlir::tad::cpu
