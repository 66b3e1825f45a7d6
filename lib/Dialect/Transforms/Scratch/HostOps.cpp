#include "HostOps.h"
#include "tensorad/Dialect/RuleInterfaces.h"

#include "mlir/Analysis/TopologicalSortUtils.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/IR/IRMapping.h"
#include "mlir/IR/PatternMatch.h"
#include "mlir/IR/RegionKindInterface.h"
#include "mlir/IR/Verifier.h"
#include "llvm/Support/Threading.h"

using namespace mlir;
using namespace mlir::tad;

/// What a call copies from where the argument points, or null.
static Type getCopiedType(FunctionOpInterface callee, unsigned position) {
  auto type = callee.getArgAttrOfType<TypeAttr>(
      position, LLVM::LLVMDialect::getByValAttrName());
  return type ? type.getValue() : nullptr;
}

static bool takesCopies(FunctionOpInterface callee) {
  return llvm::any_of(
      llvm::seq(callee.getNumArguments()),
      [&](unsigned position) { return bool(getCopiedType(callee, position)); });
}

FunctionOpInterface tad::getPlainCallee(Operation *op,
                                        SymbolTableCollection &symbols) {
  auto call = dyn_cast<CallOpInterface>(op);
  if (!call || !isa<SymbolRefAttr>(call.getCallableForCallee()) ||
      op->getNumRegions() || op->getNumSuccessors() ||
      call.getArgOperands().size() != op->getNumOperands())
    return nullptr;
  auto callee = dyn_cast_if_present<FunctionOpInterface>(
      call.resolveCallableInTable(&symbols));
  if (!callee || !isPlainFunction(callee) ||
      !llvm::equal(op->getOperandTypes(), callee.getArgumentTypes()) ||
      !llvm::equal(op->getResultTypes(), callee.getResultTypes()))
    return nullptr;
  // The host has said more of such a call than a `func.call` would tell.
  if (isa<JvpRule, ExpandRule, BatchRule>(op) ||
      (callee.isExternal() && isa<MemoryEffectOpInterface>(op)))
    return nullptr;
  // Elsewhere, the copies might be shared by iterations that run in parallel.
  if (takesCopies(callee) &&
      (callee.isExternal() || !isa<FunctionOpInterface>(op->getParentOp())))
    return nullptr;
  return callee;
}

void tad::copyByValueOperands(func::CallOp call, FunctionOpInterface callee) {
  for (OpOperand &operand : call->getOpOperands()) {
    Type type = getCopiedType(callee, operand.getOperandNumber());
    if (!type)
      continue;
    auto b = ImplicitLocOpBuilder::atBlockBegin(
        call.getLoc(), &call->getParentRegion()->front());
    auto createNumber = [&](uint64_t number) -> Value {
      return LLVM::ConstantOp::create(b, b.getI64IntegerAttr(int64_t(number)));
    };
    Value copy = LLVM::AllocaOp::create(b, operand.get().getType(), type,
                                        createNumber(1));
    b.setInsertionPoint(call);
    LLVM::MemcpyOp::create(
        b, copy, operand.get(),
        createNumber(DataLayout::closest(call).getTypeSize(type)),
        /*isVolatile=*/false);
    operand.set(copy);
  }
}

CallOpInterface tad::findCallOfKind(Operation *root,
                                    FunctionOpInterface model) {
  SymbolTableCollection symbols;
  CallOpInterface found;
  root->walk([&](CallOpInterface call) {
    FunctionOpInterface callee = getPlainCallee(call, symbols);
    auto declared =
        dyn_cast_if_present<LLVM::LLVMFuncOp>(callee.getOperation());
    if (!callee || callee->getName() != model->getName() ||
        takesCopies(callee) || (declared && declared.isVarArg()))
      return WalkResult::advance();
    found = call;
    return WalkResult::interrupt();
  });
  return found;
}

func::FuncOp tad::copyAsFunc(FunctionOpInterface function, IRMapping &mapping) {
  if (auto same = dyn_cast<func::FuncOp>(*function))
    return cast<func::FuncOp>(same->clone(mapping));
  assert(isPlainFunction(function) && "no func.func can stand for it");
  IRRewriter rewriter(function.getContext());
  auto copy =
      func::FuncOp::create(function.getLoc(), function.getName(),
                           rewriter.getFunctionType(function.getArgumentTypes(),
                                                    function.getResultTypes()));
  copy.setPrivate();
  copy.setArgAttrsAttr(function.getArgAttrsAttr());
  copy.setResAttrsAttr(function.getResAttrsAttr());
  for (StringRef name : {"memory_effects", "llvm.emit_c_interface"})
    if (Attribute value = function->getAttr(name))
      copy->setAttr(name, value);
  function.getFunctionBody().cloneInto(&copy.getBody(), mapping);
  if (mayBeGraphRegion(function.getFunctionBody()))
    for (Block &block : copy.getBody())
      sortTopologically(&block);
  for (Operation *original : getReturns(function)) {
    Operation *exit = mapping.lookup(original);
    mapping.erase(original);
    rewriter.setInsertionPoint(exit);
    rewriter.replaceOpWithNewOp<func::ReturnOp>(exit, exit->getOperands());
  }
  return copy;
}

void tad::returnLike(Region &body, FunctionOpInterface model) {
  if (isa<func::FuncOp>(*model) || body.empty())
    return;
  Operation *example = getReturns(model).front();
  for (auto exit : llvm::to_vector(body.getOps<func::ReturnOp>())) {
    Operation *same = OpBuilder(exit).clone(*example);
    same->setLoc(exit.getLoc());
    same->setOperands(exit.getOperands());
    exit.erase();
  }
}

/// Removes from a copy of a function or a call what held only for the original:
/// its discardable attributes, and the lists that have an entry for each
/// argument or for each result, such as IREE's `tied_operands`.
static void forgetSignature(Operation *copy, size_t numArguments,
                            size_t numResults) {
  for (NamedAttribute attribute : copy->getAttrDictionary()) {
    auto list = dyn_cast<ArrayAttr>(attribute.getValue());
    bool isInherent = llvm::is_contained(copy->getName().getAttributeNames(),
                                         attribute.getName());
    if (isInherent &&
        !(list && (list.size() == numArguments || list.size() == numResults)))
      continue;
    copy->removeAttr(attribute.getName());
  }
}

static bool isValid(Operation *op) {
  // Other threads share the context, and their diagnostics must pass.
  uint64_t thread = llvm::get_threadid();
  ScopedDiagnosticHandler silence(op->getContext(), [&](Diagnostic &) {
    return success(llvm::get_threadid() == thread);
  });
  return succeeded(verify(op));
}

FunctionOpInterface tad::convertLike(func::FuncOp function,
                                     FunctionOpInterface model) {
  if (isa<func::FuncOp>(*model))
    return function;
  Type type = model.cloneTypeWith(function.getArgumentTypes(),
                                  function.getResultTypes());
  if (!type)
    return function;
  auto same = cast<FunctionOpInterface>(
      OpBuilder(function).cloneWithoutRegions(*model));
  forgetSignature(same, model.getNumArguments(), model.getNumResults());
  same->setLoc(function.getLoc());
  same.setName(function.getSymNameAttr());
  same.setVisibility(function.getVisibility());
  same.setFunctionTypeAttr(TypeAttr::get(type));
  if (ArrayAttr attributes = function.getArgAttrsAttr())
    same.setArgAttrsAttr(attributes);
  if (ArrayAttr attributes = function.getResAttrsAttr())
    same.setResAttrsAttr(attributes);
  for (NamedAttribute attribute : function->getDiscardableAttrs())
    same->setAttr(attribute.getName(), attribute.getValue());
  if (auto linked = dyn_cast<LLVM::LLVMFuncOp>(*same);
      linked && !function.isExternal()) {
    linked.setLinkage(function.isPublic() ? LLVM::Linkage::External
                                          : LLVM::Linkage::Internal);
    linked.setCConv(LLVM::CConv::C);
    linked.removeComdatAttr();
  }
  IRMapping mapping;
  function.getBody().cloneInto(&same.getFunctionBody(), mapping);
  returnLike(same.getFunctionBody(), model);

  FunctionOpInterface kept = same, dropped = function;
  if (!isValid(same))
    std::swap(kept, dropped);
  dropped.erase();
  return kept;
}

void tad::convertLike(func::CallOp call, CallOpInterface model,
                      SymbolRefAttr callee, Operation *table) {
  IRRewriter rewriter(call);
  Operation *function = SymbolTable::lookupSymbolIn(table, callee);
  bool isSameCallee = function == model.resolveCallable();
  // An `llvm.call` repeats much of its callee, such as the calling convention.
  if (!isSameCallee && isa<LLVM::CallOp>(*model)) {
    auto linked = cast<LLVM::LLVMFuncOp>(function);
    rewriter.replaceOpWithNewOp<LLVM::CallOp>(call, linked, call.getOperands())
        .setCConv(linked.getCConv());
    return;
  }
  auto same = cast<CallOpInterface>(rewriter.insert(Operation::create(
      call.getLoc(), model->getName(), call.getResultTypes(),
      model->getOperands(), model->getRawDictionaryAttrs(),
      model->getPropertiesStorage(), /*successors=*/{}, /*numRegions=*/0)));
  same.getArgOperandsMutable().assign(call.getOperands());
  same.setCalleeFromCallable(callee);
  if (!isSameCallee)
    forgetSignature(same, model->getNumOperands(), model->getNumResults());
  rewriter.replaceOp(call, same);
}
