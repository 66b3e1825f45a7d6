#include "Parallelize.h"

#include "Dialect/Utils/Reductions.h"
#include "Lowering/CPU/Bodies.h"
#include "Lowering/CPU/Kernels/Vectorization/Schedule.h"
#include "Remarks.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

#include <cassert>
#include <cmath>

namespace mlir::tad::cpu {

/// Dividing a loop has to bring the time below this fraction of one thread's.
constexpr double maxRelativeTime = 0.8;
/// A factor of a product that is larger than this comes from far beyond a core.
constexpr double distantBytes = 16 * cacheBytes;

/// The least number of iterations of `nest` that is worth starting threads for.
static int64_t getMinIterations(const LoopNest &nest, const Target &target) {
  // The cost of an iteration, in vector instructions. A contraction keeps its
  // operands in registers, so it pays for no loads or stores.
  size_t operands = nest.inputs.size() + nest.outputs.size();
  double cost = matchMultiplyAdd(*nest.body) && nest.loops.size() > 2
                    ? 1
                    : static_cast<double>(getCost(*nest.body) + (2 * operands));
  return static_cast<int64_t>(
      parallelWork * static_cast<double>(getLanes(nest, target)) / cost);
}

/// Whether the chunks of `loop` are independent, or can be made so by partial
/// results.
static bool canDivide(const LoopNest &nest, unsigned loop) {
  return nest.isParallel(loop) ||
         (!nest.isOrdered() &&
          llvm::none_of(nest.loops, std::mem_fn(&Loop::overlaps)));
}

/// Estimates the time of `nest` with `loop` divided, as a fraction of the time
/// on one thread.
static double getRelativeTime(const LoopNest &nest, unsigned loop,
                              int64_t threads) {
  double iterations = product(nest.getSizes()).estimate();
  double size = nest.loops[loop].size.estimate();
  double chunk = std::ceil(size / static_cast<double>(threads));
  double time = chunk / size;
  for (const Access &output : nest.outputs) {
    if (output.dependsOn(loop)) {
      // False sharing, at the ends of each run that a thread writes.
      time += 8 / (chunk * output.strides[loop].estimate());
    } else {
      // Initializing and combining the partial results.
      double elements = product(nest.getSizes(output)).estimate();
      time += 0.01 + (32 * elements / iterations);
    }
  }
  // Every thread fetches the whole of a large factor that the loop does not
  // index.
  for (const Access &input : nest.inputs) {
    double elements = product(nest.getSizes(input)).estimate();
    if (!input.dependsOn(loop) && matchMultiplyAdd(*nest.body) &&
        elements * static_cast<double>(getByteSize(input.type)) > distantBytes)
      time += std::min(8 * elements / iterations, 0.1);
  }
  return time;
}

/// The loop to divide. Of loops that are about equally good, the outermost.
static std::optional<unsigned> chooseLoop(const LoopNest &nest,
                                          int64_t threads) {
  std::optional<unsigned> best;
  double bestTime = maxRelativeTime;
  for (unsigned loop = 0; loop < nest.loops.size(); ++loop) {
    if (!canDivide(nest, loop))
      continue;
    double time = getRelativeTime(nest, loop, threads);
    if (time < 0.98 * bestTime) {
      best = loop;
      bestTime = time;
    }
  }
  return best;
}

/// As in `0.50 by loop 0, 0.26 by loop 1`.
static std::string describeTimes(const LoopNest &nest, int64_t threads) {
  std::string text;
  llvm::raw_string_ostream os(text);
  llvm::interleaveComma(
      llvm::seq<unsigned>(nest.loops.size()), os, [&](unsigned loop) {
        if (canDivide(nest, loop))
          os << llvm::formatv("{0:f2} by loop {1}",
                              getRelativeTime(nest, loop, threads), loop);
        else
          os << llvm::formatv("loop {0} must run in order", loop);
      });
  return text;
}

namespace {
/// A buffer with a partial result of one output for each thread.
struct PartialResults {
  unsigned output;
  /// The first thread's, which starts as the identity of the reduction.
  Access first;
  Index threadStride;
  /// Reduces all of them into the output.
  LoopNest combine;
};
} // namespace

/// Allocates the partial results of `nest.outputs[number]`, which `loop`
/// reduces.
static PartialResults allocatePartialResults(Emitter &b,
                                             KernelGenerator &kernels,
                                             const LoopNest &nest,
                                             unsigned number, unsigned loop) {
  int64_t threads = kernels.getTarget().threads;
  const Access &output = nest.outputs[number];
  std::optional<vector::CombiningKind> kind =
      matchCombiner(nest.getOutputArgument(number), number);
  assert(kind && "only an associative reduction can be divided");
  Indices sizes = nest.getSizes(output);
  // The padding keeps threads out of each other's cache lines.
  Index threadStride = product(sizes) + bufferAlignment;
  Access first{output.type,
               b.allocate(threadStride * threads * getByteSize(output.type)), 0,
               getRowMajorStrides(sizes)};
  for (auto [stride, own] : llvm::zip_equal(first.strides, output.strides))
    if (own == 0)
      stride = 0;

  // In the combining nest, `loop` runs over the threads.
  Access all = first;
  sizes[loop] = threads;
  all.strides[loop] = threadStride;
  first.splat = b.constant(getIdentity(*kind, output.type));
  return {number, first, threadStride,
          kernels.getReduction(*kind, sizes, all, output)};
}

/// Restricts `loop` to the chunk of `thread`. The last chunks may be shorter,
/// or empty.
static void restrictToChunk(Emitter &b, LoopNest &nest, unsigned loop,
                            const Index &thread, int64_t threads,
                            bool isContiguous) {
  Index size = nest.loops[loop].size;
  Index chunk = b.divide(size + (threads - 1), threads);
  if (chunk * threads == size) {
    nest.restrict(loop, thread * chunk, chunk);
    return;
  }
  // Round up to whole vectors, so that only the last chunk has a masked tail.
  if (isContiguous)
    chunk = b.divide(chunk + 15, 16) * 16;
  Index first = b.min(thread * chunk, size);
  nest.restrict(loop, first, b.min(chunk, size - first));
}

void emitOnEachThread(Emitter &b, const Target &target,
                      function_ref<void(Index)> body) {
  Value zero = b.materialize(0);
  Value threads = b.materialize(target.threads);
  auto loop = scf::ParallelOp::create(b, zero, threads, b.materialize(1));
  OpBuilder::InsertionGuard guard(b);
  b.setInsertionPointToStart(loop.getBody());
  body(Index::symbol(loop.getInductionVars()[0]));
}

void emitInParts(Emitter &b, const Target &target, Value isWorthIt,
                 function_ref<void(Index, int64_t)> body) {
  if (target.threads == 1)
    return body(0, 1);
  b.branch(
      isWorthIt,
      [&] {
        emitOnEachThread(b, target, [&](const Index &thread) {
          body(thread, target.threads);
        });
        return Values();
      },
      [&] {
        body(0, 1);
        return Values();
      });
}

static void emitParallelLoop(Emitter &b, KernelGenerator &kernels,
                             const LoopNest &nest, unsigned loop) {
  int64_t threads = kernels.getTarget().threads;
  LoopNest chunk = nest;
  SmallVector<PartialResults, 0> partials;
  for (auto [number, output] : llvm::enumerate(chunk.outputs)) {
    if (output.dependsOn(loop))
      continue;
    partials.push_back(allocatePartialResults(b, kernels, nest, number, loop));
    output = partials.back().first;
  }

  emitOnEachThread(b, kernels.getTarget(), [&](const Index &thread) {
    restrictToChunk(b, chunk, loop, thread, threads,
                    /*isContiguous=*/!nest.outputs.empty() &&
                        nest.outputs[0].strides[loop] == 1);
    for (const PartialResults &partial : partials)
      chunk.outputs[partial.output].offset += thread * partial.threadStride;
    kernels.emitSerialCall(b, std::move(chunk));
  });

  for (const PartialResults &partial : partials) {
    kernels.emitSerialCall(b, partial.combine);
    b.free(partial.first.pointer);
  }
}

LogicalResult emitInParallel(Emitter &b, KernelGenerator &kernels,
                             const LoopNest &nest) {
  const Target &target = kernels.getTarget();
  assert(target.threads > 1 && "there is only one thread");
  int64_t enough = getMinIterations(nest, target);
  Index iterations = product(nest.getSizes());
  KernelExplainer explain(target, b.getLoc(), nest);
  if (iterations.getConstant().value_or(enough) < enough) {
    explain(
        "runs on one thread: it has {0} iterations, and threads pay from {1}",
        describeSize(iterations), enough);
    return failure();
  }
  if (hasEffects(*nest.body)) {
    explain("runs on one thread: its body holds a check, whose error could not "
            "leave an OpenMP region");
    return failure();
  }
  std::optional<unsigned> loop = chooseLoop(nest, target.threads);
  std::string times = explain ? describeTimes(nest, target.threads) : "";
  if (!loop) {
    explain(
        "runs on one thread: no division takes under {0:f2} of the time ({1})",
        maxRelativeTime, times);
    return failure();
  }
  explain("divides loop {0} between {1} threads{2}: it has {3} iterations, and "
          "threads pay from {4}; the share of the time left is {5}",
          *loop, target.threads,
          iterations.isConstant() ? "" : " if it is large at run time",
          describeSize(iterations), enough, times);
  b.branch(
      b.compare(arith::CmpIPredicate::sge, iterations, enough),
      [&] {
        emitParallelLoop(b, kernels, nest, *loop);
        return Values();
      },
      [&] {
        kernels.emitSerialCall(b, nest);
        return Values();
      });
  return success();
}

} // namespace mlir::tad::cpu
