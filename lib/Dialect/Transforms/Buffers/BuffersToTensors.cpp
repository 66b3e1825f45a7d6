#include "tensorad/Dialect/Transforms/BuffersToTensors.h"
#include "Dialect/Analysis/Walk.h"
#include "Lifter.h"
#include "tensorad/Dialect/Builders.h"
#include "tensorad/Dialect/Calls.h"
#include "tensorad/Dialect/Decompose.h"
#include "tensorad/Dialect/Dependence.h"
#include "tensorad/Dialect/Ops.h"
#include "tensorad/Dialect/Transforms/Buffers/Passes.h"

#include "mlir/Dialect/Bufferization/Transforms/BufferViewFlowAnalysis.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/UB/IR/UBOps.h"

namespace mlir::tad {
#define GEN_PASS_DEF_BUFFERSTOTENSORSPASS
#define GEN_PASS_DEF_LIFTALIASESPASS
#include "tensorad/Dialect/Transforms/Buffers/Passes.h.inc"
} // namespace mlir::tad

using namespace mlir;
using namespace mlir::tad;
using namespace mlir::tad::buffers;

void tad::registerBufferLiftingDialects(DialectRegistry &registry) {
  registry.insert<TadDialect, memref::MemRefDialect, ub::UBDialect>();
}

Type tad::getContentsType(Type type) {
  auto buffer = dyn_cast<MemRefType>(type);
  if (!buffer || !TensorType::isValidElementType(buffer.getElementType()))
    return type;
  return RankedTensorType::get(buffer.getShape(), buffer.getElementType());
}

// These two are loops. A `bufferization.to_tensor` would be a view, through
// which later stores may be seen.
Value tad::createBufferRead(OpBuilder &builder, Location loc, Value buffer) {
  ImplicitLocOpBuilder b(loc, builder);
  SmallVector<OpFoldResult> sizes = getSizesOfMemory(b, buffer);
  Value empty = createEmpty(b, loc, sizes, getElementTypeOrSelf(buffer));
  return createLoopNest(
      b, loc, sizes, empty,
      [&](OpBuilder &b, Location loc, ValueRange point,
          ValueRange tensors) -> SmallVector<Value> {
        Value element = memref::LoadOp::create(b, loc, buffer, point);
        return {tensor::InsertOp::create(b, loc, element, tensors[0], point)};
      })[0];
}

void tad::createBufferWrite(OpBuilder &builder, Location loc, Value contents,
                            Value buffer) {
  ImplicitLocOpBuilder b(loc, builder);
  createLoopNest(b, loc, getSizesOfMemory(b, buffer), {},
                 [&](OpBuilder &b, Location loc, ValueRange point, ValueRange) {
                   Value element =
                       tensor::ExtractOp::create(b, loc, contents, point);
                   memref::StoreOp::create(b, loc, element, buffer, point);
                   return SmallVector<Value>();
                 });
}

/// Builds until no fact is added.
static std::pair<std::unique_ptr<Lifter>, TensorFunction>
lift(Program &program, Facts &facts, func::FuncOp function,
     LiftOptions options) {
  while (true) {
    if (facts.foundPointee) {
      auto pointees = std::move(facts.pointees);
      facts = Facts();
      facts.pointees = std::move(pointees);
    }
    facts.changed = false;
    auto lifter = std::make_unique<Lifter>(program, facts, options,
                                           function.getContext());
    TensorFunction lifted = lifter->run(function);
    if (!facts.changed)
      return {std::move(lifter), lifted};
  }
}

static LogicalResult checkBody(Program &program, func::FuncOp function) {
  if (program.getNormalized(function))
    return success();
  if (function.isExternal())
    return function.emitOpError("is external: it has no body");
  // If it has one block, lowering its affine ops has reported an error.
  if (!function.getBody().hasOneBlock())
    function.front().back().emitOpError(
        "is unstructured control flow that cannot be lifted to scf, so no "
        "buffer can be followed through it");
  return failure();
}

/// With `isStrict`, a local buffer that stays memory is an error too.
static FailureOr<TensorFunction> liftSignature(Program &program,
                                               func::FuncOp function,
                                               bool isStrict,
                                               bool liftsPointers = false) {
  if (failed(checkBody(program, function)))
    return failure();
  Facts facts;
  auto [lifter, lifted] = lift(program, facts, function,
                               {.signature = true, .pointers = liftsPointers});
  DenseSet<Origin> arguments;
  for (Value argument : program.getNormalized(function).getArguments())
    arguments.insert(argument.getAsOpaquePointer());
  for (auto &[origin, obstacle] : facts.memory)
    if ((isStrict && !facts.optional.contains(origin)) ||
        arguments.contains(origin))
      return emitError(obstacle.loc, obstacle.message);
  lifter->commit();
  // What is said of a memref, such as its alignment, is not true of a tensor.
  for (auto [number, type] : llvm::enumerate(function.getArgumentTypes()))
    if (type == lifted.function.getArgumentTypes()[number])
      lifted.function.setArgAttrs(number, function.getArgAttrDict(number));
  return lifted;
}

FailureOr<TensorFunction> tad::addTensorFunction(func::FuncOp function) {
  return addTensorFunction(function, /*liftsPointers=*/false);
}

FailureOr<TensorFunction> tad::addTensorFunction(func::FuncOp function,
                                                 bool liftsPointers) {
  Program program(function->getParentOp());
  return liftSignature(program, function, /*isStrict=*/false, liftsPointers);
}

static BufferObstacles liftInPlace(Program &program, func::FuncOp function,
                                   LiftOptions options) {
  if (!program.getNormalized(function))
    return BufferObstacles();
  Facts facts;
  auto [lifter, lifted] = lift(program, facts, function, options);
  if (lifter->hasLifted()) {
    lifter->commit();
    function.getBody().takeBody(lifted.function.getBody());
    lifted.function.erase();
  }
  BufferObstacles obstacles;
  for (auto &[loc, origins] : facts.writtenAt)
    for (Origin origin : origins)
      if (auto *found = facts.memory.find(origin); found != facts.memory.end())
        obstacles.try_emplace(loc, found->second);
  return obstacles;
}

BufferObstacles tad::liftLocalBuffers(func::FuncOp function) {
  Program program(function->getParentOp());
  return liftInPlace(program, function, {});
}

void tad::liftBuffersOfRecursions(func::FuncOp function) {
  Program program(function->getParentOp());
  if (program.recursesOnBuffers(function))
    liftInPlace(program, function, {.entersRecursions = true});
}

bool tad::derivativePassesThroughArgument(func::FuncOp function,
                                          ArrayRef<unsigned> wrt) {
  if (llvm::none_of(function.getArgumentTypes(), llvm::IsaPred<BaseMemRefType>))
    return false;
  Program program(function->getParentOp());
  if (!program.getNormalized(function))
    return false;
  Facts facts;
  auto [lifter, lifted] =
      lift(program, facts, function, {.inlineCallsOnMemory = true});
  Block &body = lifted.function.front();
  Dependence dependence(body, Flow::Derivative, [](Operation *op) {
    auto detach = dyn_cast<DetachOp>(op);
    return detach && !detach.getLevel();
  });
  SmallVector<Value> sources;
  for (unsigned position : wrt)
    if (position < body.getNumArguments())
      sources.push_back(body.getArgument(position));
  return !dependence
              .findMemoryLinks(sources,
                               llvm::to_vector(body.back().getOperands()),
                               /*throughUnknown=*/false)
              .empty();
}

static bool hasBufferInSignature(func::FuncOp function) {
  return llvm::any_of(llvm::concat<const Type>(function.getArgumentTypes(),
                                               function.getResultTypes()),
                      llvm::IsaPred<BaseMemRefType>);
}

static bool usesBuffers(func::FuncOp function) {
  WalkResult found = function.walk([](Operation *op) {
    return WalkResult(failure(
        isa<LLVM::AllocaOp>(op) ||
        llvm::any_of(op->getResultTypes(), llvm::IsaPred<BaseMemRefType>)));
  });
  return !function.isExternal() &&
         (hasBufferInSignature(function) || found.wasInterrupted());
}

/// Gives `function` the body and the type of `lifted`, which is erased.
static void replaceFunction(func::FuncOp function, func::FuncOp lifted) {
  function.getBody().takeBody(lifted.getBody());
  function.setType(lifted.getFunctionType());
  if (ArrayAttr attributes = lifted.getArgAttrsAttr())
    function.setArgAttrsAttr(attributes);
  else
    function.removeArgAttrsAttr();
  lifted.erase();
}

static LogicalResult liftModule(ModuleOp module) {
  // Each call of a function on memrefs is inlined or specialized, so a private
  // one that has callers is not needed afterwards.
  DenseSet<StringRef> called;
  module.walk([&](func::CallOp call) {
    if (call->getParentOfType<func::FuncOp>().getName() != call.getCallee())
      called.insert(call.getCallee());
  });
  Program program(module);
  SmallVector<std::pair<func::FuncOp, func::FuncOp>> replacements;
  SetVector<Operation *> retyped;
  for (func::FuncOp function : llvm::to_vector(module.getOps<func::FuncOp>())) {
    if (!usesBuffers(function))
      continue;
    bool isRetyped = hasBufferInSignature(function);
    if (isRetyped)
      retyped.insert(function);
    if (isRetyped && function.isPrivate() &&
        called.contains(function.getName())) {
      replacements.emplace_back(function, nullptr);
      continue;
    }
    FailureOr<TensorFunction> lifted =
        liftSignature(program, function, /*isStrict=*/true);
    if (failed(lifted))
      return failure();
    replacements.emplace_back(function, lifted->function);
  }

  for (auto [function, lifted] : replacements) {
    if (lifted)
      replaceFunction(function, lifted);
    else
      function.eraseBody();
  }
  // What still names such a function expects memrefs of it.
  SymbolTable symbols(module);
  WalkResult stale = module.walk([&](Operation *op) {
    return op->getAttrDictionary().walk([&](FlatSymbolRefAttr name) {
      if (!retyped.contains(symbols.lookup(name.getAttr())))
        return WalkResult::advance();
      op->emitOpError("uses ")
          << name << " in a way through which no buffer can be followed";
      return WalkResult::interrupt();
    });
  });
  for (auto [function, lifted] : replacements)
    if (!lifted)
      function.erase();
  return failure(stale.wasInterrupted());
}

/// Whether `op` is a call that may return a buffer which something else refers
/// to.
static bool mayReturnAlias(Operation *op) {
  auto call = dyn_cast<func::CallOp>(op);
  if (!call)
    return false;
  auto isBuffer = llvm::IsaPred<BaseMemRefType>;
  auto numReturned = llvm::count_if(call.getResultTypes(), isBuffer);
  if (numReturned == 0)
    return false;
  func::FuncOp callee = lookUpFunction(call, call.getCalleeAttr());
  return callee && !callee.isExternal() &&
         (numReturned > 1 || llvm::any_of(call.getOperandTypes(), isBuffer) ||
          anyReachableOp(callee, llvm::IsaPred<memref::GetGlobalOp>));
}

static bool reachesGenericAtomic(Operation *op) {
  return anyReachableOp(op, llvm::IsaPred<memref::GenericAtomicRMWOp>);
}

/// Reproducer: Bufferization/returned-alias.mlir
static void liftWhatDeallocationMishandles(ModuleOp module) {
  bool hasAtomics =
      anyNested(module, llvm::IsaPred<memref::GenericAtomicRMWOp>);
  for (auto function : llvm::to_vector(module.getOps<func::FuncOp>()))
    if (anyNested(function, mayReturnAlias) ||
        (hasAtomics && reachesGenericAtomic(function)))
      liftLocalBuffers(function);
  // A callee that has been inlined everywhere would still be refused.
  for (bool erased = hasAtomics; std::exchange(erased, false);) {
    for (auto function : llvm::to_vector(module.getOps<func::FuncOp>())) {
      if (function.isPrivate() && hasBufferInSignature(function) &&
          reachesGenericAtomic(function) &&
          function.symbolKnownUseEmpty(module)) {
        function.erase();
        erased = true;
      }
    }
  }
}

/// Whether `later` may run after `op`, in one call of their function.
static bool mayFollow(Operation *later, Operation *op) {
  for (; !isa<func::FuncOp>(op); op = op->getParentOp()) {
    Operation *sibling = op->getBlock()->findAncestorOpInBlock(*later);
    if (!op->getParentRegion()->hasOneBlock() ||
        (sibling &&
         (op->isBeforeInBlock(sibling) || getEnclosingRepetitiveRegion(op))))
      return true;
  }
  return false;
}

/// An op that may store after `call` to a buffer of which that returns a view.
static Operation *findStoreToAlias(func::CallOp call,
                                   const BufferViewFlowAnalysis &flow) {
  auto isStore = [](Operation *op) {
    return hasEffect<MemoryEffects::Write>(op);
  };
  auto caller = call->getParentOfType<func::FuncOp>();
  for (Value result : call.getResults()) {
    if (!isa<BaseMemRefType>(result.getType()))
      continue;
    BufferViewFlowAnalysis::ValueSetT aliases;
    for (Value source : flow.resolveReverse(result))
      aliases.insert_range(flow.resolve(source));
    Operation *found = nullptr;
    caller.walk([&](Operation *op) {
      for (Value operand : op->getOperands())
        if (!found && aliases.contains(operand) && mayFollow(op, call) &&
            (isa<func::CallOp>(op)
                 ? anyReachableOp(op, isStore)
                 : hasEffect<MemoryEffects::Write>(op, operand)))
          found = op;
    });
    if (found)
      return found;
  }
  return nullptr;
}

/// Whether `op` is a function that returns a view of an argument or a global,
/// and not by way of a call.
static bool returnsView(Operation *op) {
  auto function = dyn_cast<func::FuncOp>(op);
  if (!function)
    return false;
  SmallVector<Value> sources(function.getArguments());
  SetVector<Value> received;
  function.walk([&](memref::GetGlobalOp get) { sources.push_back(get); });
  function.walk(
      [&](func::CallOp call) { received.insert_range(call.getResults()); });
  BufferViewFlowAnalysis flow(function);
  flow.remove(received);
  auto isReturned = [](Value view) {
    return isa<BaseMemRefType>(view.getType()) &&
           llvm::any_of(view.getUsers(), llvm::IsaPred<func::ReturnOp>);
  };
  return llvm::any_of(sources, [&](Value source) {
    return llvm::any_of(flow.resolve(source), isReturned);
  });
}

/// A call that could not be lifted will return a copy, which a store tells from
/// the view.
static LogicalResult checkReturnedAliases(ModuleOp module) {
  if (!anyNested(module, mayReturnAlias))
    return success();
  BufferViewFlowAnalysis flow(module);
  WalkResult checked = module.walk([&](func::CallOp call) {
    Operation *store = call->getParentOfType<func::FuncOp>() &&
                               mayReturnAlias(call) &&
                               anyReachableOp(call, returnsView)
                           ? findStoreToAlias(call, flow)
                           : nullptr;
    if (!store)
      return WalkResult::advance();
    InFlightDiagnostic error = call.emitOpError(
        "returns a view of a buffer that stays memory and is then written; "
        "return the view's offset instead");
    error.attachNote(store->getLoc()) << "it may be written here";
    return WalkResult::interrupt();
  });
  return failure(checked.wasInterrupted());
}

namespace {
struct LiftAliases : tad::impl::LiftAliasesPassBase<LiftAliases> {
  void getDependentDialects(DialectRegistry &registry) const override {
    registerBufferLiftingDialects(registry);
  }
  void runOnOperation() override {
    liftWhatDeallocationMishandles(getOperation());
    if (failed(checkReturnedAliases(getOperation())))
      signalPassFailure();
  }
};

struct BuffersToTensors
    : tad::impl::BuffersToTensorsPassBase<BuffersToTensors> {
  using Base::Base;
  void getDependentDialects(DialectRegistry &registry) const override {
    registerBufferLiftingDialects(registry);
  }
  void runOnOperation() override {
    ModuleOp module = getOperation();
    if (arguments) {
      if (failed(liftModule(module)))
        signalPassFailure();
      return;
    }
    for (func::FuncOp function : llvm::to_vector(module.getOps<func::FuncOp>()))
      if (usesBuffers(function))
        liftLocalBuffers(function);
  }
};
} // namespace
