#include "Aggregates.h"
#include "Dialect/Analysis/Walk.h"
#include "tensorad/Dialect/Builders.h"
#include "tensorad/Dialect/Calls.h"
#include "tensorad/Dialect/Ops.h"

#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/SCF/Transforms/Patterns.h"
#include "mlir/Transforms/DialectConversion.h"

using namespace mlir;
using namespace mlir::tad;

namespace {
/// A part of an aggregate that is no aggregate itself.
struct Field {
  SmallVector<int64_t, 2> position;
  Type type;
};
} // namespace

/// Fails if there are too many to carry one by one.
static LogicalResult collectFields(const Field &part,
                                   SmallVectorImpl<Field> &fields) {
  constexpr size_t kMostFields = 256;
  SmallVector<Type> elements;
  if (auto record = dyn_cast<LLVM::LLVMStructType>(part.type)) {
    llvm::append_range(elements, record.getBody());
  } else if (auto array = dyn_cast<LLVM::LLVMArrayType>(part.type)) {
    if (array.getNumElements() > kMostFields)
      return failure();
    elements.assign(array.getNumElements(), array.getElementType());
  } else {
    fields.push_back(part);
  }
  for (auto [number, type] : llvm::enumerate(elements)) {
    Field inner{part.position, type};
    inner.position.push_back(int64_t(number));
    if (failed(collectFields(inner, fields)))
      return failure();
  }
  return success(fields.size() <= kMostFields);
}

/// None for a type that is not split.
static SmallVector<Field> getFields(Type type) {
  SmallVector<Field> fields;
  if (!isa<LLVM::LLVMStructType, LLVM::LLVMArrayType>(type) ||
      failed(collectFields({{}, type}, fields)) ||
      llvm::none_of(fields, [](const Field &field) {
        return isa<FloatType, LLVM::LLVMPointerType>(
            getElementTypeOrSelf(field.type));
      }))
    return {};
  return fields;
}

static bool isSplit(Type type) { return !getFields(type).empty(); }

static bool passesAggregate(Operation *op) {
  return llvm::any_of(op->getOperandTypes(), isSplit) ||
         llvm::any_of(op->getResultTypes(), isSplit);
}

static SmallVector<Value> takeApart(OpBuilder &builder, Location loc,
                                    Value whole) {
  SmallVector<Field> fields;
  (void)collectFields({{}, whole.getType()}, fields);
  return llvm::map_to_vector(fields, [&](const Field &field) -> Value {
    if (field.position.empty())
      return whole;
    return LLVM::ExtractValueOp::create(builder, loc, whole, field.position);
  });
}

static Value putTogether(OpBuilder &builder, Type type, ValueRange values,
                         Location loc) {
  SmallVector<Field> fields;
  (void)collectFields({{}, type}, fields);
  if (fields.size() == 1 && fields.front().position.empty())
    return values.front();
  Value whole = LLVM::PoisonOp::create(builder, loc, type);
  for (auto [field, value] : llvm::zip_equal(fields, values))
    whole =
        LLVM::InsertValueOp::create(builder, loc, whole, value, field.position);
  return whole;
}

/// The numbers of the fields of `type` that lie at or below `position`.
static SmallVector<size_t> findFields(Type type, ArrayRef<int64_t> position) {
  SmallVector<size_t> found;
  for (auto [number, field] : llvm::enumerate(getFields(type)))
    if (ArrayRef(field.position).take_front(position.size()) == position)
      found.push_back(number);
  return found;
}

/// The fields of the result of `op`, given those of its operands.
static SmallVector<Value> split(Operation *op, ArrayRef<ValueRange> operands,
                                OpBuilder &builder) {
  Location loc = op->getLoc();
  Type type = op->getResult(0).getType();
  SmallVector<Value> values;
  if (auto extract = dyn_cast<LLVM::ExtractValueOp>(op)) {
    for (size_t number :
         findFields(extract.getContainer().getType(), extract.getPosition()))
      values.push_back(operands[0][number]);
    return isSplit(type) ? values
                         : SmallVector{putTogether(builder, type, values, loc)};
  }
  if (auto insert = dyn_cast<LLVM::InsertValueOp>(op)) {
    values = operands[0];
    SmallVector<Value> inserted = operands[1];
    if (!isSplit(insert.getValue().getType()))
      inserted = takeApart(builder, loc, inserted.front());
    for (auto [number, value] :
         llvm::zip_equal(findFields(type, insert.getPosition()), inserted))
      values[number] = value;
    return values;
  }
  if (isa<arith::SelectOp, LLVM::SelectOp>(op)) {
    for (auto [x, y] : llvm::zip_equal(operands[1], operands[2]))
      values.push_back(
          arith::SelectOp::create(builder, loc, operands[0].front(), x, y));
    return values;
  }
  // Poison in a number that nobody reads could still reach a derivative.
  for (const Field &field : getFields(type)) {
    if (field.type.isIntOrFloat())
      values.push_back(createScalar(builder, loc, field.type, 0));
    else
      values.push_back(
          builder.create(loc, op->getName().getIdentifier(), {}, field.type)
              ->getResult(0));
  }
  return values;
}

static Value getAddress(OpBuilder &builder, Location loc, Value whole,
                        Type type, const Field &field) {
  SmallVector<LLVM::GEPArg> indices = {0};
  for (int64_t index : field.position)
    indices.emplace_back(int32_t(index));
  return LLVM::GEPOp::create(builder, loc, whole.getType(), type, whole,
                             indices);
}

/// A field of a packed struct may have any alignment.
static SmallVector<Value> splitLoad(LLVM::LoadOp op, OpBuilder &builder) {
  Location loc = op.getLoc();
  return llvm::map_to_vector(
      getFields(op.getType()), [&](const Field &field) -> Value {
        return LLVM::LoadOp::create(
            builder, loc, field.type,
            getAddress(builder, loc, op.getAddr(), op.getType(), field),
            /*alignment=*/1);
      });
}

static void splitStore(LLVM::StoreOp op, ValueRange values,
                       OpBuilder &builder) {
  Location loc = op.getLoc();
  Type type = op.getValue().getType();
  for (auto [field, value] : llvm::zip_equal(getFields(type), values))
    LLVM::StoreOp::create(builder, loc, value,
                          getAddress(builder, loc, op.getAddr(), type, field),
                          /*alignment=*/1);
}

static bool needsSplitting(Operation *op) {
  if (auto load = dyn_cast<LLVM::LoadOp>(op))
    return !load.getVolatile_() && isSplit(load.getType());
  if (auto store = dyn_cast<LLVM::StoreOp>(op))
    return !store.getVolatile_() && isSplit(store.getValue().getType());
  if (auto extract = dyn_cast<LLVM::ExtractValueOp>(op))
    return isSplit(extract.getContainer().getType());
  return isa<LLVM::InsertValueOp, LLVM::PoisonOp, LLVM::UndefOp, LLVM::ZeroOp,
             LLVM::SelectOp, arith::SelectOp>(op) &&
         isSplit(op->getResult(0).getType());
}

namespace {
struct SplitOp : ConversionPattern {
  SplitOp(const TypeConverter &converter, MLIRContext *context)
      : ConversionPattern(converter, MatchAnyOpTypeTag(), 1, context) {}

  using ConversionPattern::matchAndRewrite;
  LogicalResult
  matchAndRewrite(Operation *op, ArrayRef<ValueRange> operands,
                  ConversionPatternRewriter &rewriter) const override {
    if (!needsSplitting(op))
      return failure();
    if (auto store = dyn_cast<LLVM::StoreOp>(op)) {
      splitStore(store, operands[0], rewriter);
      rewriter.eraseOp(op);
      return success();
    }
    auto load = dyn_cast<LLVM::LoadOp>(op);
    rewriter.replaceOpWithMultiple(
        op, {load ? splitLoad(load, rewriter) : split(op, operands, rewriter)});
    return success();
  }
};
} // namespace

LogicalResult tad::splitAggregates(func::FuncOp function) {
  if (!anyNested(function, needsSplitting))
    return success();
  TypeConverter converter;
  converter.addConversion([](Type type, SmallVectorImpl<Type> &types) {
    for (const Field &field : getFields(type))
      types.push_back(field.type);
    if (!isSplit(type))
      types.push_back(type);
    return success();
  });
  converter.addSourceMaterialization(putTogether);
  converter.addTargetMaterialization(
      [](OpBuilder &builder, TypeRange, ValueRange whole, Location loc) {
        return takeApart(builder, loc, whole.front());
      });
  MLIRContext *context = function.getContext();
  RewritePatternSet patterns(context);
  ConversionTarget target(*context);
  target.markUnknownOpDynamicallyLegal(
      [](Operation *op) { return !needsSplitting(op); });
  scf::populateSCFStructuralTypeConversionsAndLegality(converter, patterns,
                                                       target);
  patterns.add<SplitOp>(converter, context);
  ConversionConfig config;
  config.foldingMode = DialectConversionFoldingMode::Never;
  return applyPartialConversion(function, target, std::move(patterns), config);
}

void tad::inlineCallsOnAggregates(func::FuncOp function) {
  auto inlineCall = [](func::CallOp call) {
    func::FuncOp callee = passesAggregate(call)
                              ? lookUpFunction(call, call.getCalleeAttr())
                              : nullptr;
    // The levels of a callee count as higher than its caller's.
    if (!callee || !callee.getBody().hasOneBlock() || isRecursive(callee) ||
        anyNested(callee, [](Operation *op) { return bool(getLevel(op)); }))
      return false;
    IRRewriter rewriter(call);
    rewriter.replaceOp(call, inlineBody(rewriter, callee, call.getOperands()));
    return true;
  };
  for (bool changed = true; std::exchange(changed, false);)
    function.walk([&](func::CallOp call) { changed |= inlineCall(call); });
}
