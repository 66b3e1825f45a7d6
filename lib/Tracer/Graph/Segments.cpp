// LLVM needs minutes for tens of thousands of ops. Such a function is an
// unrolled loop, so cutting it gives a few short programs, each of which runs
// many times.

#include "Function.h"

#include <unordered_map>

namespace tensorad::detail {

using Instruction = Function::Instruction;

constexpr int64_t mostUncut = 8192, leastInSegment = 128, mostInSegment = 512;
constexpr size_t noSegment = SIZE_MAX;

bool isTooLong(const Function &function) { return function.weight > mostUncut; }

static bool looksLike(const Instruction &a, const Instruction &b) {
  return a.at.line == b.at.line && a.type == b.type &&
         a.op->opcode == b.op->opcode;
}

/// The segment of each instruction. A cut comes before an op that looks like
/// the one after the last cut, which is likely the same point of a later trip.
static std::vector<size_t> assignSegments(const Function &function,
                                          size_t &count) {
  std::vector<size_t> owners;
  const Instruction *first = nullptr;
  int64_t weight = 0;
  count = 1;
  for (const Instruction &step : function.body) {
    if (!step.op) {
      owners.push_back(step.isParameter() ? noSegment : owners[step.inputs[0]]);
      continue;
    }
    if (!step.inputs.empty()) {
      if (weight >= mostInSegment ||
          (weight >= leastInSegment && looksLike(step, *first))) {
        ++count;
        weight = 0;
      }
      first = weight == 0 ? &step : first;
      weight += step.op->getWeight();
    }
    owners.push_back(count - 1);
  }
  return owners;
}

/// Each segment that needs one of these has a copy.
static bool isConstant(const Instruction &step) {
  return step.op && step.inputs.empty();
}

static Segment cutOut(const Function &whole, size_t numInputs,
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
    Instruction &step = function->body.emplace_back(whole.body[member]);
    step.inputs = mapEach(step.inputs, placeOf);
    function->weight += step.op && !isConstant(step) ? step.op->getWeight() : 0;
  }
  function->results = mapEach(outputs, placeOf);
  function->findSparseGradients();
  return {std::move(function), inputs, outputs, captures.size()};
}

std::vector<Segment> split(const Function &function, size_t numInputs) {
  const std::vector<Instruction> &body = function.body;
  size_t count = 0;
  std::vector<size_t> owners = assignSegments(function, count);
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
    return cutOut(function, numInputs, members[i], outputs[i]);
  });
}

} // namespace tensorad::detail
