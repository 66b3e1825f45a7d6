#include "Lifter.h"
#include "tensorad/Dialect/Dependence.h"

#include "llvm/Support/SaveAndRestore.h"

namespace mlir::tad::buffers {

Lifter::~Lifter() {
  for (func::FuncOp function : added)
    program.getSymbols().erase(function);
}

Lifter::Within::Within(Lifter &lifter, Scope &scope)
    : lifter(lifter), outer(std::exchange(lifter.scope, &scope)),
      loc(lifter.b.getLoc()), guard(lifter.b) {
  lifter.b.setInsertionPointToEnd(&scope.getBlock());
}

Lifter::Within::~Within() {
  lifter.scope = outer;
  lifter.b.setLoc(loc);
}

SmallVector<Value> Lifter::lookUp(ValueRange originals) {
  return llvm::map_to_vector(originals,
                             [&](Value original) { return lookUp(original); });
}

SmallVector<OpFoldResult> Lifter::lookUp(ArrayRef<OpFoldResult> originals) {
  return llvm::map_to_vector(originals, [&](OpFoldResult x) -> OpFoldResult {
    if (auto value = dyn_cast<Value>(x))
      return lookUp(value);
    return b.getIndexAttr(cast<IntegerAttr>(cast<Attribute>(x)).getInt());
  });
}

View Lifter::getView(Value memref) {
  View view = frame->views.at(memref);
  if (auto known = assumed.find(view.selector); known != assumed.end()) {
    view.buffers = {view.buffers[known->second]};
    view.selector = nullptr;
  }
  return view;
}

LiftedValues Lifter::getLifted(ValueRange originals) {
  LiftedValues lifted;
  for (Value original : originals)
    lifted.push_back(isLifted(original) ? Lifted(getView(original))
                                        : Lifted(lookUp(original)));
  return lifted;
}

void Lifter::bind(Value original, Lifted lifted) {
  if (lifted.view) {
    lifted.view->takeStaticSizes(b, original.getType());
    frame->views[original] = std::move(*lifted.view);
    frame->values.erase(original);
  } else {
    frame->views.erase(original);
    frame->values.map(original, lifted.value);
  }
}

void Lifter::bind(ValueRange originals, const LiftedValues &lifted) {
  for (auto [original, value] : llvm::zip_equal(originals, lifted))
    bind(original, value);
}

LiftedValues Lifter::liftBlock(Block &block) {
  Location loc = b.getLoc();
  for (Operation &op : block.without_terminator())
    lift(&op);
  b.setLoc(loc);
  return getLifted(block.back().getOperands());
}

void Lifter::lift(Operation *op) {
  llvm::SaveAndRestore inOp(current, op);
  b.setLoc(op->getLoc());
  sharedUntil.erase(op);
  if (auto batch = dyn_cast<BatchOp>(op))
    enterBatch(batch);
  // These pass a view on without knowing its buffer.
  if (liftView(op) || liftQuery(op))
    return;
  if (liftByCases(op) || liftAllocation(op) || liftAccess(op) ||
      liftPointerOp(op) || liftHeapCall(op) || liftAddressOp(op) ||
      liftVectorAccess(op) || liftLinalg(op) || liftControlFlow(op))
    return;
  if (auto call = dyn_cast<func::CallOp>(op); call && liftCall(call))
    return;
  keep(op);
}

/// The examples of a batch see each other's stores to a buffer from before the
/// level, and would not see each other's values. A global is scratch memory.
void Lifter::enterBatch(BatchOp op) {
  Operation *lastExit = nullptr;
  op->getBlock()->walk([&](UnbatchOp exit) {
    if (exit.getLevel() == op.getLevel())
      lastExit = exit;
  });
  if (!lastExit || sharedUntil.contains(lastExit))
    return;
  DenseSet<Buffer *> &shared = sharedUntil[lastExit];
  shared.insert_range(llvm::make_pointer_range(buffers));
  for (const View &view : llvm::make_second_range(*globals))
    shared.erase(view.getBuffer());
}

static bool isExported(Operation *global) {
  if (auto linked = dyn_cast<LLVM::GlobalOp>(global))
    return linked.getLinkage() != LLVM::Linkage::Internal &&
           linked.getLinkage() != LLVM::Linkage::Private;
  return cast<memref::GlobalOp>(global).isPublic();
}

/// Copies `op`, so the buffers that it may use must stay memory.
void Lifter::keep(Operation *op) {
  auto call = dyn_cast<func::CallOp>(op);
  std::string reason =
      "uses a buffer in a way that cannot be followed" + explainPointerOp(op);
  if (call) {
    auto callee = program.getSymbols().lookup<func::FuncOp>(call.getCallee());
    reason = ("passes a buffer to @" + call.getCallee() +
              (!callee || callee.isExternal()
                   ? ", which is external; give it tensors, and a rule with "
                     "tad.custom_call"
                   : ", which has unstructured control flow"))
                 .str();
  }
  obstructUses(op, reason);
  if (!globals->empty()) {
    Program::Reach reach = program.getReach(op);
    for (const auto &[global, view] : *globals) {
      if (auto table = dyn_cast<memref::GlobalOp>(global);
          table && table.getConstant())
        continue;
      StringRef name = SymbolTable::getSymbolName(global);
      if (reach.globals.contains(global))
        obstruct(view, op, "uses @" + name + " where it cannot be followed");
      else if (reach.isOpaque && isExported(global))
        obstruct(view, op,
                 "runs external code, which may use @" + name +
                     (isa<LLVM::GlobalOp>(global) ? "; make that static"
                                                  : "; make that private"));
    }
  }
  for (Value result : op->getResults())
    frame->views.erase(result);
  // An op may be lifted many times, and `clone` skips a mapped block argument.
  op->walk([&](Block *block) {
    for (Value argument : block->getArguments())
      frame->values.erase(argument);
  });
  b.clone(*op, frame->values);
}

Operation *Lifter::recreate(Operation *op, ValueRange operands,
                            TypeRange types) {
  return b.insert(Operation::create(
      op->getLoc(), op->getName(), types, operands, op->getRawDictionaryAttrs(),
      op->getPropertiesStorage(), BlockRange(), op->getNumRegions()));
}

/// Fills the regions of `copy` from those of `op`, which compute an element and
/// have no way to yield contents.
void Lifter::liftPayload(Operation *op, Operation *copy) {
  for (auto [from, to] :
       llvm::zip_equal(op->getRegions(), copy->getRegions())) {
    Scope payload(scope, Scope::Kind::Once);
    Within within(*this, payload);
    for (BlockArgument argument : from.getArguments())
      bind(argument, Value(payload.getBlock().addArgument(argument.getType(),
                                                          argument.getLoc())));
    liftBlock(from.front());
    keep(&from.front().back());
    for (Buffer *buffer : payload.getWritten())
      for (Origin origin : buffer->origins)
        obstruct(origin, op, "stores to a buffer from its body");
    to.takeBody(payload.getRegion());
  }
}

void Lifter::obstruct(Origin origin, Operation *op, const Twine &reason) {
  facts.changed |=
      facts.memory
          .try_emplace(
              origin,
              BufferObstacle{op->getLoc(), ("'" + op->getName().getStringRef() +
                                            "' op " + reason)
                                               .str()})
          .second;
}

void Lifter::obstruct(const View &view, Operation *op, const Twine &reason) {
  for (Buffer *buffer : view.buffers)
    for (Origin origin : buffer->origins)
      obstruct(origin, op, reason);
}

void Lifter::obstructUses(Operation *op, const Twine &reason) {
  if (!frame->views.empty())
    for (Value used : getUsedValues(op))
      if (isLifted(used))
        obstruct(getView(used), op, reason);
}

void Lifter::requireFlat(View &view) {
  view.pad(b, 1);
  for (Buffer *buffer : view.buffers) {
    if (buffer->isFlat)
      continue;
    for (Origin origin : buffer->origins) {
      // With that fact, only a layout without strides is still not flat.
      if (facts.flat.insert(origin).second)
        facts.changed = true;
      else if (!facts.changed)
        obstruct(origin, current,
                 "depends on addresses that the buffer's layout does not give");
    }
  }
}

} // namespace mlir::tad::buffers
