#include "Product.h"
#include "tensorad/Dialect/Decompose.h"

#include "mlir/Dialect/Complex/IR/Complex.h"

using namespace mlir;
using namespace mlir::tad;

double tad::estimateElements(ArrayRef<int64_t> shape) {
  constexpr double kTypicalSize = 4096;
  double count = 1;
  for (int64_t size : shape)
    count *= ShapedType::isDynamic(size) ? kTypicalSize : double(size);
  return count;
}

double tad::estimateElements(Value value) {
  return estimateElements(cast<ShapedType>(value.getType()).getShape());
}

/// Looks through negations, and flips `isNegated` for each.
static Value skipNegations(Value value, bool &isNegated) {
  while (auto negation = value.getDefiningOp<arith::NegFOp>()) {
    isNegated = !isNegated;
    value = negation.getOperand();
  }
  return value;
}

/// Whether `op` sums over loops of size 1 only, and so just stores its term.
static bool storesOnlyTerm(linalg::GenericOp op) {
  AffineMap map = op.getIndexingMapsArray().back();
  SmallVector<int64_t> sizes = op.getStaticLoopRanges();
  return op.getRegionOutputArgs().front().use_empty() &&
         map.isProjectedPermutation() && !map.isPermutation() &&
         llvm::all_of(getUnusedDimsBitVector(map).set_bits(),
                      [&](unsigned loop) { return sizes[loop] == 1; });
}

/// What the body of `op` adds to its result.
static Value matchTerm(linalg::GenericOp op, bool &isNegated) {
  Value running = op.getRegionOutputArgs().front();
  Operation *sum = op.getBody()->back().getOperand(0).getDefiningOp();
  if (auto difference = dyn_cast_or_null<arith::SubFOp>(sum)) {
    isNegated = true;
    return difference.getLhs() == running ? difference.getRhs() : Value();
  }
  if (!isa_and_nonnull<arith::AddFOp, arith::AddIOp, complex::AddOp>(sum) ||
      !llvm::is_contained(sum->getOperands(), running))
    return {};
  return sum->getOperand(sum->getOperand(0) == running);
}

/// The input of `op` that `element` comes from, or else the constant that it
/// is, without a map.
static std::optional<Factor> matchFactor(linalg::GenericOp op, Value element,
                                         bool &isNegated) {
  Factor factor;
  element = skipNegations(element, isNegated);
  // Zero would win over an infinity in the derivative of any other product with
  // a scalar, and would not in that of a named op.
  if (std::optional<APFloat> constant = matchUniformFloat(element);
      constant && constant->isFiniteNonZero()) {
    factor.value = element;
    return factor;
  }
  while (isa_and_nonnull<arith::ExtFOp, arith::TruncFOp, arith::SIToFPOp,
                         arith::UIToFPOp, arith::ExtSIOp, arith::ExtUIOp>(
      element.getDefiningOp())) {
    factor.casts.insert(factor.casts.begin(), element.getDefiningOp());
    element = element.getDefiningOp()->getOperand(0);
  }
  if (!llvm::is_contained(op.getRegionInputArgs(), element))
    return std::nullopt;
  OpOperand *input = op.getMatchingOpOperand(cast<BlockArgument>(element));
  if (op.isScalar(input))
    return std::nullopt;
  factor.value = input->get();
  factor.map = op.getMatchingIndexingMap(input);
  return factor;
}

/// A factor that was the same everywhere has been folded into the body, as the
/// cotangent of a sum or a mean is:
///
///   out[i, k] += 0.5 * b[k, j]   is   out[i, k] += halves[i, j] * b[k, j]
///
/// Returns the map that it had. That is null for a plain reduction, which has
/// no loop like `i`, and where the factor would take more memory than the op.
static AffineMap inferConstantMap(linalg::GenericOp op, Indexed other,
                                  Indexed result) {
  SmallVector<unsigned> loops;
  bool broadcasts = false;
  for (unsigned loop : llvm::seq(op.getNumLoops())) {
    if (result.map.isFunctionOfDim(loop) && other.map.isFunctionOfDim(loop))
      continue;
    broadcasts |= result.map.isFunctionOfDim(loop);
    loops.push_back(loop);
  }
  auto map = AffineMap::getMultiDimMapWithTargets(op.getNumLoops(), loops,
                                                  op.getContext());
  constexpr double kNegligible = 1 << 20;
  double limit = kNegligible;
  for (Value operand : op->getOperands())
    if (isa<TensorType>(operand.getType()))
      limit = std::max(limit, estimateElements(operand));
  double size = estimateElements(
      applyPermutationMap<int64_t>(map, op.getStaticLoopRanges()));
  return broadcasts && size <= limit ? map : AffineMap();
}

static bool hasEncoding(Type type) {
  auto tensor = dyn_cast<RankedTensorType>(type);
  return tensor && tensor.getEncoding();
}

std::optional<Product> tad::matchProduct(linalg::GenericOp op) {
  if (!op.hasPureTensorSemantics() || op.getNumDpsInits() != 1 ||
      !isMemoryEffectFree(op) ||
      llvm::any_of(op->getOperandTypes(), hasEncoding))
    return std::nullopt;
  // Named ops have other arithmetic on booleans, and none on vectors.
  Type element = getElementTypeOrSelf(op.getResult(0));
  if (!isa<FloatType, IntegerType, ComplexType>(element) ||
      element.isInteger(1))
    return std::nullopt;
  bool isNegated = false;
  bool overwrites = storesOnlyTerm(op);
  Value term = overwrites ? op.getBody()->back().getOperand(0)
                          : matchTerm(op, isNegated);
  if (!term)
    return std::nullopt;
  term = skipNegations(term, isNegated);

  std::optional<Factor> lhs, rhs;
  if (Operation *multiply = term.getDefiningOp();
      isa_and_nonnull<arith::MulFOp, arith::MulIOp, complex::MulOp>(multiply)) {
    lhs = matchFactor(op, multiply->getOperand(0), isNegated);
    rhs = matchFactor(op, multiply->getOperand(1), isNegated);
  } else if (isa<FloatType>(element)) {
    lhs.emplace();
    rhs = matchFactor(op, term, isNegated);
  }
  // A sum of squares is a norm, in whose derivative zero wins.
  if (!lhs || !rhs || (!lhs->map && !rhs->map) ||
      (lhs->value == rhs->value && lhs->map == rhs->map))
    return std::nullopt;

  Indexed result = {op.getDpsInits()[0], op.getIndexingMapsArray().back()};
  if (!rhs->map)
    std::swap(lhs, rhs);
  if (!lhs->map) {
    lhs->map = inferConstantMap(op, *rhs, result);
    lhs->isNegated = isNegated;
    if (!lhs->map || overwrites)
      return std::nullopt;
  } else if (estimateElements(lhs->value) <= estimateElements(rhs->value)) {
    lhs->isNegated = isNegated;
  } else {
    rhs->isNegated = isNegated;
  }
  return Product{op, *lhs, *rhs, result, overwrites};
}

/// Whether a named op casts its input as `cast` does.
static bool isImplicit(Operation *cast) {
  if (auto truncation = dyn_cast<arith::TruncFOp>(cast))
    return !truncation.getRoundingmode();
  return isa<arith::ExtFOp, arith::SIToFPOp, arith::ExtSIOp>(cast) &&
         !cast->getOperand(0).getType().isInteger(1);
}

static Value createConstantFactor(ImplicitLocOpBuilder &b,
                                  const Product &product,
                                  const Factor &factor) {
  auto element = cast<FloatType>(getElementTypeOrSelf(product.result.value));
  APFloat constant = APFloat::getOne(element.getFloatSemantics());
  if (factor.value)
    constant = matchUniformFloat(factor.value).value_or(constant);
  if (factor.isNegated)
    constant.changeSign();
  return createFilled(
      b, b.getLoc(),
      applyPermutationMap<OpFoldResult>(factor.map,
                                        getLoopSizes(b, product.op)),
      arith::ConstantOp::create(b, b.getFloatAttr(element, constant)));
}

Value tad::materialize(ImplicitLocOpBuilder &b, const Product &product,
                       const Factor &factor) {
  if (!factor.value || !isa<TensorType>(factor.value.getType()))
    return createConstantFactor(b, product, factor);
  Type element = getElementTypeOrSelf(factor.value);
  ArrayRef<Operation *> casts = factor.casts;
  if (casts.size() == 1 && isImplicit(casts.front()) &&
      (!factor.isNegated || isa<FloatType>(element)))
    casts = {};
  if (casts.empty() && !factor.isNegated)
    return factor.value;
  return createMap(
      b, b.getLoc(), factor.value,
      casts.empty() ? element : casts.back()->getResult(0).getType(),
      [&](OpBuilder &b, Location loc, ValueRange elements) -> Value {
        Value value = elements[0];
        for (Operation *cast : casts) {
          Operation *copy = b.clone(*cast);
          copy->setOperand(0, value);
          value = copy->getResult(0);
        }
        return factor.isNegated ? arith::NegFOp::create(b, loc, value) : value;
      });
}
