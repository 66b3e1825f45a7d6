#include "Payload.h"
#include "tensorad/Dialect/ChosenRewrites.h"
#include "tensorad/Dialect/Ops.h"

#include "mlir/Dialect/Arith/IR/Arith.h"

using namespace mlir;
using namespace mlir::tad;

static Payload matchElementwise(Operation *op) {
  Payload payload;
  for (Value operand : op->getOperands()) {
    if (!isa<RankedTensorType>(operand.getType()) ||
        llvm::is_contained(payload.elements, operand))
      continue;
    payload.inputs.push_back(indexInOrder(operand));
    payload.elements.push_back(operand);
  }
  payload.body = {op};
  payload.yielded = op->getResult(0);
  payload.outputMap = indexInOrder(payload.yielded).map;
  return payload;
}

static std::optional<Payload> matchStructured(linalg::LinalgOp op,
                                              OpResult result) {
  Block &block = *op.getBlock();
  OpOperand *init = op.getDpsInitOperand(result.getResultNumber());
  Payload payload;
  payload.outputMap = op.getMatchingIndexingMap(init);
  payload.yielded = op.getMatchingYieldValue(init)->get();
  if (!payload.outputMap.isProjectedPermutation() ||
      block.getNumArguments() != op->getNumOperands())
    return std::nullopt;

  DenseSet<Value> needed = {payload.yielded};
  for (Operation &scalar : llvm::reverse(block.without_terminator())) {
    if (llvm::none_of(scalar.getResults(),
                      [&](Value value) { return needed.contains(value); }))
      continue;
    if (scalar.getNumRegions() || scalar.getNumResults() != 1 ||
        isa<linalg::IndexOp>(scalar) || !isMemoryEffectFree(&scalar))
      return std::nullopt;
    needed.insert_range(scalar.getOperands());
    payload.body.push_back(&scalar);
  }
  std::reverse(payload.body.begin(), payload.body.end());

  for (OpOperand &operand : op->getOpOperands()) {
    BlockArgument element = op.getMatchingBlockArgument(&operand);
    AffineMap map = op.getMatchingIndexingMap(&operand);
    if (!needed.contains(element))
      continue;
    if (&operand == init && !map.isPermutation()) {
      payload.init = init->get();
      payload.running = element;
      continue;
    }
    if ((op.isDpsInit(&operand) && !map.isPermutation()) ||
        !map.isProjectedPermutation(/*allowZeroInResults=*/true))
      return std::nullopt;
    payload.inputs.push_back({operand.get(), map});
    payload.elements.push_back(element);
  }
  if (!payload.running && !payload.outputMap.isPermutation())
    return std::nullopt;
  return payload;
}

std::optional<Payload> Payload::match(Value result) {
  Operation *op = result.getDefiningOp();
  if (!op || !isa<RankedTensorType>(result.getType()))
    return std::nullopt;
  if (OpTrait::hasElementwiseMappableTraits(op) && op->getNumResults() == 1)
    return matchElementwise(op);
  auto structured = dyn_cast<linalg::LinalgOp>(op);
  if (structured && structured.hasPureTensorSemantics())
    return matchStructured(structured, cast<OpResult>(result));
  return std::nullopt;
}

/// Whether `op` scales its operand at `position` by its other operands.
static bool scales(Operation *op, unsigned position) {
  return isa<arith::MulFOp, ChainMulOp, arith::NegFOp, arith::ExtFOp>(op) ||
         (isa<arith::DivFOp>(op) && position == 0);
}

Value Payload::emit(OpBuilder &builder, Value scalar, ValueRange values) const {
  assert(values.size() == elements.size() && "expected a value for each input");
  IRMapping scalars;
  DenseSet<Value> absent;
  auto markAbsent = [&](Value value) {
    absent.insert(value);
    scalars.map(value, createScalar(builder, value.getLoc(),
                                    getElementTypeOrSelf(value), 0));
  };
  for (auto [element, value] : llvm::zip(elements, values)) {
    if (value)
      scalars.map(element, value);
    else
      markAbsent(element);
  }
  for (Operation *op : body) {
    if (scalars.contains(scalar))
      break;
    if (llvm::any_of(op->getOpOperands(), [&](OpOperand &operand) {
          return absent.contains(operand.get()) &&
                 scales(op, operand.getOperandNumber());
        })) {
      markAbsent(op->getResult(0));
    } else if (!llvm::is_contained(op->getOperands(), running)) {
      Value copy = builder.clone(*op, scalars)->getResult(0);
      if (op->getResult(0) == yielded)
        copy.setType(getElementTypeOrSelf(copy));
    }
  }
  return scalars.lookupOrDefault(scalar);
}

/// Constant-folds `op` on the scalars `operands`. Returns null if that fails.
static Attribute evaluate(Operation *op, ArrayRef<Attribute> operands) {
  if (operands.empty() || llvm::is_contained(operands, nullptr) || !mayFold(op))
    return nullptr;
  // Only an elementwise op on tensors has a scalar form.
  if (!op->hasTrait<OpTrait::Elementwise>() &&
      (llvm::any_of(op->getOperandTypes(), llvm::IsaPred<ShapedType>) ||
       isa<ShapedType>(op->getResult(0).getType())))
    return nullptr;
  // Fold a scalar copy: a folder may change its op in place, and `op` may be on
  // tensors.
  OpBuilder builder(op->getContext());
  Block scratch;
  builder.setInsertionPointToEnd(&scratch);
  Operation *copy = builder.clone(*op);
  for (auto [operand, constant] : llvm::zip(copy->getOpOperands(), operands)) {
    OpBuilder before(copy);
    operand.set(arith::ConstantOp::create(before, op->getLoc(),
                                          cast<TypedAttr>(constant)));
  }
  copy->getResult(0).setType(getElementTypeOrSelf(copy->getResult(0)));
  SmallVector<OpFoldResult> folded;
  if (failed(copy->fold(folded)) || folded.empty())
    return nullptr;
  if (auto value = dyn_cast<Value>(folded.front()))
    return matchUniformConstant(value);
  auto constant = cast<Attribute>(folded.front());
  return isa<FloatAttr, IntegerAttr>(constant) ? constant : nullptr;
}

/// The transfer function: the dependence of the result of `op`, from those of
/// its operands.
static SparseDependence propagate(Operation *op,
                                  ArrayRef<SparseDependence> operands) {
  SparseDependence result;
  auto isDependent = [](const SparseDependence &d) { return d.isDependent; };
  auto isSummand = [](const SparseDependence &d) {
    return d.isLinear || (!d.isDependent && d.vanishes());
  };
  int dependents = llvm::count_if(operands, isDependent);
  result.isDependent = dependents > 0;

  bool vanishes = false;
  for (auto [position, operand] : llvm::enumerate(operands))
    if (operand.isDependent && operand.vanishes() && scales(op, position)) {
      vanishes = true;
      result.isLinear = operand.isLinear && dependents == 1;
    }
  if (isa<arith::AddFOp, arith::SubFOp>(op))
    result.isLinear = result.isDependent && llvm::all_of(operands, isSummand);
  if (isa<arith::SelectOp>(op)) {
    vanishes = operands[1].vanishes() && operands[2].vanishes();
    result.isLinear = result.isDependent && !operands[0].isDependent &&
                      llvm::all_of(operands.drop_front(), isSummand);
  }
  result.whenAbsent =
      vanishes
          ? FloatAttr::get(getElementTypeOrSelf(op->getResult(0)), 0.0)
          : evaluate(op, llvm::map_to_vector(operands, [](SparseDependence d) {
                       return d.whenAbsent;
                     }));
  return result;
}

/// The constant that `value` holds everywhere, through any broadcasts.
static Attribute findConstant(Value value) {
  while (!matchUniformConstant(value)) {
    std::optional<Payload> payload = Payload::match(value);
    if (!payload || !payload->body.empty() || payload->running)
      return nullptr;
    value =
        payload->inputs.empty() ? payload->yielded : payload->inputs[0].value;
  }
  return matchUniformConstant(value);
}

DenseMap<Value, SparseDependence>
tad::analyzeSparseDependence(const Payload &payload,
                             const BitVector &isSparse) {
  assert(isSparse.size() == payload.inputs.size() &&
         "expected a bit for each input");
  DenseMap<Value, SparseDependence> known;
  for (auto [i, element] : llvm::enumerate(payload.elements)) {
    if (isSparse[i])
      known[element] = {true, true,
                        FloatAttr::get(getElementTypeOrSelf(element), 0.0)};
    else
      known[element].whenAbsent = findConstant(payload.inputs[i].value);
  }
  for (Operation *op : payload.body) {
    SmallVector<SparseDependence> operands =
        llvm::map_to_vector(op->getOperands(), [&](Value operand) {
          SparseDependence dependence = known.lookup(operand);
          if (!dependence.whenAbsent && !isa<ShapedType>(operand.getType()))
            dependence.whenAbsent = matchUniformConstant(operand);
          return dependence;
        });
    known[op->getResult(0)] = propagate(op, operands);
  }
  return known;
}
