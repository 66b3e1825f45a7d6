// Divides a large nest between threads. The division depends only on the sizes
// and the number of threads, so a result is the same from run to run.

#include "KernelGenerator.h"
#include "Lowering/CPU/Bodies.h"
#include "Lowering/CPU/Kernels/Vectorization/Schedule.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

namespace mlir::tad::cpu {

static std::optional<unsigned> chooseLoop(const LoopNest &nest,
                                          int64_t threads) {
  auto tasks = static_cast<double>(threads);
  double iterations = product(nest.getSizes()).estimate();
  bool canCombine = !nest.isOrdered() &&
                    llvm::none_of(nest.loops, std::mem_fn(&Loop::overlaps));
  std::optional<unsigned> best;
  double bestTime = 0.8;
  for (auto [number, loop] : llvm::enumerate(nest.loops)) {
    if (!nest.isParallel(number) && !canCombine)
      continue;
    double share = std::ceil(loop.size.estimate() / tasks);
    double time = share / loop.size.estimate();
    for (const Access &output : nest.outputs) {
      // Tasks pay for partial results, and for writing next to each other.
      double elements = product(nest.getSizes(output)).estimate();
      time += output.dependsOn(number)
                  ? 8 / (share * output.strides[number].estimate())
                  : 0.01 + (32 * elements / iterations);
    }
    if (time < 0.98 * bestTime) {
      best = number;
      bestTime = time;
    }
  }
  return best;
}

static void emitDivided(Emitter &b, KernelGenerator &kernels,
                        const LoopNest &nest, unsigned loop) {
  int64_t threads = kernels.getTarget().threads;
  LoopNest task = nest;
  // Outputs that the loop reduces get a partial result for each task.
  SmallVector<LoopNest> combines;
  Indices taskStrides(nest.outputs.size());
  for (auto [number, output] : llvm::enumerate(task.outputs)) {
    std::optional<vector::CombiningKind> kind =
        matchCombiner(nest.getOutputArgument(number), number);
    if (output.dependsOn(loop) || !kind)
      continue;
    Indices sizes = nest.getSizes(output);
    taskStrides[number] = product(sizes) + bufferAlignment;
    Access partial{
        output.type,
        b.allocate(taskStrides[number] * threads * getByteSize(output.type)), 0,
        getRowMajorStrides(sizes)};
    for (auto [stride, own] : llvm::zip_equal(partial.strides, output.strides))
      if (own == 0)
        stride = 0;
    Access all = partial;
    sizes[loop] = threads;
    all.strides[loop] = taskStrides[number];
    combines.push_back(kernels.getReduction(*kind, sizes, all, output));
    partial.splat = b.constant(getIdentity(*kind, output.type));
    output = partial;
  }

  Value zero = b.materialize(0);
  Value count = b.materialize(threads);
  auto parallel = scf::ParallelOp::create(b, zero, count, b.materialize(1));
  b.setInsertionPointToStart(parallel.getBody());
  Index number = Index::symbol(parallel.getInductionVars()[0]);
  const Index &size = nest.loops[loop].size;
  Index share = b.divide(size + (threads - 1), threads);
  if (share * threads == size) {
    task.restrict(loop, number * share, share);
  } else {
    if (nest.outputs[0].strides[loop] == 1)
      share = b.divide(share + 15, 16) * 16; // Tasks start on whole vectors.
    Index first = b.min(number * share, size);
    task.restrict(loop, first, b.min(share, size - first));
  }
  for (auto [output, stride] : llvm::zip_equal(task.outputs, taskStrides))
    output.offset += number * stride;
  kernels.emitSerialCall(b, std::move(task));
  b.setInsertionPointAfter(parallel);

  for (const LoopNest &combine : combines) {
    kernels.emitSerialCall(b, combine);
    b.free(combine.inputs[0].pointer);
  }
}

LogicalResult emitTasks(Emitter &b, KernelGenerator &kernels,
                        const LoopNest &nest) {
  const Target &target = kernels.getTarget();
  size_t operands = nest.inputs.size() + nest.outputs.size();
  double cost = matchMultiplyAdd(*nest.body) && nest.loops.size() > 2
                    ? 1
                    : static_cast<double>(getCost(*nest.body) + (2 * operands));
  auto enough = static_cast<int64_t>(
      parallelWork * static_cast<double>(getLanes(nest, target)) / cost);
  Index iterations = product(nest.getSizes());
  if (iterations.getConstant().value_or(enough) < enough ||
      hasEffects(*nest.body))
    return failure();
  std::optional<unsigned> loop = chooseLoop(nest, target.threads);
  if (!loop)
    return failure();
  b.branch(
      b.compare(arith::CmpIPredicate::sge, iterations, enough),
      [&] {
        emitDivided(b, kernels, nest, *loop);
        return Values();
      },
      [&] {
        kernels.emitSerialCall(b, nest);
        return Values();
      });
  return success();
}

} // namespace mlir::tad::cpu
