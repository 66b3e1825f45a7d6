// Syntax, verifiers and folds of the ops that enter and leave levels.

#include "tensorad/Dialect/Ops.h"

#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace mlir::tad;

std::optional<int64_t> tad::getLevel(Operation *op) {
  return TypeSwitch<Operation *, std::optional<int64_t>>(op)
      .Case<MakeDualOp, UnpackDualOp, WatchOp, BackwardOp, BatchOp, UnbatchOp,
            DetachOp>([](auto op) { return op.getLevel(); })
      .Default(std::nullopt);
}

LogicalResult MakeDualOp::verify() {
  if (getTangent().getType() != getType() || getPrimal().getType() != getType())
    return emitOpError("needs a primal and a tangent of type ") << getType();
  return success();
}

ParseResult BackwardOp::parse(OpAsmParser &parser, OperationState &state) {
  SmallVector<OpAsmParser::UnresolvedOperand> outputs, seeds, wrt;
  SmallVector<Type> outputTypes;
  auto &properties = state.getOrAddProperties<Properties>();
  SMLoc start = parser.getCurrentLocation();
  if (parser.parseOperandList(outputs) ||
      (succeeded(parser.parseOptionalKeyword("seeds")) &&
       parser.parseOperandList(seeds)) ||
      parser.parseKeyword("wrt") || parser.parseOperandList(wrt) ||
      parser.parseKeyword("level") ||
      parser.parseAttribute(properties.level,
                            parser.getBuilder().getI64Type()) ||
      parser.parseOptionalAttrDict(state.attributes) ||
      parser.parseColonTypeList(outputTypes) || parser.parseArrow() ||
      parser.parseTypeList(state.types))
    return failure();
  if (!seeds.empty() && seeds.size() != outputs.size())
    return parser.emitError(start, "expected one seed for each output");

  properties.operandSegmentSizes = {int32_t(outputs.size()),
                                    int32_t(seeds.size()), int32_t(wrt.size())};
  return failure(
      parser.resolveOperands(outputs, outputTypes, start, state.operands) ||
      (!seeds.empty() &&
       parser.resolveOperands(seeds, outputTypes, start, state.operands)) ||
      parser.resolveOperands(wrt, state.types, start, state.operands));
}

void BackwardOp::print(OpAsmPrinter &printer) {
  printer << ' ' << getOutputs();
  if (!getSeeds().empty())
    printer << " seeds " << getSeeds();
  printer << " wrt " << getWrt() << " level " << getLevel();
  printer.printOptionalAttrDict(
      getOperation()->getDiscardableAttrDictionary().getValue());
  printer << " : " << getOutputs().getTypes() << " -> " << getResultTypes();
}

LogicalResult BackwardOp::verify() {
  if (getOutputs().empty() || getWrt().empty())
    return emitOpError("needs an output and a value to differentiate it by");
  if (getWrt().getTypes() != getResultTypes())
    return emitOpError("needs a result of the type of each 'wrt' value");
  if (!getSeeds().empty()) {
    if (getSeeds().getTypes() != getOutputs().getTypes())
      return emitOpError("needs a seed of the type of each output");
    return success();
  }
  auto tensor = dyn_cast<RankedTensorType>(getOutputs().front().getType());
  if (getOutputs().size() != 1 || (tensor && tensor.getRank() != 0))
    return emitOpError(
        "needs seeds, unless it has one output, a scalar or of rank 0");
  // Only a real number has a 1 to serve as the seed.
  if (Type output = getOutputs().front().getType(); !isFloatOrTensor(output))
    return emitOpError("needs a seed for an output of type ") << output;
  return success();
}

/// Checks that `example` is `batch` without its dimension `axis`.
static LogicalResult verifyExample(Operation *op, RankedTensorType batch,
                                   Type example, int64_t axis) {
  if (axis >= batch.getRank())
    return op->emitOpError("has axis ")
           << axis << ", which " << batch << " lacks";
  RankedTensorType expected = RankedTensorType::Builder(batch).dropDim(axis);
  if (example == expected ||
      (expected.getRank() == 0 && example == batch.getElementType()))
    return success();
  return op->emitOpError("has an example of type ")
         << example << ", but " << batch << " holds " << expected
         << " along axis " << axis;
}

LogicalResult BatchOp::verify() {
  return verifyExample(*this, getBatch().getType(), getType(), getAxis());
}

LogicalResult UnbatchOp::verify() {
  if (failed(
          verifyExample(*this, getType(), getExample().getType(), getAxis())))
    return failure();
  if (getSize() && !getType().isDynamicDim(getAxis()))
    return emitOpError("takes a size only where the batch's size is dynamic");
  return success();
}

OpFoldResult DetachOp::fold(FoldAdaptor adaptor) {
  auto earlier = getInput().getDefiningOp<DetachOp>();
  bool isConstantAlready =
      adaptor.getInput() || (earlier && !earlier.getLevel());
  if (isConstantAlready || !isDifferentiable(getType()))
    return getInput();
  return {};
}
