#include "Program.h"
#include "Dialect/Analysis/Walk.h"
#include "Dialect/Transforms/Lifting/Aggregates.h"
#include "Dialect/Workarounds/Arith.h"
#include "Dialect/Workarounds/Vector.h"
#include "tensorad/Dialect/AffineLowering.h"
#include "tensorad/Dialect/Calls.h"
#include "tensorad/Dialect/Decompose.h"
#include "tensorad/Dialect/Ops.h"
#include "tensorad/Dialect/Transforms/Lifting.h"

#include "mlir/Conversion/AffineToStandard/AffineToStandard.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/UB/IR/UBOps.h"
#include "mlir/Transforms/WalkPatternRewriteDriver.h"

namespace mlir::tad::buffers {

static bool isReference(Type type) {
  return isa<BaseMemRefType, LLVM::LLVMPointerType>(type);
}

/// Front ends keep each pointer variable on the stack. One that is assigned
/// once is what it was assigned:
///
///   memref.store %a, %variable[]
///   %b = memref.load %variable[]   ->   %a
static void forwardPointerVariable(Operation *alloca) {
  Operation *store = nullptr;
  SmallVector<Operation *> loads;
  Value variable = alloca->getResult(0);
  for (OpOperand &use : variable.getUses()) {
    Operation *user = use.getOwner();
    if (isa<memref::LoadOp, LLVM::LoadOp>(user))
      loads.push_back(user);
    else if (isa<memref::StoreOp, LLVM::StoreOp>(user) &&
             use.getOperandNumber() == 1 && !store)
      store = user;
    else
      return;
  }
  auto array = dyn_cast<MemRefType>(variable.getType());
  if (!store || store->getBlock() != alloca->getBlock() ||
      (array && (!array.hasStaticShape() || array.getNumElements() != 1)))
    return;
  Value pointer = store->getOperand(0);
  auto readsPointer = [&](Operation *load) {
    Operation *outer = store->getBlock()->findAncestorOpInBlock(*load);
    return outer && store->isBeforeInBlock(outer) &&
           load->getResult(0).getType() == pointer.getType();
  };
  if (!isReference(pointer.getType()) || !llvm::all_of(loads, readsPointer))
    return;
  for (Operation *load : loads) {
    load->getResult(0).replaceAllUsesWith(pointer);
    load->erase();
  }
  store->erase();
  alloca->erase();
}

/// Gives each use its own, since one may meet memory and another a view.
static void separatePoison(ub::PoisonOp op) {
  if (!isReference(op.getType()))
    return;
  OpBuilder builder(op);
  for (OpOperand &use : llvm::make_early_inc_range(op->getUses()))
    use.set(builder.clone(*op)->getResult(0));
  op.erase();
}

static LogicalResult normalize(ModuleOp module) {
  liftLibmCalls(module);
  liftLLVMOps(module);
  workarounds::splitCeilDivs(module);
  workarounds::expandVectorMasks(module);
  RewritePatternSet vectorAccesses(module.getContext());
  populateAffineToVectorConversionPatterns(vectorAccesses);
  walkAndApplyPatterns(module, std::move(vectorAccesses));
  if (failed(lowerAffine(module)) || failed(liftControlFlow(module)))
    return failure();
  if (failed(splitAggregates(cast<func::FuncOp>(module.getBody()->front()))))
    return failure();
  module.walk(separatePoison);
  unrollCompressedAccesses(module);
  SmallVector<Operation *> allocas;
  module.walk([&](Operation *op) {
    if (isa<memref::AllocaOp, LLVM::AllocaOp>(op))
      allocas.push_back(op);
  });
  llvm::for_each(allocas, forwardPointerVariable);
  IRRewriter rewriter(module.getContext());
  module.walk([&](Operation *op) {
    if (!isa<scf::ParallelOp, scf::ForallOp>(op) || isMemoryEffectFree(op))
      return;
    // A loop that stays is an obstacle to the buffers that it uses.
    rewriter.setInsertionPoint(op);
    (void)decomposeLoop(rewriter, op);
  });
  return success();
}

func::FuncOp Program::getNormalized(func::FuncOp function) {
  if (!function || function.isExternal())
    return nullptr;
  auto [entry, isNew] = normalized.try_emplace(function);
  OwningOpRef<ModuleOp> &holder = entry->second;
  if (isNew) {
    holder = ModuleOp::create(function.getLoc());
    // One of these is the data layout.
    (*holder)->setDiscardableAttrs(
        symbols.getOp()->getDiscardableAttrDictionary());
    holder->push_back(function.clone());
    // A function of libm is known by its declaration.
    DenseSet<Operation *> declared;
    forEachSymbol(function, [&](Operation *symbol) {
      auto callee = dyn_cast<FunctionOpInterface>(symbol);
      if (callee && callee.isExternal() && declared.insert(symbol).second)
        holder->push_back(symbol->clone());
    });
    if (failed(normalize(*holder)))
      holder = nullptr;
  }
  if (!holder)
    return nullptr;
  auto copy = cast<func::FuncOp>(holder->getBody()->front());
  return copy.getBody().hasOneBlock() ? copy : nullptr;
}

void Program::forEachSymbol(Operation *root,
                            function_ref<void(Operation *)> visit) {
  root->walk([&](Operation *op) {
    op->getAttrDictionary().walk([&](FlatSymbolRefAttr name) {
      if (Operation *symbol = symbols.lookup(name.getAttr()))
        visit(symbol);
    });
  });
}

const Program::Reach &Program::getReachOfSymbol(Operation *symbol) {
  auto [entry, isNew] = reaches.try_emplace(symbol);
  Reach &reach = entry->second;
  if (!isNew)
    return reach;
  SetVector<Operation *> named;
  named.insert(symbol);
  for (size_t next = 0; next < named.size(); ++next) {
    if (isa<memref::GlobalOp, LLVM::GlobalOp>(named[next]))
      reach.globals.insert(named[next]);
    if (auto function = dyn_cast<FunctionOpInterface>(named[next]))
      reach.isOpaque |= function.isExternal();
    forEachSymbol(named[next], [&](Operation *other) { named.insert(other); });
  }
  return reach;
}

Program::Reach Program::getReach(Operation *op) {
  Reach reach;
  forEachSymbol(op, [&](Operation *symbol) {
    const Reach &more = getReachOfSymbol(symbol);
    reach.globals.insert_range(more.globals);
    // The callee of a custom call has no side effects.
    reach.isOpaque |= more.isOpaque && !isa<CustomCallOp>(op);
  });
  return reach;
}

bool Program::isInlinable(func::FuncOp function) {
  auto [entry, isNew] = inlinable.try_emplace(function);
  if (!isNew)
    return entry->second;
  // The levels of a callee count as higher than its caller's, whatever their
  // numbers are.
  WalkResult levels = function.walk([](Operation *op) {
    return getLevel(op) ? WalkResult::interrupt() : WalkResult::advance();
  });
  return entry->second = !levels.wasInterrupted() && !isRecursive(function);
}

bool Program::recursesOnBuffers(func::FuncOp function) {
  auto [entry, isNew] = recursing.try_emplace(function);
  if (!isNew)
    return entry->second;
  auto makesBuffer = [](Operation *op) {
    return !isa<memref::GetGlobalOp, LLVM::AddressOfOp>(op) &&
           llvm::any_of(op->getResultTypes(), isReference);
  };
  // A call may also pass its own buffers on in another order.
  auto takesBuffers = [](func::FuncOp reached) {
    return llvm::count_if(reached.getArgumentTypes(), isReference) > 1;
  };
  return entry->second = anyReachableOp(function, [&](Operation *op) {
           auto reached = dyn_cast<func::FuncOp>(op);
           return reached &&
                  (takesBuffers(reached) || anyNested(reached, makesBuffer)) &&
                  isRecursive(reached);
         });
}

} // namespace mlir::tad::buffers
