#include "Destinations.h"

#include "Dialect/IR/LibraryCalls.h"

#include "mlir/Dialect/Bufferization/IR/Bufferization.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/Tensor/Utils/Utils.h"

namespace mlir::tad {

static MemRefType getBufferType(Type type) {
  auto tensor = cast<RankedTensorType>(type);
  return MemRefType::get(tensor.getShape(), tensor.getElementType());
}

static void copyInto(ImplicitLocOpBuilder &b, Value tensor, Value buffer) {
  bufferization::MaterializeInDestinationOp::create(b, tensor, buffer)
      .setWritable(true);
}

static Value viewAsTensor(ImplicitLocOpBuilder &b, Type type, Value buffer) {
  return bufferization::ToTensorOp::create(b, type, buffer, /*restrict=*/true,
                                           /*writable=*/true);
}

static void bufferizeCall(func::CallOp call, func::FuncOp callee) {
  IRRewriter rewriter(call);
  ImplicitLocOpBuilder b(call.getLoc(), call);
  for (OpOperand &operand : call->getOpOperands()) {
    std::optional<unsigned> result =
        getTiedResult(callee, operand.getOperandNumber());
    if (!result)
      continue;
    Value init = operand.get();
    b.setInsertionPoint(call);
    Value buffer = memref::AllocOp::create(
        b, getBufferType(init.getType()),
        tensor::createDynamicDimValues(b, b.getLoc(), init));
    copyInto(b, init, buffer);
    operand.set(buffer);
    b.setInsertionPointAfter(call);
    call.getResult(*result).replaceAllUsesWith(
        viewAsTensor(b, init.getType(), buffer));
  }
  rewriter.eraseOpResults(call, getTiedResults(callee));
}

static void bufferizeFunction(func::FuncOp function) {
  llvm::BitVector tied = getTiedResults(function);
  SmallVector<Type> inputs(function.getArgumentTypes());
  for (auto [number, type] : llvm::enumerate(inputs)) {
    std::optional<unsigned> result = getTiedResult(function, number);
    if (!result)
      continue;
    Type tensorType = std::exchange(type, getBufferType(type));
    function.removeArgAttr(number, kDestinationAttrName);
    if (function.isExternal())
      continue;
    BlockArgument buffer = function.getArgument(number);
    buffer.setType(type);
    auto b = ImplicitLocOpBuilder::atBlockBegin(function.getLoc(),
                                                &function.front());
    Value tensor = viewAsTensor(b, tensorType, buffer);
    buffer.replaceAllUsesExcept(tensor, tensor.getDefiningOp());
    for (func::ReturnOp end : function.getOps<func::ReturnOp>()) {
      b.setInsertionPoint(end);
      copyInto(b, end.getOperand(*result), buffer);
    }
  }
  for (func::ReturnOp end : function.getOps<func::ReturnOp>())
    end->eraseOperands(tied);
  function.setType(FunctionType::get(function.getContext(), inputs,
                                     function.getResultTypes()));
  (void)function.eraseResults(tied); // A `func.func` may have any results.
}

void bufferizeDestinations(ModuleOp module) {
  llvm::MapVector<StringAttr, func::FuncOp> functions;
  for (auto function : module.getOps<func::FuncOp>())
    if (getTiedResults(function).any())
      functions[function.getSymNameAttr()] = function;
  if (functions.empty())
    return;
  SmallVector<func::CallOp> calls;
  module.walk([&](func::CallOp call) { calls.push_back(call); });
  for (func::CallOp call : calls)
    if (func::FuncOp callee = functions.lookup(call.getCalleeAttr().getAttr()))
      bufferizeCall(call, callee);
  llvm::for_each(functions.values(), bufferizeFunction);
}

void eraseSelfCopies(ModuleOp module) {
  module.walk([](memref::CopyOp copy) {
    if (copy.getSource() == copy.getTarget())
      copy.erase();
  });
}

} // namespace mlir::tad
