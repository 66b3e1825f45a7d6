#include "Objective.h"
#include "tensorad/Execution/Errors.h"
#include "tensorad/Pipelines/Pipelines.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlowOps.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Pass/PassManager.h"
#include "mlir/Transforms/Passes.h"

namespace mlir::tad {

constexpr StringRef tripLimitMessage =
    "the gradient check gave up on this loop";

void TripLimitError::log(raw_ostream &os) const { os << tripLimitMessage; }

/// A block of each loop whose exit may depend on a float. An `scf.for` counts
/// only if the module converts a float to an integer somewhere.
static SmallVector<Block *> findDataDependentLoops(ModuleOp module) {
  bool hasCasts = false;
  module.walk([&](Operation *op) {
    hasCasts |= isa<arith::FPToSIOp, arith::FPToUIOp>(op);
  });
  SmallVector<Block *> loops;
  DenseSet<Block *> earlier;
  module.walk<WalkOrder::PreOrder>([&](Block *block) {
    auto counted = dyn_cast<scf::ForOp>(block->getParentOp());
    // Every cycle of blocks has a jump that does not go forward.
    bool isJumpedBackTo =
        llvm::any_of(block->getPredecessors(),
                     [&](Block *from) { return !earlier.contains(from); });
    earlier.insert(block);
    auto open = dyn_cast<scf::WhileOp>(block->getParentOp());
    if (isJumpedBackTo || (open && block == open.getBeforeBody()) ||
        (counted && hasCasts && !counted.getStaticTripCount()))
      loops.push_back(block);
  });
  return loops;
}

bool hasDataDependentLoops(ModuleOp module) {
  return !findDataDependentLoops(module).empty();
}

/// Makes each data-dependent loop decrement a global counter, and assert that
/// it was positive. Returns a wrapper that sets and reads the counter:
///
///   func.func @f.limited(%args..., %limit: i64) -> (results..., i64)
static func::FuncOp limitTrips(func::FuncOp function) {
  auto module = function->getParentOfType<ModuleOp>();
  module.getContext()
      ->loadDialect<arith::ArithDialect, cf::ControlFlowDialect,
                    memref::MemRefDialect>();
  SymbolTable symbols(module);
  ImplicitLocOpBuilder b(function.getLoc(), module.getContext());
  Type count = b.getI64Type();
  auto cell = MemRefType::get({}, count);
  StringAttr name = symbols.insert(memref::GlobalOp::create(
      b, "trips", b.getStringAttr("private"), cell, b.getUnitAttr(),
      /*constant=*/false, /*alignment=*/nullptr));
  auto getCounter = [&]() -> Value {
    return memref::GetGlobalOp::create(b, cell, name.getValue());
  };
  for (Block *loop : findDataDependentLoops(module)) {
    b.setInsertionPointToStart(loop);
    Value counter = getCounter(), one = arith::ConstantIntOp::create(b, 1, 64);
    Value left = memref::LoadOp::create(b, counter, ValueRange());
    cf::AssertOp::create(
        b, arith::CmpIOp::create(b, arith::CmpIPredicate::sge, left, one),
        tripLimitMessage);
    memref::StoreOp::create(b, arith::SubIOp::create(b, left, one), counter,
                            ValueRange());
  }

  auto limited = func::FuncOp::create(
      b.getLoc(), (function.getSymName() + ".limited").str(),
      function.getFunctionType().getWithArgsAndResults(
          {function.getNumArguments()}, count, {function.getNumResults()},
          count));
  symbols.insert(limited);
  b.setInsertionPointToStart(limited.addEntryBlock());
  memref::StoreOp::create(b, limited.getArguments().back(), getCounter(),
                          ValueRange());
  SmallVector<Value> results =
      func::CallOp::create(b, function,
                           ValueRange(limited.getArguments().drop_back()))
          .getResults();
  results.push_back(memref::LoadOp::create(b, getCounter(), ValueRange()));
  func::ReturnOp::create(b, results);
  return limited;
}

/// The globals that one call may change for the next.
static SmallVector<memref::GlobalOp> findVariables(ModuleOp module) {
  return llvm::filter_to_vector(
      module.getOps<memref::GlobalOp>(), [](memref::GlobalOp global) {
        return !global.getConstant() && !global.isExternal() &&
               (!global.isUninitialized() ||
                global.getType().getElementType().isIntOrIndexOrFloat());
      });
}

/// Returns a wrapper that first gives each global its initial value.
static func::FuncOp resetGlobals(func::FuncOp function) {
  auto module = function->getParentOfType<ModuleOp>();
  SymbolTable symbols(module);
  auto wrapper = func::FuncOp::create(function.getLoc(),
                                      (function.getSymName() + ".reset").str(),
                                      function.getFunctionType());
  symbols.insert(wrapper);
  auto b = ImplicitLocOpBuilder::atBlockEnd(function.getLoc(),
                                            wrapper.addEntryBlock());
  for (memref::GlobalOp global : findVariables(module)) {
    MemRefType type = global.getType();
    memref::GlobalOp initial = global.clone();
    initial.setConstant(true);
    if (global.isUninitialized())
      initial.setInitialValueAttr(b.getZeroAttr(
          RankedTensorType::get(type.getShape(), type.getElementType())));
    StringAttr name = symbols.insert(initial);
    Value from = memref::GetGlobalOp::create(b, type, name.getValue());
    Value to = memref::GetGlobalOp::create(b, type, global.getName());
    memref::CopyOp::create(b, from, to);
  }
  auto call =
      func::CallOp::create(b, function, ValueRange(wrapper.getArguments()));
  func::ReturnOp::create(b, call.getResults());
  return wrapper;
}

llvm::Expected<SmallVector<Array>>
convertArrays(ArrayRef<Array> arrays, ArrayRef<Signature::Slot> slots) {
  SmallVector<Array> copies;
  for (auto [array, slot] : llvm::zip_first(arrays, slots)) {
    llvm::Expected<Array> copy = slot.type.dtype == array.getDType()
                                     ? array.clone()
                                     : array.convert(slot.type.dtype);
    if (!copy)
      return copy.takeError();
    copies.push_back(std::move(*copy));
  }
  return copies;
}

/// The limit for a run like one that took `known` trips. In wider floats, an
/// iteration takes a few times as many to converge.
static int64_t getTripLimit(int64_t known) { return (8 * known) + 1000; }

llvm::Expected<Objective> Objective::create(func::FuncOp function,
                                            ArrayRef<Array> point,
                                            CompileOptions options,
                                            std::optional<int64_t> knownTrips) {
  OwningOpRef<ModuleOp> copy;
  std::optional<int64_t> maxTrips;
  auto module = function->getParentOfType<ModuleOp>();
  bool hasVariables = !findVariables(module).empty();
  bool hasLoops = hasDataDependentLoops(module);
  if (hasVariables || hasLoops) {
    copy = module.clone();
    function = copy->lookupSymbol<func::FuncOp>(function.getSymName());
  }
  if (hasVariables)
    function = resetGlobals(function);
  if (hasLoops) {
    StringAttr name = function.getSymNameAttr();
    // Differentiate and clean up first: the counter must not be differentiated,
    // nor keep an unused loop alive.
    DiagnosticCollector diagnostics(module.getContext(), options.sources);
    PassManager passes(module.getContext());
    buildAutodiffPipeline(passes, options.backEnd.strongZeros);
    passes.addPass(createCanonicalizerPass());
    if (failed(passes.run(*copy)))
      return diagnostics.takeError();
    function = limitTrips(copy->lookupSymbol<func::FuncOp>(name));
    maxTrips = knownTrips ? getTripLimit(*knownTrips) : INT64_MAX;
    // Threads would share the counter.
    options.backEnd.threads = 1;
  }
  auto executable = Executable::compile(function, options);
  if (!executable)
    return executable.takeError();
  auto arguments = convertArrays(point, executable->getSignature().arguments);
  if (!arguments)
    return arguments.takeError();
  Objective objective{*executable, std::move(*arguments), maxTrips, {}, {}};
  if (llvm::Error error = objective.evaluate().moveInto(objective.atPoint))
    return error;
  if (maxTrips)
    objective.maxTrips = getTripLimit(objective.atPoint.trips);
  return objective;
}

llvm::Expected<Evaluation> Objective::evaluate() const {
  SmallVector<Array> inputs = arguments;
  int64_t limit = maxTrips.value_or(0);
  if (maxTrips)
    inputs.push_back(Array::borrow({DType::I64, {}}, &limit));
  Evaluation evaluation;
  if (llvm::Error error = function.call(inputs, evaluation.results)) {
    if (StringRef(toStringWithoutConsuming(error)).contains(tripLimitMessage)) {
      consumeError(std::move(error));
      return llvm::make_error<TripLimitError>();
    }
    return error;
  }
  if (maxTrips)
    evaluation.trips = limit - *static_cast<const int64_t *>(
                                   evaluation.results.pop_back_val().getData());
  return evaluation;
}

} // namespace mlir::tad
