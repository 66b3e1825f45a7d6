#include "Destinations.h"

#include "Dialect/IR/LibraryCalls.h"

#include "mlir/Dialect/Bufferization/IR/Bufferization.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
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

void bufferizeForwardedResults(ModuleOp module) {
  auto toBuffer = [](Type type) -> Type {
    return isa<RankedTensorType>(type) ? getBufferType(type) : type;
  };
  DenseSet<StringAttr> standIns;
  for (auto function : module.getOps<func::FuncOp>()) {
    if (!function->hasAttr(kForwardsToAttrName))
      continue;
    standIns.insert(function.getSymNameAttr());
    function.setType(function.getFunctionType().clone(
        function.getArgumentTypes(),
        llvm::map_to_vector(function.getResultTypes(), toBuffer)));
  }
  if (standIns.empty())
    return;
  module.walk([&](func::CallOp call) {
    if (!standIns.contains(call.getCalleeAttr().getAttr()))
      return;
    ImplicitLocOpBuilder b(call.getLoc(), call->getNextNode());
    for (Value result : call.getResults()) {
      Type type = result.getType();
      if (!isa<RankedTensorType>(type))
        continue;
      result.setType(getBufferType(type));
      Value tensor = viewAsTensor(b, type, result);
      result.replaceAllUsesExcept(tensor, tensor.getDefiningOp());
    }
  });
}

/// Looks through the loops and branches that always give back the same memref.
static Value skipControlFlow(Value memref) {
  auto result = dyn_cast<OpResult>(memref);
  if (!result)
    return memref;
  unsigned number = result.getResultNumber();
  auto getYielded = [](Region &region, unsigned operand) {
    return skipControlFlow(region.front().back().getOperand(operand));
  };
  Operation *op = result.getOwner();
  if (auto loop = dyn_cast<scf::ForOp>(op);
      loop &&
      getYielded(loop.getRegion(), number) == loop.getRegionIterArg(number))
    return skipControlFlow(loop.getInitArgs()[number]);
  if (auto loop = dyn_cast<scf::WhileOp>(op);
      loop && number < loop.getInits().size() &&
      getYielded(loop.getBefore(), number + 1) ==
          loop.getBeforeArguments()[number] &&
      getYielded(loop.getAfter(), number) == loop.getAfterArguments()[number])
    return skipControlFlow(loop.getInits()[number]);
  if (auto branch = dyn_cast<scf::IfOp>(op))
    if (Value first = getYielded(branch.getThenRegion(), number);
        first == getYielded(branch.getElseRegion(), number))
      return first;
  return memref;
}

/// Whether `a` and `b` are one memref, or equal views of one.
static bool isSameMemRef(Value a, Value b) {
  a = skipControlFlow(a);
  b = skipControlFlow(b);
  if (a == b)
    return true;
  auto first = a.getDefiningOp<memref::SubViewOp>();
  auto second = b.getDefiningOp<memref::SubViewOp>();
  return first && second &&
         OperationEquivalence::isEquivalentTo(
             first, second,
             [](Value x, Value y) { return success(isSameMemRef(x, y)); },
             /*markEquivalent=*/nullptr, OperationEquivalence::IgnoreLocations);
}

void eraseSelfCopies(ModuleOp module) {
  module.walk([](memref::CopyOp copy) {
    if (isSameMemRef(copy.getSource(), copy.getTarget()))
      copy.erase();
  });
}

} // namespace mlir::tad
