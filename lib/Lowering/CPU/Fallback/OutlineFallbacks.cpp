// Decides what the tuned back end leaves to the `-O0` lowering, and moves that
// into functions of its own, so that it costs nothing but itself:
//
//   %r = vector.transfer_write %v, %t[%i] : vector<4xf32>, tensor<8xf32>
//
// becomes
//
//   %r = call @fallback(%v, %t, %i)
//
//   func.func private @fallback(%v, %t {tad.destination = 0}, %i)
//       attributes {tad.fallback} {
//     %r = vector.transfer_write %v, %t[%i]
//     return %r
//   }
//
// Some values cannot be handed to a tuned function: it cannot store an unranked
// tensor, and would not know when to free the result of a `to_buffer`. The op
// that gives one takes along all ops up to the value's last use, and, if that
// is a terminator, the whole op or function around it. The `linalg` ops which
// that catches are outlined once more, into tuned functions.
//
// In a loop, a large view takes its users along too, since returning it would
// copy it on each trip.

#include "Aliases.h"
#include "Dialect/Analysis/Walk.h"
#include "Dialect/IR/LibraryCalls.h"
#include "Lowering/CPU/Kernels/KernelGenerator.h"
#include "Outlining.h"
#include "Support.h"
#include "tensorad/Dialect/AffineLowering.h"
#include "tensorad/Dialect/Ops.h"
#include "tensorad/Dialect/Simplify.h"
#include "tensorad/Lowering/CPU/Passes.h"

#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/Bufferization/IR/Bufferization.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlowOps.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/Interfaces/LoopLikeInterface.h"

namespace mlir::tad {
#define GEN_PASS_DEF_CPUOUTLINEFALLBACKSPASS
#include "tensorad/Lowering/CPU/Passes.h.inc"
} // namespace mlir::tad

namespace mlir::tad::cpu {

/// Whether a value of `type` means the same after the function that computed it
/// has returned, and can then be held by a tuned function.
static bool canBeReturned(Type type) {
  return type.isIntOrIndexOrFloat() || isa<ComplexType, VectorType>(type) ||
         (isa<TensorType>(type) && isStorable(type));
}

/// Whether `op` must write to the very memory of a tensor.
static bool pinsTensor(Operation *op) {
  return isa<bufferization::MaterializeInDestinationOp>(op) &&
         op->getNumResults() == 1;
}

static bool anyMemRef(TypeRange types) {
  return llvm::any_of(types, llvm::IsaPred<BaseMemRefType>);
}

/// Whether `op` itself stores a memref, or turns one into an address.
static bool takesAddress(Operation *op) {
  if (isa<memref::StoreOp, affine::AffineStoreOp>(op))
    return isa<BaseMemRefType>(op->getOperand(0).getType());
  return isa<memref::ExtractAlignedPointerAsIndexOp,
             UnrealizedConversionCastOp>(op) &&
         anyMemRef(op->getOperandTypes());
}

/// Whether the memory of an operand of `op` may be reached later, other than
/// through a memref that `op` gives. An external function keeps no address.
static bool capturesMemRef(Operation *op) {
  auto passesMemRef = [](Operation *any) {
    return isa<CallOpInterface>(any) && anyMemRef(any->getOperandTypes());
  };
  if (!passesMemRef(op))
    return takesAddress(op);
  Operation *callee = cast<CallOpInterface>(op).resolveCallable();
  return !isa_and_present<func::FuncOp>(callee) ||
         anyNested(callee, [&](Operation *inner) {
           return takesAddress(inner) || passesMemRef(inner);
         });
}

/// Whether later ops may reach the memory behind `op` in ways that its result's
/// type does not show: through an address, or through a write to a tensor that
/// is pinned to a memref.
static bool exposesMemory(Operation *op) {
  if (auto view = dyn_cast<bufferization::ToTensorOp>(op))
    return view.getWritable() && anyNested(op->getParentOp(), pinsTensor);
  return capturesMemRef(op);
}

/// Whether `range` may keep the address of a tensor that outlives its block.
static bool capturesOuterTensor(OpRange range) {
  auto holds = [&](function_ref<bool(Operation *)> test) {
    return llvm::any_of(range,
                        [&](Operation &op) { return anyNested(&op, test); });
  };
  auto viewsOuterTensor = [&](Operation *op) {
    auto buffer = dyn_cast<bufferization::ToBufferOp>(op);
    return buffer && !range.first->getParentRegion()->isAncestor(
                         buffer.getTensor().getParentRegion());
  };
  return holds(viewsOuterTensor) && holds(capturesMemRef);
}

/// Whether `op` may run many times. A private function that was not inlined is
/// recursive, or asked not to be.
static bool mayRepeat(Operation *op) {
  auto function = op->getParentOfType<func::FuncOp>();
  return op->getParentOfType<LoopLikeOpInterface>() ||
         (function && function.isPrivate());
}

/// Whether the regions of `op` compute one element, and so cannot hold a call
/// that takes their ops' place.
static bool hasElementBody(Operation *op) {
  return isa<linalg::LinalgOp, tensor::GenerateOp, tensor::PadOp>(op);
}

/// The shortest range from `first` after which only values that can be returned
/// are used. Nothing if it would not end before the terminator.
static std::optional<OpRange> findShortestRange(Operation *first) {
  Block *block = first->getBlock();
  Operation *last = first;
  bool repeats = mayRepeat(first);
  auto extendTo = [&](Operation *op) {
    if (last->isBeforeInBlock(op))
      last = op;
  };
  for (Operation *op = first; last != &block->back(); op = op->getNextNode()) {
    if (anyNested(op, exposesMemory))
      extendTo(block->back().getPrevNode());
    for (Value result : op->getResults()) {
      bool mustStay = !canBeReturned(result.getType());
      if (!mustStay && !(repeats && isLargeView(result, first)))
        continue;
      for (Operation *user : result.getUsers())
        if (Operation *next = block->findAncestorOpInBlock(*user);
            mustStay || next != &block->back())
          extendTo(next);
    }
    if (op != last)
      continue;
    if (capturesOuterTensor({first, last}))
      break;
    return OpRange{first, last};
  }
  return std::nullopt;
}

/// Gives each user of an unranked cast, or of a constant that cannot be stored,
/// its own copy, so that the ops between the two are not outlined with them.
static void sinkUnstorableValues(ModuleOp module) {
  // A walk that made the copies would visit them too.
  SmallVector<Operation *> ops;
  module.walk([&](Operation *op) {
    if (isa<tensor::CastOp, tensor::EmptyOp, arith::ConstantOp>(op) &&
        !isStorable(op->getResultTypes().front()) &&
        llvm::all_of(op->getOperandTypes(), isStorable))
      ops.push_back(op);
  });
  for (Operation *op : ops) {
    for (OpOperand &use : llvm::make_early_inc_range(op->getUses()))
      use.set(OpBuilder(use.getOwner()).clone(*op)->getResult(0));
    op->erase();
  }
}

/// Keeps the fallback from writing to the arguments that the caller only lends,
/// and makes each result without a destination a new buffer, which the caller
/// then owns. Upstream might return a view, or one buffer twice.
static void isolateBuffers(func::FuncOp function) {
  Operation *end = function.front().getTerminator();
  OpBuilder b(end);
  for (auto [number, type] : llvm::enumerate(function.getArgumentTypes()))
    if (isa<TensorType>(type) && !getTiedResult(function, number))
      function.setArgAttr(
          number, bufferization::BufferizationDialect::kWritableAttrName,
          b.getBoolAttr(false));
  llvm::BitVector tied = getTiedResults(function);
  for (OpOperand &result : end->getOpOperands())
    if (auto type = dyn_cast<RankedTensorType>(result.get().getType());
        type && !tied[result.getOperandNumber()])
      result.set(bufferization::AllocTensorOp::create(
          b, end->getLoc(), type, ValueRange(), result.get()));
}

namespace {
class FallbackOutliner {
public:
  explicit FallbackOutliner(ModuleOp module)
      : module(module), symbols(module) {}

  void run();

private:
  /// The function that `op` calls with tensors or for a memref, if that is a
  /// fallback.
  func::FuncOp getFallbackCallee(Operation *op) const;
  bool needsFallback(Operation *op) const {
    return !isSupported(op) || getFallbackCallee(op);
  }
  bool holdsFallback(Operation *root) const {
    return anyNested(root, [&](Operation *op) { return needsFallback(op); });
  }
  /// Appends what is to be outlined from the regions of `parent`. Fails if
  /// `parent` must go as a whole.
  LogicalResult findRanges(Operation *parent,
                           SmallVectorImpl<OpRange> &ranges) const;
  /// Marks the functions that go as a whole, and returns the others' ranges.
  SmallVector<OpRange> markFunctions();
  /// Marks the functions from which calls in `root` get memrefs. The `-O0`
  /// lowering frees those, and makes the callee return a copy of what it does
  /// not own. Returns whether any was not yet marked.
  bool markMemRefSources(Operation *root);
  void emitRemarks();
  void outlineFallback(OpRange range);
  /// Appends the runs of supported ops in `parent` that are worth tuning.
  void findTunableRanges(Operation *parent, bool repeats,
                         SmallVectorImpl<OpRange> &ranges) const;
  void outlineTunableRanges(func::FuncOp fallback);

  ModuleOp module;
  SymbolTable symbols;
  /// Equal fallbacks are compiled once.
  DenseSet<func::FuncOp, FunctionEquivalence> fallbacks;
  /// The names of the fallbacks that may be called many times.
  DenseSet<StringAttr> repeated;
  unsigned numOutlined = 0;
};
} // namespace

func::FuncOp FallbackOutliner::getFallbackCallee(Operation *op) const {
  auto call = dyn_cast<func::CallOp>(op);
  if (!call || !(involvesTensors(op) || anyMemRef(op->getResultTypes())))
    return nullptr;
  auto callee = symbols.lookup<func::FuncOp>(call.getCallee());
  return callee && callee->hasAttr(kFallbackAttrName) ? callee : nullptr;
}

LogicalResult
FallbackOutliner::findRanges(Operation *parent,
                             SmallVectorImpl<OpRange> &ranges) const {
  if (needsFallback(parent))
    return failure();
  if (parent->getNumRegions() == 0 || !holdsFallback(parent))
    return success();
  if (hasElementBody(parent))
    return failure();
  size_t numEarlier = ranges.size();
  for (Region &region : parent->getRegions()) {
    assert((region.empty() || region.hasOneBlock()) && "is not supported");
    for (Operation *op = region.empty() ? nullptr : &region.front().front(); op;
         op = op->getNextNode()) {
      if (succeeded(findRanges(op, ranges)))
        continue;
      std::optional<OpRange> range = findShortestRange(op);
      if (!range) {
        ranges.truncate(numEarlier);
        return failure();
      }
      ranges.push_back(*range);
      op = range->last;
    }
  }
  return success();
}

bool FallbackOutliner::markMemRefSources(Operation *root) {
  bool changed = false;
  auto mark = [&](func::FuncOp callee) {
    if (!callee || callee.isExternal() || callee->hasAttr(kFallbackAttrName) ||
        !anyMemRef(callee.getResultTypes()))
      return;
    callee->setAttr(kFallbackAttrName, UnitAttr::get(module.getContext()));
    changed = true;
  };
  root->walk([&](Operation *op) {
    if (auto call = dyn_cast<func::CallOp>(op))
      mark(symbols.lookup<func::FuncOp>(call.getCallee()));
    else if (auto indirect = dyn_cast<func::CallIndirectOp>(op))
      for (auto function : module.getOps<func::FuncOp>())
        if (function.getFunctionType() == indirect.getCallee().getType())
          mark(function);
  });
  return changed;
}

SmallVector<OpRange> FallbackOutliner::markFunctions() {
  SmallVector<OpRange> ranges;
  // Marking a function changes the ranges of its callers.
  for (bool changed = true; changed;) {
    changed = false;
    ranges.clear();
    for (auto function : module.getOps<func::FuncOp>()) {
      if (function->hasAttr(kFallbackAttrName) ||
          succeeded(findRanges(function, ranges)))
        continue;
      function->setAttr(kFallbackAttrName, UnitAttr::get(module.getContext()));
      changed = true;
    }
    for (auto function : module.getOps<func::FuncOp>())
      if (function->hasAttr(kFallbackAttrName))
        changed |= markMemRefSources(function);
    for (OpRange range : ranges)
      for (Operation &op : range)
        changed |= markMemRefSources(&op);
  }
  return ranges;
}

void FallbackOutliner::emitRemarks() {
  // Derivatives and inlined calls repeat an op at one location.
  DenseSet<std::pair<Location, OperationName>> reported;
  module.getBody()->walk<WalkOrder::PreOrder>([&](Operation *op) {
    auto function = dyn_cast<func::FuncOp>(op);
    func::FuncOp callee = getFallbackCallee(op);
    if ((function && function.isExternal()) ||
        (isSupported(op) && !(callee && callee.isExternal())) ||
        op->hasTrait<OpTrait::IsTerminator>())
      return WalkResult::advance();
    if (reported.insert({op->getLoc(), op->getName()}).second)
      remarkUnsupported(op) << ", so this op runs as slowly as at -O0";
    return function ? WalkResult::advance() : WalkResult::skip();
  });
}

void FallbackOutliner::outlineFallback(OpRange range) {
  bool repeats = mayRepeat(range.first);
  if (repeats)
    range = sinkSlices(range);
  // Without a destination, each trip of a loop would copy the whole tensor.
  DenseMap<Value, Value> destinations;
  for (Operation &op : range)
    for (Value result : op.getResults())
      destinations[result] = findDestination(result, range);
  // With the name of a kernel, it is listed by `--profile`.
  auto [function, call] = outline(range,
                                  kernelPrefix + "fallback_" +
                                      range.last->getName().getStringRef() +
                                      "." + Twine(numOutlined++),
                                  symbols, destinations);
  function->setAttr(kFallbackAttrName, UnitAttr::get(module.getContext()));
  isolateBuffers(function);
  if (repeats)
    repeated.insert(function.getSymNameAttr());
  // A failed check reports its own location, so two checks are never equal.
  if (anyNested(function, llvm::IsaPred<cf::AssertOp>))
    return;
  if (auto [earlier, isNew] = fallbacks.insert(function); !isNew) {
    call.setCalleeAttr(SymbolRefAttr::get(*earlier));
    symbols.erase(function);
  }
}

void FallbackOutliner::findTunableRanges(
    Operation *parent, bool repeats, SmallVectorImpl<OpRange> &ranges) const {
  auto isKernel = [](Operation *op) {
    auto linalg = dyn_cast<linalg::LinalgOp>(op);
    return linalg && linalg.hasPureTensorSemantics();
  };
  // A tuned function would copy the whole destination of an insertion, and a
  // view that it returns. A loop that holds them is worth that copy only once.
  auto wouldCopy = [&](Operation *op) {
    auto inserts = llvm::IsaPred<tensor::InsertOp, tensor::InsertSliceOp>;
    if (!repeats)
      return inserts(op);
    return anyNested(op, inserts) ||
           llvm::any_of(op->getResults(),
                        [&](Value result) { return isLargeView(result, op); });
  };
  auto canJoin = [&](Operation *op) {
    return !op->hasTrait<OpTrait::IsTerminator>() && !wouldCopy(op) &&
           !anyNested(op, capturesMemRef) &&
           llvm::all_of(op->getResultTypes(), canBeReturned) &&
           !holdsFallback(op);
  };
  for (Region &region : parent->getRegions()) {
    bool isOpen = false;
    for (Operation &op : region.getOps()) {
      if (!canJoin(&op)) {
        isOpen = false;
        if (isa<scf::ExecuteRegionOp, scf::ForOp, scf::IfOp, scf::IndexSwitchOp,
                scf::WhileOp, memref::AllocaScopeOp>(op))
          findTunableRanges(&op, repeats || isa<LoopLikeOpInterface>(op),
                            ranges);
      } else if (anyNested(&op, isKernel)) {
        if (!std::exchange(isOpen, true))
          ranges.push_back({&op, &op});
        ranges.back().last = &op;
      }
    }
  }
}

void FallbackOutliner::outlineTunableRanges(func::FuncOp fallback) {
  // A pinned tensor that passed through a call would be in other memory.
  if (anyNested(fallback, pinsTensor))
    return;
  SmallVector<OpRange> ranges;
  findTunableRanges(fallback, repeated.contains(fallback.getSymNameAttr()),
                    ranges);
  for (OpRange range : ranges)
    outline(range, "tad.tuned." + Twine(numOutlined++), symbols,
            /*destinations=*/DenseMap<Value, Value>());
}

void FallbackOutliner::run() {
  SmallVector<OpRange> ranges = markFunctions();
  emitRemarks();
  for (OpRange range : ranges)
    outlineFallback(range);
  // Their bodies are about to change, and with them their hashes.
  fallbacks.clear();
  for (auto function : llvm::to_vector(module.getOps<func::FuncOp>()))
    if (function->hasAttr(kFallbackAttrName))
      outlineTunableRanges(function);
}

namespace {
struct OutlineFallbacks : impl::CpuOutlineFallbacksPassBase<OutlineFallbacks> {
  void runOnOperation() override {
    ModuleOp module = getOperation();
    if (!anyNested(module, [&](Operation *op) {
          return op != module && !isSupported(op);
        }))
      return markAllAnalysesPreserved();
    // Inlining may have left an op dead, or made a rank known. No later pass
    // would see that through a call.
    simplify(module);
    sinkUnstorableValues(module);
    FallbackOutliner(module).run();
    // A call may have taken the place of an op that gave an affine symbol.
    if (failed(lowerMisplacedAffineOps(module)))
      signalPassFailure();
  }
};
} // namespace

} // namespace mlir::tad::cpu
