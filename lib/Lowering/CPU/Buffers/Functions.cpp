// The boundaries of functions, where tensors are memrefs, and the pass itself.

#include "Buffers/Bufferizer.h"
#include "Math/ChainProducts.h"
#include "Tensors/Steps.h"
#include "tensorad/Dialect/Simplify.h"
#include "tensorad/Lowering/CPU/Passes.h"

#include "mlir/Conversion/LLVMCommon/MemRefBuilder.h"
#include "mlir/Conversion/LLVMCommon/TypeConverter.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"

namespace mlir::tad {
#define GEN_PASS_DEF_CPUBUFFERIZEPASS
#include "tensorad/Lowering/CPU/Passes.h.inc"
} // namespace mlir::tad

namespace mlir::tad::cpu {

static Type getBoundaryType(Type type) {
  auto tensor = dyn_cast<RankedTensorType>(type);
  return tensor ? MemRefType::get(tensor.getShape(), tensor.getElementType())
                : type;
}

static SmallVector<Type> getBoundaryTypes(TypeRange types) {
  return llvm::map_to_vector(types, getBoundaryType);
}

View Bufferizer::fromMemRef(Value memref, Buffer::Rights rights) {
  auto type = cast<MemRefType>(memref.getType());
  Indices sizes(type.getShape());
  for (auto [dim, size] : llvm::enumerate(sizes))
    if (size == ShapedType::kDynamic)
      size = Index::symbol(memref::DimOp::create(b, memref, dim));
  Value address = arith::IndexCastOp::create(
      b, b.getI64Type(),
      memref::ExtractAlignedPointerAsIndexOp::create(b, memref));
  Value pointer = LLVM::IntToPtrOp::create(b, b.getPointerType(), address);
  return View::dense(type.getElementType(), arena.adopt(pointer, rights),
                     sizes);
}

Value Bufferizer::toMemRef(const View &view, Type type) {
  Type memref = getBoundaryType(type);
  Location loc = b.getLoc();
  auto toInteger = [&](const Index &index) {
    return b.createOrFold<arith::IndexCastOp>(b.getI64Type(),
                                              b.materialize(index));
  };
  auto descriptor = MemRefDescriptor::poison(
      b, loc, LLVMTypeConverter(b.getContext()).convertType(memref));
  Value pointer = b.advance({view.type, view.buffer->pointer, view.offset});
  descriptor.setAllocatedPtr(b, loc, pointer);
  descriptor.setAlignedPtr(b, loc, pointer);
  descriptor.setOffset(b, loc, toInteger(0));
  for (auto [dim, size, stride] :
       llvm::enumerate(view.sizes, getRowMajorStrides(view.sizes))) {
    descriptor.setSize(b, loc, dim, toInteger(size));
    descriptor.setStride(b, loc, dim, toInteger(stride));
  }
  return UnrealizedConversionCastOp::create(b, memref, Value(descriptor))
      .getResult(0);
}

void Bufferizer::lower(func::CallOp op) {
  Values arguments;
  SmallVector<Buffer *> temporaries;
  for (Value operand : op.getOperands()) {
    if (!isTensor(operand)) {
      arguments.push_back(scalars.lookup(operand));
      continue;
    }
    View view = getView(operand);
    if (!view.isContiguous()) {
      view = duplicate(view);
      temporaries.push_back(view.buffer);
    }
    arguments.push_back(toMemRef(view, operand.getType()));
  }
  auto call = func::CallOp::create(
      b, op.getCalleeAttr(), getBoundaryTypes(op.getResultTypes()), arguments);
  for (Buffer *buffer : temporaries)
    arena.release(b, buffer);
  for (auto [original, result] :
       llvm::zip_equal(op.getResults(), call.getResults())) {
    if (isTensor(original))
      bind(original, fromMemRef(result, Buffer::Rights::Own));
    else
      scalars.map(original, result);
  }
}

void Bufferizer::run(bool acceptsDonations) {
  OwningOpRef<func::FuncOp> holder = function.cloneWithoutRegions();
  Region &original = holder->getBody();
  original.takeBody(function.getBody());
  function.setType(
      b.getFunctionType(getBoundaryTypes(function.getArgumentTypes()),
                        getBoundaryTypes(function.getResultTypes())));
  Block *entry = function.addEntryBlock();
  b.setInsertionPointToEnd(entry);
  for (auto [number, argument] : llvm::enumerate(original.getArguments())) {
    bool isDonated = acceptsDonations &&
                     function.getArgAttr(number, TadDialect::kDonatedAttrName);
    if (isTensor(argument))
      bind(argument, fromMemRef(entry->getArgument(number),
                                isDonated ? Buffer::Rights::Write
                                          : Buffer::Rights::Read));
    else
      scalars.map(argument, entry->getArgument(number));
  }

  Exit exit = lowerBlock(original.front());
  b.setLoc(exit.terminator->getLoc());
  Values results;
  for (auto [operand, view] :
       llvm::zip_equal(exit.terminator->getOperands(), exit.views))
    results.push_back(
        view ? toMemRef(takeWhole(exit, *view, Buffer::Rights::Write),
                        operand.getType())
             : scalars.lookup(operand));
  releaseDying(exit);
  Operation *end = func::ReturnOp::create(b, results);

  constexpr int64_t maxStackBytes = 4096;
  if (int64_t bytes = arena.plan(); bytes > 0) {
    b.setLoc(function.getLoc());
    b.setInsertionPointToStart(entry);
    bool isOnStack = bytes <= maxStackBytes;
    Value block = isOnStack ? b.allocateOnStack(bytes) : b.allocate(bytes);
    arena.place(block);
    b.setInsertionPoint(end);
    if (!isOnStack)
      b.free(block);
  }
}

static bool hasTensors(FunctionType type) {
  return llvm::any_of(type.getInputs(), llvm::IsaPred<TensorType>) ||
         llvm::any_of(type.getResults(), llvm::IsaPred<TensorType>);
}

template <typename Cause>
static void reportFallback(Location loc, const Cause &cause) {
  emitRemark(loc) << "the tuned back end cannot compile " << cause
                  << ", so the whole module runs as slowly as at -O0";
}

namespace {
/// Finds the functions that hold tensors, and whether all can be lowered.
class Survey {
public:
  explicit Survey(ModuleOp module) {
    for (Operation &op : module.getOps()) {
      auto function = dyn_cast<func::FuncOp>(op);
      bool isInBody = visitRegions(&op);
      if (!isInBody && !(function && hasTensors(function.getFunctionType())))
        continue;
      if (function && function.getBody().hasOneBlock())
        functions.push_back(function);
      else
        obstacle = &op;
    }
  }

  /// An op that cannot be lowered, or null.
  Operation *obstacle = nullptr;
  SmallVector<func::FuncOp> functions;
  SmallVector<scf::ExecuteRegionOp> checkpoints;
  DenseSet<StringRef> callees;

private:
  bool visitRegions(Operation *op) {
    bool found = false;
    for (Region &region : op->getRegions())
      for (Operation &inner : region.getOps())
        found |= visit(&inner);
    return found;
  }

  /// Returns whether `op` involves tensors.
  bool visit(Operation *op) {
    if (auto call = dyn_cast<func::CallOp>(op))
      callees.insert(call.getCallee());
    if (auto constant = dyn_cast<func::ConstantOp>(op);
        constant && hasTensors(cast<FunctionType>(constant.getType())))
      obstacle = op;
    if (!visitRegions(op) && llvm::none_of(op->getOperands(), isTensor) &&
        llvm::none_of(op->getResults(), isTensor))
      return false;
    auto checkpoint = dyn_cast<scf::ExecuteRegionOp>(op);
    if (checkpoint && checkpoint.getRegion().hasOneBlock())
      checkpoints.push_back(checkpoint);
    else if (!isa<func::ReturnOp, scf::YieldOp, scf::ConditionOp>(op) &&
             !Bufferizer::canLower(op))
      obstacle = op;
    return true;
  }
};

struct Bufferize : impl::CpuBufferizePassBase<Bufferize> {
  using Base::Base;

  void runOnOperation() override {
    ModuleOp module = getOperation();
    FailureOr<Target> target = Target::lookup(triple, cpu, module.getLoc());
    if (failed(target))
      return signalPassFailure();
    target->threads = std::max<int64_t>(threads, 1);
    Survey survey(module);
    if (Value tensor = findUnsupportedTensor(module))
      return reportFallback(tensor.getLoc(), tensor.getType());
    if (Operation *op = survey.obstacle)
      return reportFallback(
          op->getLoc(), Twine("this '") + op->getName().getStringRef() + "'");
    if (survey.functions.empty())
      return;

    // Nothing merges ops from here on, so checkpoints have served their
    // purpose.
    IRRewriter rewriter(&getContext());
    for (scf::ExecuteRegionOp checkpoint : survey.checkpoints) {
      Block &body = checkpoint.getRegion().front();
      Operation *yield = body.getTerminator();
      rewriter.inlineBlockBefore(&body, checkpoint);
      rewriter.replaceOp(checkpoint, yield->getOperands());
      rewriter.eraseOp(yield);
    }
    declareAllocator(module);
    ModuleState state(module, *target);
    for (func::FuncOp function : survey.functions)
      Bufferizer(state, function)
          .run(!survey.callees.contains(function.getName()));
    lowerChainProducts(module);
    cleanUp(module);
  }
};
} // namespace

} // namespace mlir::tad::cpu
