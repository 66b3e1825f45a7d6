// The entry and the exit of a function, and calls.

#include "Contents.h"
#include "Lifter.h"
#include "tensorad/Dialect/Builders.h"
#include "tensorad/Dialect/Simplify.h"

#include "llvm/Support/SaveAndRestore.h"

namespace mlir::tad::buffers {

/// An empty private function after `original`.
func::FuncOp Lifter::addFunction(func::FuncOp original) {
  auto function = func::FuncOp::create(original.getLoc(),
                                       (original.getName() + "_lifted").str(),
                                       b.getFunctionType({}, {}));
  function.setPrivate();
  program.getSymbols().insert(function, std::next(original->getIterator()));
  return added.emplace_back(function);
}

void Lifter::finishFunction(func::FuncOp function, Scope &body,
                            ValueRange results) {
  func::ReturnOp::create(b, results);
  function.setType(b.getFunctionType(body.getBlock().getArgumentTypes(),
                                     results.getTypes()));
  function.getBody().takeBody(body.getRegion());
}

static Value getMemory(ImplicitLocOpBuilder &b, memref::GlobalOp global) {
  return memref::GetGlobalOp::create(b, global.getType(), global.getName());
}

void Lifter::readGlobals(func::FuncOp original) {
  for (Operation *symbol : program.getReach(original).globals) {
    auto global = dyn_cast<memref::GlobalOp>(symbol);
    if (!global) {
      readGlobal(cast<LLVM::GlobalOp>(symbol));
      continue;
    }
    if (!canLift(global.getOperation(), global.getType(), global))
      continue;
    Value tensor;
    if (ElementsAttr constant = global.getConstantInitValue())
      tensor = arith::ConstantOp::create(b, cast<TypedAttr>(constant));
    else
      tensor = createBufferRead(b, b.getLoc(), getMemory(b, global));
    globals->insert(
        {global, allocate(global.getOperation(), global.getType(), tensor)});
  }
}

void Lifter::writeGlobals(const Scope &body) {
  for (const auto &[symbol, view] : *globals) {
    bool isWritten = body.getWritten().contains(view.getBuffer());
    if (auto linked = dyn_cast<LLVM::GlobalOp>(symbol))
      writeGlobal(linked, view, isWritten);
    else if (isWritten)
      createBufferWrite(b, b.getLoc(), extractView(b, view, getContents(view)),
                        getMemory(b, cast<memref::GlobalOp>(symbol)));
  }
}

TensorFunction Lifter::run(func::FuncOp original) {
  func::FuncOp source = program.getNormalized(original);
  TensorFunction lifted{addFunction(original), {}};
  Frame ownFrame;
  Globals ownGlobals;
  frame = &ownFrame;
  globals = &ownGlobals;
  current = source;
  b.setLoc(source.getLoc());

  // The buffers that outlive the call are defined outside the scope of the
  // body, which therefore notes the writes to them.
  Scope outside(nullptr, Scope::Kind::Once), body(&outside, Scope::Kind::Once);
  Within within(*this, body);
  {
    llvm::SaveAndRestore atEntry(scope, &outside);
    for (BlockArgument argument : source.getArguments()) {
      Type type = argument.getType();
      Origin origin = argument.getAsOpaquePointer();
      if (options.pointers && isa<LLVM::LLVMPointerType>(type) &&
          !facts.memory.contains(origin)) {
        bind(argument, liftPointerArgument(argument, body.getBlock()));
        continue;
      }
      bool lifts = options.signature && isa<BaseMemRefType>(type) &&
                   canLift(origin, type, source);
      Value value = body.getBlock().addArgument(
          lifts ? getContentsType(type) : type, argument.getLoc());
      bind(argument,
           lifts ? Lifted(allocate(origin, cast<MemRefType>(type), value))
                 : Lifted(value));
    }
    readGlobals(original);
  }
  liftBlock(source.front());

  Operation *exit = current = &source.front().back();
  b.setLoc(exit->getLoc());
  SmallVector<Value> results;
  for (Value result : exit->getOperands()) {
    if (!options.signature || !isa<MemRefType>(result.getType())) {
      if (isLifted(result))
        obstruct(getView(result), exit, "returns a buffer as memory");
      results.push_back(lookUp(result));
      continue;
    }
    results.push_back(readAnyCase(result));
  }
  for (BlockArgument argument : source.getArguments()) {
    if (!isLifted(argument) ||
        !body.getWritten().contains(getView(argument).getBuffer()))
      continue;
    results.push_back(isa<MemRefType>(argument.getType())
                          ? read(argument)
                          : getContents(getView(argument)));
    lifted.written.push_back(argument.getArgNumber());
  }
  writeGlobals(body);
  finishFunction(lifted.function, body, results);
  if (!facts.changed)
    for (func::FuncOp function : added)
      eraseDeadOps(function.front());
  return lifted;
}

/// Like `read`, for a view that may have a selector, of value `first` or more.
Value Lifter::readAnyCase(Value memref, unsigned first) {
  if (!isLifted(memref) || !getView(memref).selector)
    return read(memref);
  View view = getView(memref);
  auto readFirst = [&] {
    assumed[view.selector] = first;
    Value tensor = read(memref);
    assumed.erase(view.selector);
    return tensor;
  };
  if (first + 1 == view.buffers.size())
    return readFirst();
  // The view may be out of range for the buffers that it is not of.
  auto branch = scf::IfOp::create(b, getContentsType(memref.getType()),
                                  createIsCase(b, view.selector, first),
                                  /*withElseRegion=*/true);
  OpBuilder::InsertionGuard guard(b);
  b.setInsertionPointToStart(branch.thenBlock());
  scf::YieldOp::create(b, readFirst());
  b.setInsertionPointToStart(branch.elseBlock());
  scf::YieldOp::create(b, readAnyCase(memref, first + 1));
  return branch.getResult(0);
}

bool Lifter::liftCall(func::CallOp op) {
  auto callee = program.getSymbols().lookup<func::FuncOp>(op.getCallee());
  auto isBuffer = llvm::IsaPred<BaseMemRefType>;
  bool usesBuffers =
      llvm::any_of(op.getOperands(),
                   [&](Value operand) { return isLifted(operand); }) ||
      llvm::any_of(op.getResultTypes(), isBuffer) ||
      (llvm::any_of(op.getResultTypes(),
                    llvm::IsaPred<LLVM::LLVMPointerType>) &&
       callee && program.isInlinable(callee)) ||
      (options.entersRecursions && callee &&
       program.recursesOnBuffers(callee)) ||
      (!globals->empty() &&
       llvm::any_of(program.getReach(op).globals, [&](Operation *global) {
         return globals->contains(global);
       }));
  bool usesMemory = options.inlineCallsOnMemory &&
                    llvm::any_of(op.getOperandTypes(), isBuffer);
  func::FuncOp body =
      usesBuffers || usesMemory ? program.getNormalized(callee) : nullptr;
  if (!body)
    return false;
  if (program.isInlinable(callee))
    inlineCall(op, body);
  else if (usesBuffers)
    callSpecialization(op, callee);
  else
    return false;
  return true;
}

/// An inlined callee sees which of its arguments overlap, and updates them in
/// place.
void Lifter::inlineCall(func::CallOp op, func::FuncOp body) {
  hasInlined = true;
  LiftedValues values = getLifted(op.getOperands());
  {
    Frame callee;
    llvm::SaveAndRestore inCallee(frame, &callee);
    bind(body.getArguments(), values);
    values = liftBlock(body.front());
  }
  bind(op.getResults(), values);
}

/// How a callee that is not inlined is passed its views. It takes its operands,
/// each view as the numbers that are not fixed, and then the contents of the
/// buffers. It returns its results, a view of one of those buffers as all its
/// numbers, and then the contents that it wrote.
struct Lifter::Specialization {
  func::FuncOp body;
  /// The operands, and then `globals`. A number that is passed is null.
  LiftedValues operands;
  SmallVector<Operation *> globals;
  SetVector<Buffer *> buffers;
  /// All of this but the identity of the buffers.
  Attribute key;
};

/// A view of `buffer` as a memref of `type`, whose numbers are yet to be set.
static View getBlankView(Builder &b, Buffer *buffer, Type type) {
  View view = View::getWhole(b, buffer, {});
  view.dims.resize(cast<MemRefType>(type).getRank());
  view.pad(b, buffer->type.getRank());
  return view;
}

/// A few buffers are passed in the order in which they were made. A recursion
/// that swaps two then has two specializations, in which the contents of each
/// keep their place, and reverse mode can update them there.
SetVector<Buffer *> Lifter::getBuffersToPass(const LiftedValues &operands) {
  constexpr size_t kMostToPermute = 4;
  SetVector<Buffer *> passed, ordered;
  for (const Lifted &operand : operands)
    if (operand.view)
      passed.insert(operand.view->getBuffer());
  if (passed.size() > kMostToPermute)
    return passed;
  for (Buffer &buffer : buffers)
    if (passed.contains(&buffer))
      ordered.insert(&buffer);
  assert(ordered.size() == passed.size() && "the lifter owns every buffer");
  return ordered;
}

void Lifter::callSpecialization(func::CallOp op, func::FuncOp callee) {
  Specialization plan;
  plan.body = program.getNormalized(callee);
  plan.operands = getLifted(op.getOperands());
  for (Operation *global : program.getReach(op).globals) {
    if (!globals->contains(global))
      continue;
    plan.globals.push_back(global);
    plan.operands.push_back(globals->lookup(global));
  }
  plan.buffers = getBuffersToPass(plan.operands);
  SmallVector<Attribute> key = {op.getCalleeAttr()};
  SmallVector<Value> operands;
  for (Lifted &operand : plan.operands) {
    if (!operand.view) {
      operands.push_back(operand.value);
      key.push_back(b.getUnitAttr());
      continue;
    }
    Buffer *buffer = operand.view->getBuffer();
    SmallVector<int64_t> numbers = {
        llvm::find(plan.buffers, buffer) - plan.buffers.begin(), buffer->isFlat,
        buffer->overlapsItself, int64_t(operand.view->dims.size())};
    // Only zeros and ones are fixed, so a recursion has few specializations.
    for (OpFoldResult *field : operand.view->getFields()) {
      bool isFixed = isa<Attribute>(*field) &&
                     (isZeroInteger(*field) || isOneInteger(*field));
      numbers.push_back(isFixed ? isOneInteger(*field) : -1);
      if (!isFixed)
        operands.push_back(materialize(b, std::exchange(*field, nullptr)));
    }
    key.append({TypeAttr::get(buffer->type), b.getDenseI64ArrayAttr(numbers)});
  }
  plan.key = b.getArrayAttr(key);

  func::FuncOp function = specializations.lookup(plan.key);
  if (!function) {
    specializations[plan.key] = function = addFunction(callee);
    buildSpecialization(op, plan, function);
  }

  SmallVector<Type> types;
  auto isTensor = [&](Value returned) {
    return isa<MemRefType>(returned.getType()) &&
           !facts.memory.contains(returned.getAsOpaquePointer());
  };
  OperandRange returned = plan.body.front().back().getOperands();
  SmallVector<std::optional<View>, 0> views;
  for (auto [number, value] : llvm::enumerate(returned)) {
    std::optional<View> &view = views.emplace_back();
    auto viewed = facts.viewedByResult.find({plan.key, number});
    if (viewed == facts.viewedByResult.end() || !isTensor(value)) {
      types.push_back(isTensor(value) ? getContentsType(value.getType())
                                      : value.getType());
      continue;
    }
    view = getBlankView(b, plan.buffers[viewed->second], value.getType());
    types.append(view->getFields().size(), b.getIndexType());
  }
  SmallVector<View, 0> written;
  for (auto [number, buffer] : llvm::enumerate(plan.buffers)) {
    View whole = View::getWhole(b, buffer, {});
    operands.push_back(getContents(whole));
    if (!facts.writtenByCallee.contains({plan.key, number}))
      continue;
    types.push_back(buffer->getContentsType());
    written.push_back(whole);
  }
  auto call = func::CallOp::create(b, function.getName(), types, operands);
  for (auto [view, contents] :
       llvm::zip_equal(written, call.getResults().take_back(written.size())))
    setContents(view, contents);
  auto next = call.result_begin();
  for (auto [original, value, view] :
       llvm::zip_equal(op.getResults(), returned, views)) {
    if (view) {
      for (OpFoldResult *field : view->getFields())
        *field = Value(*next++);
      bind(original, *view);
    } else if (isTensor(value)) {
      bind(original, allocate(value.getAsOpaquePointer(),
                              cast<MemRefType>(value.getType()), *next++));
    } else {
      bind(original, Value(*next++));
    }
  }
}

void Lifter::buildSpecialization(func::CallOp op, const Specialization &plan,
                                 func::FuncOp function) {
  Frame ownFrame;
  Globals ownGlobals;
  llvm::SaveAndRestore inFrame(frame, &ownFrame);
  llvm::SaveAndRestore withGlobals(globals, &ownGlobals);
  llvm::SaveAndRestore inSpecialization(isInSpecialization, true);
  Scope outside(nullptr, Scope::Kind::Once), body(&outside, Scope::Kind::Once);
  Within within(*this, body);
  auto addArgument = [&](Type type) -> Value {
    return body.getBlock().addArgument(type, function.getLoc());
  };

  llvm::MapVector<Buffer *, Buffer *> parameters;
  for (Buffer *buffer : plan.buffers) {
    Buffer *own = parameters[buffer] = &buffers.emplace_back(*buffer);
    own->retyped.clear();
    if (!own->type.hasStaticShape())
      own->sizes.clear();
  }
  LiftedValues operands = plan.operands;
  for (Lifted &operand : operands) {
    if (!operand.view) {
      operand.value = addArgument(operand.value.getType());
      continue;
    }
    operand.view->buffers = {parameters[operand.view->getBuffer()]};
    for (OpFoldResult *field : operand.view->getFields())
      if (!*field)
        *field = addArgument(b.getIndexType());
  }
  for (Buffer *own : llvm::make_second_range(parameters))
    outside.define(own, addArgument(own->getContentsType()));
  for (Operation *global : llvm::reverse(plan.globals))
    ownGlobals.insert({global, operands.pop_back_val().view.value_or(View())});
  Block &block = func::FuncOp(plan.body).front();
  bind(block.getArguments(), operands);
  liftBlock(block);

  DenseSet<Buffer *> returned;
  SmallVector<Value> results;
  for (auto [number, result] : llvm::enumerate(block.back().getOperands())) {
    auto isViewed = [&](const auto &parameter) {
      return llvm::is_contained(getView(result).buffers, parameter.second);
    };
    bool mayBeView = isLifted(result) && isa<MemRefType>(result.getType()) &&
                     !facts.memory.contains(result.getAsOpaquePointer());
    const auto *viewed =
        mayBeView ? llvm::find_if(parameters, isViewed) : parameters.end();
    if (viewed == parameters.end()) {
      results.push_back(returnFromSpecialization(op, result, returned));
      continue;
    }
    // Until this is known, a recursive call has been taken to give a new
    // buffer.
    auto [known, isNew] = facts.viewedByResult.try_emplace(
        {plan.key, number}, viewed - parameters.begin());
    facts.changed |= isNew;
    returnView(op, result, parameters.begin()[known->second].second, results);
  }
  for (auto [number, own] :
       llvm::enumerate(llvm::make_second_range(parameters))) {
    if (body.getWritten().contains(own))
      facts.changed |= facts.writtenByCallee.insert({plan.key, number}).second;
    if (facts.writtenByCallee.contains({plan.key, number}))
      results.push_back(body.get(own));
  }
  finishFunction(function, body, results);
}

/// Appends the numbers of `original`, which must be a view of `buffer` alone.
void Lifter::returnView(Operation *op, Value original, Buffer *buffer,
                        SmallVectorImpl<Value> &results) {
  View view = getView(original);
  if (!facts.changed && llvm::any_of(view.buffers, [&](Buffer *other) {
        return other != buffer && !other->isUndefined();
      })) {
    constexpr StringLiteral kReason =
        "calls a function that is recursive or has levels, and returns a view "
        "of one of several buffers";
    obstruct(original.getAsOpaquePointer(), op, kReason);
    obstruct(view, op, kReason);
  }
  size_t rank = buffer->type.getRank();
  view.pad(b, rank);
  view.offsets.truncate(rank);
  for (View::Dim &dim : view.dims)
    dim.steps.truncate(rank);
  for (OpFoldResult *field : view.getFields())
    results.push_back(materialize(b, *field));
}

/// A buffer is returned as its contents, which the caller gives a new buffer.
/// That is right only if nothing else refers to it.
Value Lifter::returnFromSpecialization(Operation *op, Value original,
                                       DenseSet<Buffer *> &returned) {
  constexpr StringLiteral kReason =
      "calls a function that is recursive or has levels, and returns a buffer "
      "that is not its own";
  Origin origin = original.getAsOpaquePointer();
  if (!isLifted(original)) {
    if (isa<MemRefType>(original.getType()))
      obstruct(origin, op, kReason);
    return lookUp(original);
  }
  View view = getView(original);
  bool isOwn = llvm::all_of(view.buffers, [&](Buffer *buffer) {
    return scope->defines(buffer) && !returned.contains(buffer);
  });
  returned.insert_range(view.buffers);
  if (isOwn && isa<MemRefType>(original.getType()) &&
      !facts.memory.contains(origin))
    return readAnyCase(original);
  obstruct(origin, op, kReason);
  obstruct(view, op, kReason);
  return original;
}

} // namespace mlir::tad::buffers
