#include "Schedule.h"

#include "Dialect/IR/ComplexNumbers.h"
#include "Lowering/CPU/Bodies.h"
#include "Lowering/CPU/Kernels/Remarks.h"
#include "Uniformity.h"

#include "mlir/Dialect/Arith/IR/Arith.h"

#include <cassert>
#include <cmath>

namespace mlir::tad::cpu {

/// The cost, in instructions, of a body that is too large to emit twice.
constexpr int64_t largeBodyCost = 60;

int64_t getLanes(const LoopNest &nest, const Target &target) {
  // Indices and masks do not count: they take as many registers as they need.
  int64_t lanes = target.getVectorBytes() / 4;
  auto fit = [&](Type type) {
    lanes = std::min(lanes, target.getLanes(getPartType(type)));
  };
  for (const Access &output : nest.outputs)
    fit(output.type);
  nest.body->walk([&](Operation *op) {
    for (Type type : op->getOperandTypes())
      if (isa<FloatType, ComplexType>(type))
        fit(type);
  });
  return lanes;
}

/// Vectorizing `loop` interleaves its iterations, and moves it past other
/// loops.
static bool canVectorize(const LoopNest &nest, unsigned loop) {
  return !nest.isOrdered() || nest.isParallel(loop);
}

/// Estimates the instructions for each iteration of scalar code.
static double getScalarCost(const LoopNest &nest) {
  return static_cast<double>(getCost(*nest.body) + nest.inputs.size() +
                             (2 * nest.outputs.size()) +
                             nest.capturedTensors.size());
}

/// The same with `loop` vectorized.
static double getVectorCost(const LoopNest &nest, unsigned loop,
                            int64_t lanes) {
  double size = nest.loops[loop].size.estimate();
  double width = std::min<double>(static_cast<double>(lanes), size);
  // A broadcast, or a load in either direction, or else a gather or a scatter.
  auto getAccessCost = [&](std::optional<int64_t> stride) {
    return stride && std::abs(*stride) <= 1 ? 1 : 4 + (1.5 * width);
  };
  auto perStep = static_cast<double>(getCost(*nest.body));
  double perLoop = 1;
  for (const Access &input : nest.inputs)
    perStep += getAccessCost(input.strides[loop].getConstant());
  for (const Access &output : nest.outputs) {
    perStep += 2 * getAccessCost(output.strides[loop].getConstant());
    if (!output.dependsOn(loop))
      perLoop += 2 * std::log2(width); // The horizontal reduction.
  }
  Uniformity uniformity(nest, loop);
  nest.body->walk([&](tensor::ExtractOp extract) {
    perStep += getAccessCost(uniformity.getAddressStride(extract));
  });
  return ((perStep * std::ceil(size / width)) + perLoop) / size;
}

static std::optional<unsigned> chooseVectorLoop(const LoopNest &nest,
                                                int64_t lanes) {
  std::optional<unsigned> best;
  double bestCost = getScalarCost(nest);
  for (unsigned loop : llvm::reverse(llvm::seq<unsigned>(nest.loops.size()))) {
    if (!canVectorize(nest, loop))
      continue;
    double cost = getVectorCost(nest, loop, lanes);
    // An outer loop has worse locality, which the cost leaves out, so it has to
    // beat an inner one by a margin.
    if (cost < (best ? 0.8 : 1) * bestCost) {
      best = loop;
      bestCost = cost;
    }
  }
  return best;
}

/// As in `4.00 if scalar, 3.10 along loop 0, 0.52 along loop 1`.
static std::string describeCosts(const LoopNest &nest, int64_t lanes) {
  std::string text = llvm::formatv("{0:f2} if scalar", getScalarCost(nest));
  for (unsigned loop = 0; loop < nest.loops.size(); ++loop) {
    if (canVectorize(nest, loop))
      text += llvm::formatv(", {0:f2} along loop {1}",
                            getVectorCost(nest, loop, lanes), loop);
    else
      text += llvm::formatv(", loop {0} must run in order", loop);
  }
  return text;
}

/// Whether `body` multiplies 64-bit integers repeatedly, as a random number
/// generator does. In a vector, each such product has the latency of about ten
/// additions.
static bool isIntegerHash(Block &body) {
  return llvm::count_if(body.getOps<arith::MulIOp>(), [](arith::MulIOp op) {
           return op.getType().isInteger(64);
         }) >= 4;
}

/// How many registers each value of the body takes. Several hide the latency of
/// an accumulator, a polynomial or a hash, but make more code. `isStatic` says
/// whether the size of the vectorized loop is a constant.
static int64_t getInterleaveCount(const LoopNest &nest, const Target &target,
                                  bool isStatic) {
  int64_t cost = getCost(*nest.body);
  auto outputs = static_cast<int64_t>(nest.outputs.size());
  bool reduces = !nest.hasOnlyParallelLoops();
  if (!nest.capturedTensors.empty() || 4 * outputs > target.getNumRegisters())
    return 1;
  if (reduces && isStatic && cost <= 12 &&
      8 * outputs <= target.getNumRegisters())
    return 4;
  if (!reduces && cost <= 2 * largeBodyCost && isIntegerHash(*nest.body))
    return 4;
  bool isLatencyBound = reduces || (isStatic && cost >= 20);
  return isLatencyBound && cost <= largeBodyCost ? 2 : 1;
}

/// The lanes of each vector, for a vectorized loop of `size`.
static int64_t chooseWidth(const LoopNest &nest, const Target &target,
                           int64_t lanes, std::optional<int64_t> size) {
  int64_t width = lanes * getInterleaveCount(nest, target, size.has_value());
  if (!size)
    return width;
  // Interleave a short loop less if its tail would leave whole registers idle.
  while (width > lanes && *size < 4 * width &&
         (*size - 1) % width < width - lanes)
    width /= 2;
  return *size <= width ? static_cast<int64_t>(llvm::PowerOf2Ceil(*size))
                        : width;
}

/// Permutes the loops, and returns the new number of the `vectorized` one. That
/// goes innermost, except as below.
static unsigned orderLoops(LoopNest &nest, unsigned vectorized,
                           bool isSingleStep) {
  SmallVector<unsigned> order =
      llvm::filter_to_vector(llvm::seq<unsigned>(nest.loops.size()),
                             [&](unsigned loop) { return loop != vectorized; });
  auto isReduction = [&](unsigned loop) {
    return llvm::none_of(nest.outputs, [&](const Access &output) {
      return output.dependsOn(loop);
    });
  };
  SmallVector<unsigned> reductions = llvm::filter_to_vector(order, isReduction);
  double reducedSize = 1;
  for (unsigned loop : reductions)
    reducedSize *= nest.loops[loop].size.estimate();

  // Innermost, a reduction keeps its accumulators in registers. But a long one
  // then reads more streams of memory than the prefetcher follows, which
  // matters unless the operands are in the cache.
  bool isCached = 8 * product(nest.getSizes()).estimate() <= cacheBytes;
  bool sinksReductions = !nest.isOrdered() && (reducedSize <= 32 || isCached);
  if (sinksReductions) {
    llvm::erase_if(order, isReduction);
    order.append(reductions);
  }

  unsigned position = order.size();
  if (isSingleStep) {
    // One vector covers this loop, so no `scf.for` is emitted for it. Putting
    // it outermost lets the loads and stores that depend on it move out of the
    // other loops.
    position = 0;
  } else if (sinksReductions && nest.isParallel(vectorized)) {
    position -= reductions.size();
  }
  order.insert(order.begin() + position, vectorized);
  nest.reorder(order);
  return position;
}

/// With one short vector for each output, a long reduction would wait for each
/// of its additions. The sums of the columns of a tall, narrow matrix are such.
static int64_t choosePartials(const LoopNest &nest, const Schedule &schedule,
                              int64_t lanes) {
  unsigned last = nest.loops.size() - 1;
  auto isAccumulated = [&](const Access &output) {
    return !output.dependsOn(last);
  };
  bool isLatencyBound = last != schedule.vectorLoop && !nest.isOrdered() &&
                        llvm::all_of(nest.outputs, isAccumulated) &&
                        schedule.width <= lanes && nest.outputs.size() <= 2 &&
                        getCost(*nest.body) <= 4;
  return isLatencyBound && nest.loops[last].size.estimate() >= 256 ? 4 : 1;
}

Schedule chooseSchedule(LoopNest &nest, const Target &target, Location loc) {
  assert(!nest.isEmpty() && "an empty nest has no cost for each iteration");
  int64_t lanes = getLanes(nest, target);
  std::optional<unsigned> loop = chooseVectorLoop(nest, lanes);
  KernelExplainer explain(target, loc, nest);
  std::string costs = explain ? describeCosts(nest, lanes) : "";
  if (!loop) {
    explain("stays scalar: instructions for each iteration are {0}", costs);
    return {};
  }

  std::optional<int64_t> size = nest.loops[*loop].size.getConstant();
  Schedule schedule;
  schedule.width = chooseWidth(nest, target, lanes, size);
  schedule.vectorLoop =
      orderLoops(nest, *loop, size && *size <= schedule.width);
  schedule.partials = choosePartials(nest, schedule, lanes);
  // Folding the tail halves the code, but only AVX-512 masks at no cost.
  schedule.foldsTail = target.isa == Target::Isa::Avx512 &&
                       nest.capturedTensors.empty() &&
                       getCost(*nest.body) > largeBodyCost &&
                       (!size || *size % schedule.width != 0);
  explain(
      "vectorizes loop {0} with {1} lanes, of which a register holds {2}{3}: "
      "instructions for each iteration are {4}",
      *loop, schedule.width, lanes,
      schedule.foldsTail ? ", and masks every step" : "", costs);
  if (schedule.partials > 1)
    explain("keeps {0} partial results in its innermost loop",
            schedule.partials);
  return schedule;
}

} // namespace mlir::tad::cpu
