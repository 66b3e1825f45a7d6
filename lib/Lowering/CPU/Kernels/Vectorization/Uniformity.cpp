#include "Uniformity.h"

#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "llvm/ADT/TypeSwitch.h"

#include <cassert>

namespace mlir::tad::cpu {

using Stride = Uniformity::Stride;

Uniformity::Uniformity(const LoopNest &nest, std::optional<unsigned> loop,
                       ArrayRef<Value> trueInAllLanes)
    : nest(nest), loop(loop) {
  if (!loop)
    return;
  // An output is varying even if the loop reduces it: each lane accumulates.
  for (BlockArgument argument : nest.body->getArguments()) {
    unsigned number = argument.getArgNumber();
    if (number >= nest.inputs.size() || nest.inputs[number].dependsOn(*loop))
      strides[argument] = std::nullopt;
  }
  // The body has no loops, so a post-order walk sees each definition first.
  nest.body->walk([&](Operation *op) {
    for (OpResult result : op->getResults())
      strides[result] =
          llvm::is_contained(trueInAllLanes, result) ? 0 : compute(result);
  });
}

Stride Uniformity::getAddressStride(tensor::ExtractOp extract) const {
  const Access &source = nest.getCapturedTensor(extract.getTensor());
  Index total;
  for (auto [index, stride] : llvm::zip(extract.getIndices(), source.strides)) {
    if (isVarying(index) && stride != 0)
      return std::nullopt;
    total += stride * getStride(index).value_or(0);
  }
  return total.getConstant();
}

/// The stride of a sum, difference or constant multiple of indices.
Stride Uniformity::computeLinear(Operation *op) const {
  if (!isa<arith::AddIOp, arith::SubIOp, arith::MulIOp>(op) ||
      !op->getResult(0).getType().isIndex())
    return std::nullopt;
  Stride lhs = getStride(op->getOperand(0));
  Stride rhs = getStride(op->getOperand(1));
  if (!lhs || !rhs)
    return std::nullopt;
  if (!isa<arith::MulIOp>(op))
    return isa<arith::AddIOp>(op) ? *lhs + *rhs : *lhs - *rhs;
  // `Index` wraps on overflow, as the op does.
  std::optional<int64_t> factor = getConstantIntValue(op->getOperand(1));
  return factor ? (Index(*lhs) * *factor).getConstant() : std::nullopt;
}

Stride Uniformity::compute(OpResult result) const {
  assert(loop && "scalar code needs no analysis");
  auto uniformIf = [](bool holds) { return holds ? Stride(0) : std::nullopt; };
  unsigned number = result.getResultNumber();
  return TypeSwitch<Operation *, Stride>(result.getOwner())
      .Case([&](linalg::IndexOp op) {
        return nest.linalgIndices[op.getDim()].strides[*loop].getConstant();
      })
      .Case([&](tensor::ExtractOp op) {
        return uniformIf(getAddressStride(op) == 0);
      })
      .Case([&](scf::IfOp op) {
        return uniformIf(isUniform(op.getCondition()) &&
                         isUniform(op.thenYield().getOperand(number)) &&
                         isUniform(op.elseYield().getOperand(number)));
      })
      .Default([&](Operation *op) {
        return llvm::all_of(op->getOperands(),
                            [&](Value operand) { return isUniform(operand); })
                   ? 0
                   : computeLinear(op);
      });
}

} // namespace mlir::tad::cpu
