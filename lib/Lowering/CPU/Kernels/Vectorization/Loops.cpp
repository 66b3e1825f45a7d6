// The general kernel: maps, reductions, and any mixture of them.
//
// Each operand is read, and each output written, just inside the last loop that
// its address depends on. The loops further in carry the outputs in registers.

#include "Lowering/CPU/Bodies.h"
#include "Lowering/CPU/Kernels/KernelGenerator.h"
#include "Schedule.h"
#include "VectorBody.h"

namespace mlir::tad::cpu {
namespace {

class LoopEmitter {
public:
  LoopEmitter(Emitter &b, KernelGenerator &kernels, LoopNest &nest)
      : b(b), nest(nest), plan(schedule(nest, kernels.getTarget())),
        steps(nest, plan.vectorLoop), position(nest.loops.size()),
        inputs(nest.inputs.size()), lanes{plan.width} {
    for (Access &output : nest.outputs) {
      if (output.splat && isRevisited(output)) {
        kernels.emitSerialCall(b, kernels.getFill(nest, output));
        output.splat = nullptr;
      }
    }
  }

  /// Emits the loops from `level` inwards. `held` has the value of each output
  /// that is in registers, and null for the others.
  Values emitLevel(unsigned level, Values held) {
    for (auto [number, input] : llvm::enumerate(nest.inputs))
      if (getLevel(input) == level)
        inputs[number] = read(input);
    for (auto [number, output] : llvm::enumerate(nest.outputs))
      if (getLevel(output) == level)
        held[number] = open(number, level);

    if (level == nest.loops.size())
      held = emitIteration(held);
    else if (level == plan.vectorLoop)
      held = emitVectorLoop(level, std::move(held));
    else
      held = emitLoop(level, 0, nest.loops[level].size, 1, std::move(held));

    for (auto [number, output] : llvm::enumerate(nest.outputs))
      if (getLevel(output) == level)
        close(number, std::exchange(held[number], nullptr));
    return held;
  }

private:
  unsigned getLevel(const Access &access) const {
    unsigned level = nest.loops.size();
    while (level > 0 && !access.dependsOn(level - 1))
      --level;
    return level;
  }

  bool isSingleStep(unsigned loop) const {
    std::optional<int64_t> size = nest.loops[loop].size.getConstant();
    return loop == plan.vectorLoop && size && *size <= plan.width;
  }

  bool isRevisited(const Access &output) const {
    return llvm::any_of(llvm::seq(getLevel(output)), [&](unsigned loop) {
      return !output.dependsOn(loop) && !isSingleStep(loop);
    });
  }

  /// Whether the lanes hold parts of one element, to be combined at the end.
  bool isAcrossLanes(const Access &output) const {
    return plan.vectorLoop && !output.dependsOn(*plan.vectorLoop);
  }

  vector::CombiningKind getCombiner(unsigned number) const {
    return matchCombiner(nest.getOutputArgument(number), number)
        .value_or(vector::CombiningKind::ADD);
  }

  std::pair<Address, Lanes> locate(const Access &access) const {
    if (!plan.vectorLoop || !access.dependsOn(*plan.vectorLoop))
      return {access.at(position), Lanes()};
    return {access.at(position, access.strides[*plan.vectorLoop]), lanes};
  }

  Value read(const Access &access) {
    if (access.splat || !access.pointer)
      return access.splat;
    auto [address, active] = locate(access);
    return b.load(address, active);
  }

  Value getIdentityLanes(unsigned number) {
    return b.broadcast(
        b.constant(getIdentity(getCombiner(number), nest.outputs[number].type)),
        lanes.width);
  }

  Value open(unsigned number, unsigned level) {
    const Access &output = nest.outputs[number];
    if (isAcrossLanes(output))
      return getIdentityLanes(number);
    if (level == nest.loops.size() &&
        nest.getOutputArgument(number).use_empty())
      return nullptr;
    return b.broadcast(read(output), lanes.width);
  }

  void close(unsigned number, Value value) {
    const Access &output = nest.outputs[number];
    if (isAcrossLanes(output)) {
      vector::CombiningKind kind = getCombiner(number);
      value = combineLanes(kind, value);
      value =
          vector::makeArithReduction(b, b.getLoc(), kind, read(output), value);
    }
    auto [address, active] = locate(output);
    b.store(value, address, active);
  }

  Value combineLanes(vector::CombiningKind kind, Value vector) {
    for (int64_t half = lanes.width / 2; half > 0; half /= 2) {
      auto getHalf = [&](int64_t first) -> Value {
        if (half == 1)
          return vector::ExtractOp::create(b, vector, first);
        return vector::ShuffleOp::create(
            b, vector, vector, llvm::to_vector(llvm::seq(first, first + half)));
      };
      Value low = getHalf(0);
      vector =
          vector::makeArithReduction(b, b.getLoc(), kind, low, getHalf(half));
    }
    return vector;
  }

  Values emitIteration(const Values &held) {
    Values arguments = inputs;
    arguments.append(held);
    Values results = emitBody(b, nest, steps, position, arguments, lanes);
    for (auto [output, result, old] : llvm::zip(nest.outputs, results, held))
      if (lanes.mask && isAcrossLanes(output))
        result = arith::SelectOp::create(b, lanes.mask, result, old);
    return results;
  }

  /// A loop that carries those of `held` that are not null.
  Values carry(const Index &from, const Index &to, int64_t step, Values held,
               function_ref<Values(const Index &, Values)> body) {
    auto pack = [](const Values &all) -> Values {
      return llvm::filter_to_vector(all, [](Value value) { return !!value; });
    };
    auto unpack = [&](ValueRange carried) {
      Values all = held;
      for (auto next = carried.begin(); Value &value : all)
        if (value)
          value = *next++;
      return all;
    };
    auto emitStep = [&](const Index &first, ValueRange carried) {
      return pack(body(first, unpack(carried)));
    };
    return unpack(b.loop(from, to, step, pack(held), emitStep));
  }

  Values emitLoop(unsigned level, const Index &from, const Index &to,
                  int64_t step, Values held, bool isMasked = false) {
    return carry(from, to, step, std::move(held),
                 [&](const Index &first, Values carried) {
                   position[level] = first;
                   if (isMasked)
                     lanes = b.firstLanes(to - first, step);
                   return emitLevel(level + 1, std::move(carried));
                 });
  }

  /// Sums floats a block at a time, so that a long sum does not lose its last
  /// terms to rounding.
  Values emitBlocks(unsigned level, const Index &end, Values held) {
    int64_t block = 512 * plan.width;
    auto sums =
        llvm::filter_to_vector(llvm::seq(held.size()), [&](size_t number) {
          const Access &output = nest.outputs[number];
          return held[number] && isAcrossLanes(output) &&
                 isa<FloatType>(output.type) &&
                 getCombiner(number) == vector::CombiningKind::ADD;
        });
    if (sums.empty() || end.getConstant().value_or(block + 1) <= block)
      return emitLoop(level, 0, end, plan.width, std::move(held));
    return carry(0, end, block, held, [&](const Index &first, Values totals) {
      Values parts = totals;
      for (size_t number : sums)
        parts[number] = getIdentityLanes(number);
      parts =
          emitLoop(level, first, b.min(first + block, end), plan.width, parts);
      for (size_t number : sums)
        parts[number] = arith::AddFOp::create(b, totals[number], parts[number]);
      return parts;
    });
  }

  Values emitVectorLoop(unsigned level, Values held) {
    const Index &size = nest.loops[level].size;
    Index whole =
        plan.masksEveryStep ? 0 : b.divide(size, plan.width) * plan.width;
    held = emitBlocks(level, whole, std::move(held));

    int64_t width = plan.width;
    std::optional<int64_t> rest = (size - whole).getConstant();
    if (rest && llvm::none_of(held, [](Value value) { return !!value; }))
      width = std::clamp<int64_t>(
          static_cast<int64_t>(llvm::PowerOf2Ceil(*rest)), 2, width);
    held = emitLoop(level, whole, size, width, std::move(held), true);
    lanes = {plan.width};
    return held;
  }

  Emitter &b;
  LoopNest &nest;
  Schedule plan;
  Steps steps;
  Indices position;
  Values inputs;
  Lanes lanes;
};

} // namespace

void emitLoops(Emitter &b, KernelGenerator &kernels, LoopNest nest) {
  LoopEmitter(b, kernels, nest).emitLevel(0, Values(nest.outputs.size()));
}

} // namespace mlir::tad::cpu
