#include "Joint.h"
#include "Dialect/Analysis/Sizes/SizeTracer.h"
#include "Levels/Costs.h"
#include "Residuals.h"
#include "tensorad/Dialect/Builders.h"
#include "tensorad/Dialect/Calls.h"
#include "tensorad/Dialect/Dependence.h"
#include "tensorad/Dialect/Shapes.h"
#include "tensorad/Dialect/Simplify.h"

#include "mlir/Dialect/Bufferization/IR/Bufferization.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

using namespace mlir;
using namespace mlir::tad;

static constexpr StringLiteral kHandOverAttrName = "hands_over";

ValueRange tad::createHandOver(OpBuilder &builder, Location loc,
                               Operation *symbolTable, StringRef backwardName,
                               ValueRange results, TypeRange cotangents) {
  auto backward = func::FuncOp::create(
      loc, backwardName,
      builder.getFunctionType(results.getTypes(), cotangents));
  backward.setPrivate();
  SymbolTable(symbolTable).insert(backward);
  auto call = func::CallOp::create(builder, loc, backward, results);
  call->setAttr(kHandOverAttrName, builder.getUnitAttr());
  return call.getResults();
}

static func::CallOp findHandOver(func::FuncOp joint) {
  auto calls = joint.getOps<func::CallOp>();
  auto found = llvm::find_if(calls, [](func::CallOp call) {
    return call->hasAttr(kHandOverAttrName);
  });
  assert(found != calls.end() && "expected a joint function");
  return *found;
}

func::FuncOp tad::getBackwardDeclaration(func::FuncOp joint) {
  return lookUpFunction(joint, findHandOver(joint).getCalleeAttr());
}

/// The ops after `handOver`, with the terminator.
static SmallVector<Operation *> getBackwardOps(Operation *handOver) {
  return SmallVector<Operation *>(llvm::make_pointer_range(llvm::make_range(
      std::next(handOver->getIterator()), handOver->getBlock()->end())));
}

/// Makes the uses that need only the shape of `value` depend on its sizes, so
/// that those are stored in its place:
///
///   linalg.fill ins(%zero) outs(%x)
/// ->
///   linalg.fill ins(%zero) outs(tensor.empty(tensor.dim %x))
static void replaceShapeUses(Value value) {
  auto type = dyn_cast<RankedTensorType>(value.getType());
  if (!type || value.getDefiningOp<tensor::EmptyOp>())
    return;
  SmallVector<OpOperand *> uses = llvm::filter_to_vector(
      llvm::make_pointer_range(value.getUses()),
      [](OpOperand *use) { return isUsedForShapeOnly(*use); });
  if (uses.empty())
    return;
  OpBuilder builder(value.getContext());
  builder.setInsertionPointAfterValue(value);
  Value empty =
      tensor::EmptyOp::create(builder, value.getLoc(), type,
                              getDynamicSizes(builder, value.getLoc(), value));
  for (OpOperand *use : uses)
    use->set(empty);
}

static void replaceShapeUsesBefore(Operation *handOver) {
  Block *block = handOver->getBlock();
  SmallVector<Value> values(block->getArguments());
  for (Operation &op :
       llvm::make_range(block->begin(), handOver->getIterator()))
    llvm::append_range(values, op.getResults());
  for (Value value : values)
    replaceShapeUses(value);
}

/// Moves the cheap ops that need no cotangent before `handOver`, so that the
/// cut may put them on either side: a few rows are then stored, and not their
/// table. Effects stay, and so does what a checkpoint or a rule recomputes.
/// Returns the values that the remaining ops use from before `handOver`.
static SetVector<Value> hoistCheapOps(Operation *handOver) {
  DenseSet<Value> late(llvm::from_range, handOver->getResults());
  auto isEarly = [&](Value value) { return !late.contains(value); };
  SetVector<Value> needed;
  for (Operation *op : getBackwardOps(handOver)) {
    SetVector<Value> used = getUsedValues(op);
    if (op->getNumResults() && llvm::all_of(used, isEarly) &&
        isMemoryEffectFree(op) && !isCostly(op)) {
      op->moveBefore(handOver);
      continue;
    }
    needed.insert_range(llvm::make_filter_range(used, isEarly));
    late.insert_range(op->getResults());
  }
  return needed;
}

namespace {
/// Fills the entry block of a backward function.
class BackwardBuilder : public OpBuilder {
public:
  explicit BackwardBuilder(Block *block)
      : OpBuilder(OpBuilder::atBlockEnd(block)) {}

  /// Takes `stored` as arguments, and returns those that it took. A size is
  /// left out if a stored tensor has it.
  SmallVector<Value> addResiduals(ArrayRef<Value> stored);
  void addArgument(Value value) {
    copies.map(value, getBlock()->addArgument(value.getType(), value.getLoc()));
  }
  /// Copies `op`, after what must be recomputed for it and has not been yet.
  void copy(Operation *op);

private:
  IRMapping copies;
};
} // namespace

/// A dimension of one of `tensors` that is known to have the size `value`.
static std::optional<std::pair<Value, int64_t>>
findDimOfSize(Value value, ArrayRef<Value> tensors, SizeTracer &tracer) {
  if (!value.getType().isIndex())
    return std::nullopt;
  for (Value tensor : tensors) {
    auto type = dyn_cast<RankedTensorType>(tensor.getType());
    for (int64_t dim = 0; type && dim < type.getRank(); ++dim)
      if (type.isDynamicDim(dim) &&
          tracer.areEqual(SymbolicExpr::get(value),
                          SymbolicExpr::getSize(tensor, dim)))
        return {{tensor, dim}};
  }
  return std::nullopt;
}

/// Devices and their runtimes have no tensors of `index`, so a residual of that
/// type crosses as one of `i64`. An argument stays what the caller has.
static bool crossesAsIntegers(Value residual) {
  auto type = dyn_cast<RankedTensorType>(residual.getType());
  return type && type.getElementType().isIndex() &&
         !isa<BlockArgument>(residual);
}

static Value castElements(OpBuilder &builder, Value tensor, Type element) {
  auto type = cast<RankedTensorType>(tensor.getType()).clone(element);
  return arith::IndexCastOp::create(builder, tensor.getLoc(), type, tensor);
}

SmallVector<Value> BackwardBuilder::addResiduals(ArrayRef<Value> stored) {
  SizeTracer tracer;
  SmallVector<Value> residuals;
  SmallVector<std::pair<Value, std::pair<Value, int64_t>>> sizes;
  for (Value value : stored) {
    if (auto dim = findDimOfSize(value, stored, tracer)) {
      sizes.emplace_back(value, *dim);
      continue;
    }
    addArgument(value);
    residuals.push_back(value);
    if (!crossesAsIntegers(value))
      continue;
    Value argument = copies.lookup(value);
    argument.setType(cast<ShapedType>(value.getType()).clone(getI64Type()));
    copies.map(value, castElements(*this, argument, getIndexType()));
  }
  for (auto [size, dim] : sizes)
    copies.map(size, tensor::DimOp::create(*this, size.getLoc(),
                                           copies.lookup(dim.first), dim.second)
                         .getResult());
  return residuals;
}

void BackwardBuilder::copy(Operation *op) {
  SetVector<Operation *> missing;
  missing.insert(op);
  for (size_t next = 0; next < missing.size(); ++next)
    for (Value used : getUsedValues(missing[next]))
      if (!copies.contains(used))
        missing.insert(used.getDefiningOp());
  SmallVector<Operation *> ops = missing.takeVector();
  llvm::sort(ops,
             [](Operation *a, Operation *b) { return a->isBeforeInBlock(b); });
  for (Operation *original : ops)
    clone(*original, copies);
}

/// A branch yields an empty tensor for what only another branch stores. As a
/// residual, that would show the caller uninitialized memory.
static void defineYieldedEmpties(func::FuncOp forward) {
  forward.walk([](scf::YieldOp yield) {
    if (!isa<scf::IfOp, scf::IndexSwitchOp>(yield->getParentOp()))
      return;
    OpBuilder builder(yield);
    for (OpOperand &operand : yield->getOpOperands())
      if (operand.get().getDefiningOp<tensor::EmptyOp>() &&
          hasZeroAndSum(operand.get().getType()))
        operand.set(createZerosLike(builder, yield.getLoc(), operand.get()));
  });
}

/// Upstream's bufferization may overwrite any argument that is not marked.
static void protectResiduals(func::FuncOp backward, unsigned count) {
  for (BlockArgument residual : backward.getArguments().take_front(count))
    if (isa<TensorType>(residual.getType()))
      backward.setArgAttr(
          residual.getArgNumber(),
          bufferization::BufferizationDialect::kWritableAttrName,
          BoolAttr::get(backward.getContext(), false));
}

static void setTypeFromBody(func::FuncOp function) {
  Block &body = function.front();
  function.setType(FunctionType::get(function.getContext(),
                                     body.getArgumentTypes(),
                                     body.back().getOperandTypes()));
}

SplitPair tad::cutJoint(func::FuncOp joint) {
  assert(joint.getBody().hasOneBlock() && "expected structured control flow");
  func::CallOp handOver = findHandOver(joint);
  func::FuncOp backward = getBackwardDeclaration(joint);
  replaceShapeUsesBefore(handOver);
  SmallVector<Value> stored =
      chooseResiduals(handOver, hoistCheapOps(handOver).getArrayRef());

  BackwardBuilder builder(&backward.getBody().emplaceBlock());
  SmallVector<Value> residuals = builder.addResiduals(stored);
  for (Value cotangent : handOver.getResults())
    builder.addArgument(cotangent);
  SmallVector<Operation *> backwardOps = getBackwardOps(handOver);
  for (Operation *op : backwardOps)
    builder.copy(op);
  setTypeFromBody(backward);
  protectResiduals(backward, residuals.size());
  backward.setVisibility(joint.getVisibility());
  backward->setDiscardableAttrs(joint->getDiscardableAttrDictionary());
  backward->moveAfter(joint);

  SmallVector<Value> results = handOver.getOperands();
  OpBuilder before(handOver);
  for (Value residual : residuals)
    results.push_back(crossesAsIntegers(residual)
                          ? castElements(before, residual, before.getI64Type())
                          : residual);
  backwardOps.pop_back_val()->setOperands(results);
  for (Operation *op : llvm::reverse(backwardOps))
    op->erase();
  handOver.erase();
  setTypeFromBody(joint);
  defineYieldedEmpties(joint);

  simplify(joint);
  simplify(backward);
  return {joint, backward, residuals.size()};
}
