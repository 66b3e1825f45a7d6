// Splits a long function into segments that are compiled apart.
//
// LLVM needs minutes for tens of thousands of ops. Such a function is nearly
// always an unrolled loop. Cutting it at the same point of each trip gives
// equal segments, so only a few short programs are compiled.

#include "Function.h"

#include <cassert>
#include <unordered_map>

namespace tensorad::detail {

using Instruction = Function::Instruction;

constexpr int64_t maxUnsplitWeight = 8192, minSegmentWeight = 128,
                  maxSegmentWeight = 512;
constexpr size_t noSegment = SIZE_MAX;

bool isTooLong(const Function &function) {
  return function.weight > maxUnsplitWeight;
}

static bool isSameSourceOp(const Instruction &a, const Instruction &b) {
  return a.at.line == b.at.line && a.type == b.type &&
         a.op->opcode == b.op->opcode;
}

/// For each instruction, whether it or a later one uses a value of dynamic size
/// that an earlier one computes.
static std::vector<bool> findDynamicLifetimes(const Function &function) {
  std::vector<bool> isLive(function.body.size());
  size_t earliest = isLive.size();
  for (size_t i = isLive.size(); i-- > 0;) {
    for (size_t input : function.body[i].inputs)
      if (const Instruction &source = function.body[input];
          !source.isParameter() && contains(source.type.shape, dynamicSize))
        earliest =
            std::min(earliest, source.op ? input : source.inputs.front());
    isLive[i] = earliest < i;
  }
  return isLive;
}

/// The segment of each instruction. Once a segment is long enough, it ends
/// before an op with the line, type and opcode of its own first op, which is
/// likely the same point of a later trip.
static std::vector<size_t> assignSegments(const Function &function,
                                          bool isForTransforming,
                                          size_t &count) {
  std::vector<bool> isUncuttable =
      isForTransforming ? findDynamicLifetimes(function)
                        : std::vector<bool>(function.body.size());
  std::vector<size_t> owners;
  const Instruction *first = nullptr;
  int64_t weight = 0;
  count = 1;
  for (const Instruction &instruction : function.body) {
    if (!instruction.op) {
      owners.push_back(instruction.isParameter()
                           ? noSegment
                           : owners[instruction.inputs[0]]);
      continue;
    }
    if (!instruction.inputs.empty()) {
      bool isDue =
          weight >= maxSegmentWeight ||
          (weight >= minSegmentWeight && isSameSourceOp(instruction, *first));
      if (isDue && !isUncuttable[owners.size()]) {
        ++count;
        weight = 0;
      }
      first = weight == 0 ? &instruction : first;
      weight += instruction.op->getWeight();
    }
    owners.push_back(count - 1);
  }
  return owners;
}

/// An op with no inputs is copied into each segment that uses it.
static bool isConstant(const Instruction &instruction) {
  return instruction.op && instruction.inputs.empty();
}

static Segment extractSegment(const Function &whole, size_t numInputs,
                              const Shape &members, const Shape &outputs) {
  constexpr size_t unplaced = SIZE_MAX;
  std::unordered_map<size_t, size_t> places;
  for (int64_t member : members)
    places[member] = unplaced;
  Shape inputs, captures, constants;
  for (int64_t member : members) {
    for (size_t input : whole.body[member].inputs) {
      const Instruction &source = whole.body[input];
      bool isCapture = source.isParameter() && source.number >= numInputs;
      if (places.try_emplace(input, unplaced).second)
        (isConstant(source) ? constants
         : isCapture        ? captures
                            : inputs)
            .push_back(input);
    }
  }

  auto function = std::make_shared<Function>();
  inputs = chain(std::move(inputs), captures);
  for (int64_t input : inputs) {
    const Instruction &source = whole.body[input];
    places[input] = function->body.size();
    function->body.push_back(
        {nullptr, {}, places[input], source.type, source.at});
    function->parameters.push_back(source.type);
  }
  auto placeOf = [&](size_t position) { return places[position]; };
  for (int64_t member : chain(std::move(constants), members)) {
    places[member] = function->body.size();
    Instruction &instruction = function->body.emplace_back(whole.body[member]);
    instruction.inputs = mapEach(instruction.inputs, placeOf);
    function->weight += instruction.op && !isConstant(instruction)
                            ? instruction.op->getWeight()
                            : 0;
  }
  function->results = mapEach(outputs, placeOf);
  function->findSparseGradients();
  return {std::move(function), inputs, outputs, captures.size()};
}

std::vector<Segment> split(const Function &function, size_t numInputs,
                           bool isForTransforming) {
  const std::vector<Instruction> &body = function.body;
  assert(numInputs <= function.parameters.size() && "too many inputs");
  size_t count = 0;
  std::vector<size_t> owners =
      assignSegments(function, isForTransforming, count);
  std::vector<bool> isOutput(body.size());
  for (size_t result : function.results)
    isOutput[result] = true;
  for (size_t i = 0; i < body.size(); ++i)
    for (size_t input : body[i].inputs)
      if (owners[input] != owners[i] && !isConstant(body[input]))
        isOutput[input] = true;

  std::vector<Shape> members(count), outputs(count);
  for (size_t i = 0; i < body.size(); ++i) {
    if (owners[i] != noSegment)
      members[owners[i]].push_back(i);
    if (owners[i] != noSegment && isOutput[i])
      outputs[owners[i]].push_back(i);
  }
  return mapEach(sequence(count), [&](int64_t i) {
    return extractSegment(function, numInputs, members[i], outputs[i]);
  });
}

} // namespace tensorad::detail
