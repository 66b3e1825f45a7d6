// Each operand is loaded, and each output stored, just inside the innermost
// loop that its address depends on. The loops further in carry the outputs in
// registers. The sums of the rows of a 100x20 matrix, with 8 lanes, become:
//
//   scf.for %i = 0 to 100 {
//     %acc = scf.for %j = 0 to 16 step 8 iter_args(%a = identity) {
//       scf.yield %a + load x[%i, %j : %j + 8]
//     }
//     %all = select %mask, %acc + masked load x[%i, 16 : 20], %acc
//     store out[%i] + (the sum of the lanes of %all), out[%i]
//   }

#include "Loops.h"

#include "Dialect/Utils/Reductions.h"
#include "Lowering/CPU/Bodies.h"

#include "Schedule.h"
#include "VectorBody.h"

#include <cassert>

namespace mlir::tad::cpu {
namespace {

class LoopEmitter {
public:
  LoopEmitter(Emitter &b, KernelGenerator &kernels, LoopNest &nest)
      : b(b), nest(nest),
        schedule(chooseSchedule(nest, kernels.getTarget(), b.getLoc())),
        uniformity(nest, schedule.vectorLoop), position(nest.loops.size()),
        inputs(nest.inputs.size()), lanes{schedule.width} {
    // A splat can stand in for the load of an output only if that happens once
    // for each element. Otherwise it is written to memory first.
    for (Access &output : nest.outputs) {
      if (output.splat && isStoredRepeatedly(output)) {
        kernels.emitSerialCall(b, kernels.getFill(nest, output));
        output.splat = nullptr;
      }
    }
  }

  /// Emits the loops from `level` inwards. `accumulators` has the value of each
  /// output that an outer level has loaded, and null for the others. Returns
  /// their new values.
  Values emitLevel(unsigned level, Values accumulators) {
    for (auto [number, input] : llvm::enumerate(nest.inputs))
      if (getLevel(input) == level)
        inputs[number] = read(input);
    for (auto [number, output] : llvm::enumerate(nest.outputs))
      if (getLevel(output) == level)
        accumulators[number] = initAccumulator(number, level);

    if (level == nest.loops.size())
      accumulators = emitIteration(accumulators);
    else if (level == schedule.vectorLoop)
      accumulators = emitVectorLoop(level, std::move(accumulators));
    else if (level + 1 == nest.loops.size() && schedule.partials > 1)
      accumulators = emitWithPartials(level, std::move(accumulators));
    else
      accumulators = emitLoop(level, 0, nest.loops[level].size, 1,
                              std::move(accumulators));

    for (auto [number, output] : llvm::enumerate(nest.outputs))
      if (getLevel(output) == level)
        storeAccumulator(number, std::exchange(accumulators[number], nullptr));
    return accumulators;
  }

private:
  /// The number of loops around the load or store of `access`.
  unsigned getLevel(const Access &access) const {
    unsigned level = nest.loops.size();
    while (level > 0 && !access.dependsOn(level - 1))
      --level;
    return level;
  }

  /// Whether one vector covers all iterations of `loop`.
  bool isSingleStep(unsigned loop) const {
    std::optional<int64_t> size = nest.loops[loop].size.getConstant();
    return loop == schedule.vectorLoop && size && *size <= schedule.width;
  }

  /// Whether a reduction loop runs around the load and store of `output`.
  bool isStoredRepeatedly(const Access &output) const {
    return llvm::any_of(llvm::seq(getLevel(output)), [&](unsigned loop) {
      return !output.dependsOn(loop) && !isSingleStep(loop);
    });
  }

  /// Whether the vectorized loop reduces `output`, so that each lane holds a
  /// partial result of the same element.
  bool isReducedAcrossLanes(const Access &output) const {
    return schedule.vectorLoop && !output.dependsOn(*schedule.vectorLoop);
  }

  vector::CombiningKind getCombiner(unsigned number) const {
    std::optional<vector::CombiningKind> kind =
        matchCombiner(nest.getOutputArgument(number), number);
    assert(kind && "only an associative reduction can run across lanes");
    return *kind;
  }

  /// Where `access` is now. It is a scalar if all lanes would share it.
  std::pair<Address, Lanes> locate(const Access &access) const {
    if (!schedule.vectorLoop || !access.dependsOn(*schedule.vectorLoop))
      return {access.at(position), Lanes()};
    return {access.at(position, access.strides[*schedule.vectorLoop]), lanes};
  }

  Value read(const Access &access) {
    if (access.splat || !access.pointer)
      return access.splat;
    auto [address, active] = locate(access);
    return b.load(address, active);
  }

  Value getIdentityVector(unsigned number) {
    return b.broadcast(
        b.constant(getIdentity(getCombiner(number), nest.outputs[number].type)),
        lanes.width);
  }

  /// Returns null for an output that the body only writes.
  Value initAccumulator(unsigned number, unsigned level) {
    const Access &output = nest.outputs[number];
    if (isReducedAcrossLanes(output))
      return getIdentityVector(number);
    if (level == nest.loops.size() &&
        nest.getOutputArgument(number).use_empty())
      return nullptr;
    return b.broadcast(read(output), lanes.width);
  }

  void storeAccumulator(unsigned number, Value value) {
    const Access &output = nest.outputs[number];
    if (isReducedAcrossLanes(output)) {
      vector::CombiningKind kind = getCombiner(number);
      value = reduceLanes(kind, value);
      value =
          vector::makeArithReduction(b, b.getLoc(), kind, read(output), value);
    }
    auto [address, active] = locate(output);
    b.store(value, address, active);
  }

  /// A horizontal reduction, as a tree: it combines the halves of `vector`
  /// until one lane is left.
  Value reduceLanes(vector::CombiningKind kind, Value vector) {
    assert(llvm::isPowerOf2_64(lanes.width) && "the vector cannot be halved");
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

  Values emitIteration(const Values &accumulators) {
    Values arguments = inputs;
    arguments.append(accumulators);
    Values results = emitBody(b, nest, uniformity, position, arguments, lanes);
    // A lane that is masked off keeps its partial result.
    for (auto [output, result, old] :
         llvm::zip(nest.outputs, results, accumulators))
      if (lanes.mask && isReducedAcrossLanes(output))
        result = arith::SelectOp::create(b, lanes.mask, result, old);
    return results;
  }

  /// An `scf.for` that carries those of `accumulators` that are not null.
  Values emitFor(const Index &from, const Index &to, int64_t step,
                 Values accumulators,
                 function_ref<Values(const Index &, Values)> body) {
    auto pack = [](const Values &all) -> Values {
      return llvm::filter_to_vector(all, [](Value value) { return !!value; });
    };
    auto unpack = [&](ValueRange carried) {
      Values all = accumulators;
      for (auto next = carried.begin(); Value &value : all)
        if (value)
          value = *next++;
      return all;
    };
    auto emitStep = [&](const Index &first, ValueRange carried) {
      return pack(body(first, unpack(carried)));
    };
    return unpack(b.loop(from, to, step, pack(accumulators), emitStep));
  }

  Values emitLoop(unsigned level, const Index &from, const Index &to,
                  int64_t step, Values accumulators, bool isMasked = false) {
    return emitFor(from, to, step, std::move(accumulators),
                   [&](const Index &first, Values carried) {
                     position[level] = first;
                     if (isMasked)
                       lanes = b.firstLanes(to - first, step);
                     return emitLevel(level + 1, std::move(carried));
                   });
  }

  /// Unrolls a reduction loop, with a set of accumulators for each copy of its
  /// body. They are combined before the iterations that are left over.
  Values emitWithPartials(unsigned level, Values accumulators) {
    const Index &size = nest.loops[level].size;
    Index whole = b.divide(size, schedule.partials) * schedule.partials;
    size_t count = accumulators.size();
    for (size_t i = count; i < count * schedule.partials; ++i)
      accumulators.push_back(getIdentityVector(i % count));
    Values partials =
        emitFor(0, whole, schedule.partials, std::move(accumulators),
                [&](const Index &first, const Values &carried) {
                  Values next;
                  for (int64_t copy = 0; copy < schedule.partials; ++copy) {
                    position[level] = first + copy;
                    Values own(ArrayRef(carried).slice(copy * count, count));
                    next.append(emitLevel(level + 1, std::move(own)));
                  }
                  return next;
                });
    Values totals(ArrayRef(partials).take_front(count));
    for (size_t i = count; i < partials.size(); ++i)
      totals[i % count] =
          vector::makeArithReduction(b, b.getLoc(), getCombiner(i % count),
                                     totals[i % count], partials[i]);
    return emitLoop(level, whole, size, 1, std::move(totals));
  }

  /// Emits the unmasked part of the vectorized loop, up to `end`. A long sum of
  /// floats is added up in blocks, each from zero: a single running total would
  /// grow until further terms were lost to rounding.
  Values emitWholeVectors(unsigned level, const Index &end,
                          Values accumulators) {
    int64_t block = 512 * schedule.width;
    auto sums = llvm::filter_to_vector(
        llvm::seq(accumulators.size()), [&](size_t number) {
          const Access &output = nest.outputs[number];
          return accumulators[number] && isReducedAcrossLanes(output) &&
                 isa<FloatType>(output.type) &&
                 getCombiner(number) == vector::CombiningKind::ADD;
        });
    if (sums.empty() || end.getConstant().value_or(block + 1) <= block)
      return emitLoop(level, 0, end, schedule.width, std::move(accumulators));
    return emitFor(
        0, end, block, accumulators, [&](const Index &first, Values totals) {
          Values parts = totals;
          for (size_t number : sums)
            parts[number] = getIdentityVector(number);
          parts = emitLoop(level, first, b.min(first + block, end),
                           schedule.width, parts);
          for (size_t number : sums)
            parts[number] =
                arith::AddFOp::create(b, totals[number], parts[number]);
          return parts;
        });
  }

  /// Emits the whole vectors of the vectorized loop, and then a masked tail.
  Values emitVectorLoop(unsigned level, Values accumulators) {
    const Index &size = nest.loops[level].size;
    Index whole = schedule.foldsTail
                      ? 0
                      : b.divide(size, schedule.width) * schedule.width;
    accumulators = emitWholeVectors(level, whole, std::move(accumulators));

    // A short tail takes a narrower vector, unless accumulators fix the width.
    int64_t width = schedule.width;
    std::optional<int64_t> rest = (size - whole).getConstant();
    if (rest &&
        llvm::none_of(accumulators, [](Value value) { return !!value; }))
      width = std::clamp<int64_t>(
          static_cast<int64_t>(llvm::PowerOf2Ceil(*rest)), 2, width);
    accumulators =
        emitLoop(level, whole, size, width, std::move(accumulators), true);
    lanes = {schedule.width};
    return accumulators;
  }

  Emitter &b;
  LoopNest &nest;
  Schedule schedule;
  Uniformity uniformity;
  // The state at the insertion point.
  Indices position;
  Values inputs;
  Lanes lanes;
};

} // namespace

void emitVectorizedLoops(Emitter &b, KernelGenerator &kernels, LoopNest nest) {
  LoopEmitter(b, kernels, nest).emitLevel(0, Values(nest.outputs.size()));
}

} // namespace mlir::tad::cpu
