#include "Remarks.h"

#include "Lowering/CPU/Bodies.h"

namespace mlir::tad::cpu {

static StringRef getKind(const LoopNest &nest) {
  if (isCopy(*nest.body))
    return nest.inputs[0].splat ? "fill" : "copy";
  if (matchMultiplyAdd(*nest.body))
    return "contract";
  return nest.hasOnlyParallelLoops() ? "map" : "reduce";
}

std::string getKernelName(const LoopNest &nest) {
  std::string name;
  llvm::raw_string_ostream os(name);
  os << getKind(nest);
  StringRef separator = "_";
  for (const Loop &loop : nest.loops) {
    std::optional<int64_t> size = loop.size.getConstant();
    os << std::exchange(separator, "x") << (size ? std::to_string(*size) : "N");
  }
  if (!nest.outputs.empty())
    os << separator << nest.outputs[0].type;
  return name;
}

std::string describeSize(const Index &size) {
  std::optional<int64_t> constant = size.getConstant();
  return constant ? std::to_string(*constant) : "?";
}

} // namespace mlir::tad::cpu
