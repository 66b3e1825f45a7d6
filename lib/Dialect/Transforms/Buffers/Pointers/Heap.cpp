// C's allocator. What it returns is a buffer like any other.

#include "Dialect/Transforms/Buffers/Lifter.h"
#include "tensorad/Dialect/Builders.h"

namespace mlir::tad::buffers {

bool Lifter::allocateBytes(Value pointer, OpFoldResult bytes, bool isZeroed) {
  Origin origin = pointer.getAsOpaquePointer();
  facts.optional.insert(origin);
  if (facts.memory.contains(origin))
    return false;
  Type element = getPointee(origin);
  OpFoldResult size = divide(b, bytes, getWidth(element));
  auto type = MemRefType::get(decomposeMixedValues(size).first, element);
  Value zeros = isZeroed ? createFilled(b, b.getLoc(), size,
                                        createScalar(b, b.getLoc(), element, 0))
                         : Value();
  View view = allocate(origin, type, size, zeros);
  view.dims.clear();
  bind(pointer, view);
  return true;
}

bool Lifter::liftHeapCall(Operation *op) {
  auto call = dyn_cast<CallOpInterface>(op);
  auto name = isa<func::CallOp, LLVM::CallOp>(op)
                  ? dyn_cast<SymbolRefAttr>(call.getCallableForCallee())
                  : nullptr;
  auto callee = name ? program.getSymbols().lookup<FunctionOpInterface>(
                           name.getLeafReference())
                     : nullptr;
  if (!callee || !callee.isExternal())
    return false;
  Type size = b.getI64Type();
  auto isCallOf = [&](StringRef wanted, ArrayRef<Type> operands) {
    return callee.getName() == wanted && op->getOperandTypes() == operands &&
           op->getNumResults() == 1 &&
           isa<LLVM::LLVMPointerType>(op->getResult(0).getType());
  };
  auto getOperand = [&](unsigned number) {
    return toIndex(b, lookUp(op->getOperand(number)));
  };
  if (isCallOf("malloc", size) || isCallOf("aligned_alloc", {size, size}))
    return allocateBytes(op->getResult(0), getOperand(op->getNumOperands() - 1),
                         /*isZeroed=*/false);
  if (isCallOf("calloc", {size, size})) {
    OpFoldResult count = getOperand(0);
    return allocateBytes(op->getResult(0), multiply(b, count, getOperand(1)),
                         /*isZeroed=*/true);
  }
  return callee.getName() == "free" && op->getNumOperands() == 1 &&
         op->getNumResults() == 0 && isLifted(op->getOperand(0));
}

} // namespace mlir::tad::buffers
