// Verifiers and folds of the chain-rule product, custom calls, checkpoints and
// tapes.

#include "ComplexNumbers.h"
#include "Dialect/IR/Compatibility.h"
#include "PlainFunctions.h"
#include "tensorad/Dialect/IR/Matchers.h"
#include "tensorad/Dialect/Ops.h"
#include "tensorad/Dialect/StrongZeros.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Complex/IR/Complex.h"
#include "mlir/IR/PatternMatch.h"

using namespace mlir;
using namespace mlir::tad;

OpFoldResult ChainMulOp::fold(FoldAdaptor) {
  for (auto [factor, other] :
       {std::pair(getLhs(), getRhs()), std::pair(getRhs(), getLhs())}) {
    std::optional<APFloat> constant = matchUniformReal(factor);
    if (constant && constant->isExactlyValue(1.0))
      return other;
    if (constant && constant->isZero() && !getCheck())
      return factor;
  }
  return {};
}

LogicalResult ChainMulOp::canonicalize(ChainMulOp op,
                                       PatternRewriter &rewriter) {
  // No zero can meet a non-finite factor if one factor is neither.
  if (llvm::none_of(op->getOperands(), [](Value factor) {
        std::optional<APFloat> value = matchUniformFloat(factor);
        return value && value->isFiniteNonZero();
      }))
    return failure();
  rewriter.replaceOpWithNewOp<arith::MulFOp>(op, op.getLhs(), op.getRhs());
  return success();
}

static Value createPlainProduct(OpBuilder &builder, ChainMulOp op) {
  Location loc = op.getLoc();
  if (!isComplexOrTensor(op.getType()))
    return arith::MulFOp::create(builder, loc, op.getLhs(), op.getRhs());
  return createScalarMap(
      builder, loc, op->getOperands(), [&](OpBuilder &b, ValueRange factors) {
        return complex::MulOp::create(b, loc, factors[0], factors[1]);
      });
}

void tad::applyStrongZeros(Operation *root, StrongZeros mode) {
  IRRewriter rewriter(root->getContext());
  root->walk([&](ChainMulOp op) {
    rewriter.setInsertionPoint(op);
    if (mode == StrongZeros::Check)
      op.setCheck(true);
    else if (mode == StrongZeros::Off)
      rewriter.replaceOp(op, createPlainProduct(rewriter, op));
  });
}

LogicalResult CustomCallOp::verify() {
  if (getForward().has_value() != getBackward().has_value())
    return emitOpError("needs 'forward' and 'backward' together");
  bool hasRule = getJvp() || getBackward();
  if (Attribute reason = (*this)->getDiscardableAttr("no_rule")) {
    if (hasRule || !isa<StringAttr>(reason))
      return emitOpError("needs 'no_rule' to be a string, in place of a rule");
    return success();
  }
  if (!hasRule)
    return emitOpError("needs a rule: 'jvp', or 'forward' and 'backward'");
  return success();
}

LogicalResult CustomCallOp::verifySymbolUses(SymbolTableCollection &symbols) {
  auto lookUp = [&](FlatSymbolRefAttr name) {
    return symbols.lookupNearestSymbolFrom<FunctionOpInterface>(*this, name);
  };
  auto expect = [&](StringRef role, FlatSymbolRefAttr name, TypeRange inputs,
                    TypeRange results) -> LogicalResult {
    FunctionOpInterface function = lookUp(name);
    if (!function || !isPlainFunction(function))
      return emitOpError("names ") << name << ", which is not a function";
    auto expected = FunctionType::get(getContext(), inputs, results);
    auto actual = FunctionType::get(getContext(), function.getArgumentTypes(),
                                    function.getResultTypes());
    if (actual == expected)
      return success();
    InFlightDiagnostic error = emitOpError("needs its ")
                               << role << " to have type " << expected;
    error.attachNote(function.getLoc()) << name << " has type " << actual;
    return error;
  };

  SmallVector<Type> inputs(getOperandTypes()), results(getResultTypes());
  SmallVector<Type> inputTangents = getTangentTypes(inputs);
  SmallVector<Type> resultTangents = getTangentTypes(results);
  if (failed(expect("callee", getCalleeAttr(), inputs, results)))
    return failure();
  if (getJvp() && failed(expect("JVP", getJvpAttr(),
                                llvm::to_vector(llvm::concat<Type>(
                                    inputs, results, inputTangents)),
                                resultTangents)))
    return failure();
  if (!getForward())
    return success();

  SmallVector<Type> residuals;
  if (FunctionOpInterface forward = lookUp(getForwardAttr());
      forward && forward.getNumResults() > results.size())
    residuals.assign(forward.getResultTypes().drop_front(results.size()));
  if (failed(expect("forward function", getForwardAttr(), inputs,
                    llvm::to_vector(llvm::concat<Type>(results, residuals)))))
    return failure();
  return expect("backward function", getBackwardAttr(),
                llvm::to_vector(llvm::concat<Type>(residuals, resultTangents)),
                inputTangents);
}

void CheckpointOp::getSuccessorRegions(
    RegionBranchPoint point, SmallVectorImpl<RegionSuccessor> &successors) {
  if (point.isParent())
    successors.emplace_back(&getRegion());
  else
    successors.push_back(compat::getExitSuccessor(getOperation()));
}

LogicalResult CheckpointOp::verify() {
  if (!isa<YieldOp>(getBody()->back()))
    return emitOpError("must end with 'tad.yield'");
  return success();
}

LogicalResult TapeOp::verify() {
  if (getType().getRank() == 0)
    return emitOpError("needs a dimension for the iterations");
  if (getSizes().size() != getType().getNumDynamicDims())
    return emitOpError("needs a size for each dynamic dimension");
  return success();
}

LogicalResult RecordOp::verify() {
  RankedTensorType tape = getType();
  auto tensor = dyn_cast<RankedTensorType>(getValue().getType());
  ArrayRef<int64_t> shape = tensor ? tensor.getShape() : ArrayRef<int64_t>();
  if (getElementTypeOrSelf(getValue()) != tape.getElementType() ||
      getAxis() >= tape.getRank() ||
      failed(verifyCompatibleShape(
          RankedTensorType(RankedTensorType::Builder(tape).dropDim(getAxis()))
              .getShape(),
          shape)))
    return emitOpError("cannot write ")
           << getValue().getType() << " to an entry of " << tape;
  return success();
}
