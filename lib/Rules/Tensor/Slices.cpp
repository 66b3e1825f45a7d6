// Rules of the ops that read and write an element or a slice of a tensor. Each
// transpose touches only that part of an accumulator.

#include "Rules/Families.h"
#include "tensorad/Dialect/Builders.h"
#include "tensorad/Dialect/Ops.h"
#include "tensorad/Dialect/Shapes.h"

#include "mlir/Dialect/Arith/Utils/Utils.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlowOps.h"

using namespace mlir;
using namespace mlir::tad;

namespace {
/// The position of an element, or of a slice with its sizes and strides.
struct Subset {
  /// Looks up each dynamic operand of `op` through `lookUp`.
  template <typename Op>
  Subset(Op op, function_ref<Value(Value)> lookUp) : loc(op.getLoc()) {
    auto resolve = [&](ArrayRef<OpFoldResult> values) {
      return llvm::map_to_vector(
          values, [&](OpFoldResult value) -> OpFoldResult {
            return isa<Value>(value) ? lookUp(cast<Value>(value)) : value;
          });
    };
    if constexpr (requires { op.getIndices(); }) {
      offsets = resolve(llvm::to_vector_of<OpFoldResult>(op.getIndices()));
      sizes.assign(offsets.size(), Builder(loc.getContext()).getIndexAttr(1));
      strides = sizes;
    } else {
      offsets = resolve(op.getMixedOffsets());
      sizes = resolve(op.getMixedSizes());
      strides = resolve(op.getMixedStrides());
    }
  }

  Value read(OpBuilder &builder, Value whole, Type type) const {
    if (auto slice = dyn_cast<RankedTensorType>(type))
      return tensor::ExtractSliceOp::create(builder, loc, slice, whole, offsets,
                                            sizes, strides);
    return tensor::ExtractOp::create(
        builder, loc, whole,
        getValueOrCreateConstantIndexOp(builder, loc, offsets));
  }

  Value write(OpBuilder &builder, Value whole, Value part) const {
    if (isa<RankedTensorType>(part.getType()))
      return tensor::InsertSliceOp::create(builder, loc, part, whole, offsets,
                                           sizes, strides);
    return tensor::InsertOp::create(
        builder, loc, part, whole,
        getValueOrCreateConstantIndexOp(builder, loc, offsets));
  }

  /// With a stride of zero, several elements of the part are one of the whole.
  void requireDistinctElements(OpBuilder &builder) const {
    for (auto [size, stride] : llvm::zip_equal(sizes, strides)) {
      if (getConstantIntValue(stride).value_or(0) != 0)
        continue;
      auto compare = [&](arith::CmpIPredicate predicate, OpFoldResult lhs,
                         int64_t rhs) {
        Value value = getValueOrCreateConstantIndexOp(builder, loc, lhs);
        return builder.createOrFold<arith::CmpIOp>(
            loc, predicate, value,
            arith::ConstantIndexOp::create(builder, loc, rhs));
      };
      Value moves = compare(arith::CmpIPredicate::ne, stride, 0);
      cf::AssertOp::create(
          builder, loc,
          builder.createOrFold<arith::OrIOp>(
              loc, moves, compare(arith::CmpIPredicate::sle, size, 1)),
          "reverse mode cannot pass through a slice whose stride is zero; use "
          "a broadcast");
    }
  }

  /// The same part of `count` rows of a batch, from row `first`.
  Subset inRows(OpFoldResult first, OpFoldResult count) const {
    Subset rows = *this;
    rows.offsets = prepend(first, offsets);
    rows.sizes = prepend(count, sizes);
    rows.strides = prepend(Builder(loc.getContext()).getIndexAttr(1), strides);
    return rows;
  }

  Location loc;
  SmallVector<OpFoldResult> offsets, sizes, strides;
};
} // namespace

template <typename Op>
static void transposeRead(Op op, TransposeEngine &engine) {
  Subset part(op, [&](Value value) { return engine.getPrimal(value); });
  part.requireDistinctElements(engine);
  Value whole = op->getOperand(0), term = engine.getCotangent(op.getResult());
  if (Value sum = engine.getCotangent(whole))
    term = createSum(engine, op.getLoc(), part.read(engine, sum, op.getType()),
                     term);
  engine.setCotangent(
      whole, part.write(engine, engine.getCotangentOrZero(whole), term));
}

template <typename Op>
static LogicalResult transposeWrite(Op op, TransposeEngine &engine) {
  Subset part(op, [&](Value value) { return engine.getPrimal(value); });
  part.requireDistinctElements(engine);
  Value written = op->getOperand(0);
  Value cotangent = engine.getCotangent(op.getResult());
  auto readPart = [&] {
    return part.read(engine, cotangent, written.getType());
  };
  auto clearPart = [&] {
    return part.write(engine, cotangent,
                      createZeros(engine, op.getLoc(), written.getType(),
                                  engine.getSizes(written)));
  };
  return failure(failed(engine.accumulate(op, written, readPart)) ||
                 failed(engine.accumulate(op, op.getDest(), clearPart)));
}

template <typename Op>
static bool hasBatchedSizes(Op op, const BatchEngine &engine) {
  if constexpr (requires { op.getSizes(); })
    return engine.anyBatched(op.getSizes());
  return false;
}

/// The dimensions of the whole tensor that the part has too.
template <typename Op>
static SmallVector<int64_t> getKeptDims(Op op) {
  SmallVector<int64_t> kept;
  if constexpr (requires { op.getDroppedDims(); })
    llvm::append_range(kept, op.getDroppedDims().flip().set_bits());
  return kept;
}

/// Reads a part that each example has at a position of its own.
template <typename Op>
static Value gatherParts(Op op, BatchEngine &engine) {
  Value whole = op->getOperand(0);
  Batched batch = engine.getBatchedLazily(whole);
  SmallVector<int64_t> kept = getKeptDims(op);
  Subset uniform(op, [&](Value value) { return engine.getUniform(value); });
  SmallVector<OpFoldResult> sizes = {engine.getBatchSize()};
  for (int64_t dim : kept)
    sizes.push_back(uniform.sizes[dim]);

  auto readElement = [&](OpBuilder &b, Location loc, ValueRange) {
    SmallVector<Value> point = createPoint(b, loc, std::ssize(sizes));
    Subset part(
        op, [&](Value value) { return engine.getExample(b, value, point[0]); });
    SmallVector<Value> position =
        getValueOrCreateConstantIndexOp(b, loc, part.offsets);
    for (auto [dim, index] : llvm::zip(kept, llvm::drop_begin(point))) {
      Value stride = getValueOrCreateConstantIndexOp(b, loc, part.strides[dim]);
      position[dim] = b.createOrFold<arith::AddIOp>(
          loc, b.createOrFold<arith::MulIOp>(loc, index, stride),
          position[dim]);
    }
    if (!engine.isBatched(whole))
      return tensor::ExtractOp::create(b, loc, engine.getUniform(whole),
                                       position);
    Value row = point[0];
    if (batch.order)
      row = tensor::ExtractOp::create(b, loc, batch.order, row);
    return tensor::ExtractOp::create(b, loc, batch.rows,
                                     prepend(row, position));
  };
  Value empty =
      createEmpty(engine, op.getLoc(), sizes, getElementTypeOrSelf(whole));
  return createGeneric(engine, op.getLoc(), {}, indexInOrder(empty),
                       readElement);
}

template <typename Op>
static LogicalResult batchRead(Op op, BatchEngine &engine) {
  if (hasBatchedSizes(op, engine))
    return failure();
  Value whole = op->getOperand(0);
  if (engine.anyBatched(op->getOperands().drop_front()) ||
      engine.getBatchedLazily(whole).order) {
    engine.setBatched(op.getResult(), gatherParts(op, engine));
    return success();
  }
  Subset part(op, [&](Value value) { return engine.getUniform(value); });
  engine.setBatched(op.getResult(),
                    part.inRows(engine.getIndexAttr(0), engine.getBatchSize())
                        .read(engine, engine.getBatched(whole),
                              engine.getBatchedType(op.getType())));
  return success();
}

template <typename Op>
static LogicalResult batchWrite(Op op, BatchEngine &engine) {
  if (hasBatchedSizes(op, engine))
    return failure();
  Value written = op->getOperand(0), dest = engine.getBatched(op.getDest());
  if (!engine.anyBatched(op->getOperands().drop_front(2))) {
    Subset part(op, [&](Value value) { return engine.getUniform(value); });
    engine.setBatched(op.getResult(),
                      part.inRows(engine.getIndexAttr(0), engine.getBatchSize())
                          .write(engine, dest, engine.getBatched(written)));
    return success();
  }
  auto writeRow = [&](OpBuilder &b, Location, ValueRange row,
                      ValueRange rows) -> SmallVector<Value> {
    auto ofExample = [&](Value value) {
      return engine.getExample(b, value, row[0]);
    };
    return {Subset(op, ofExample)
                .inRows(row[0], b.getIndexAttr(1))
                .write(b, rows[0], ofExample(written))};
  };
  engine.setBatched(op.getResult(),
                    createLoopNest(engine, op.getLoc(), engine.getBatchSize(),
                                   dest, writeRow)[0]);
  return success();
}

template <typename Read, typename Write>
static void addPair(RuleSet &rules) {
  rules.add<Read, jvpLinear, transposeRead<Read>, batchRead<Read>>();
  rules.add<Write, jvpLinear, transposeWrite<Write>, batchWrite<Write>>();
}

void tad::addSliceRules(RuleSet &rules) {
  addPair<tensor::ExtractOp, tensor::InsertOp>(rules);
  addPair<tensor::ExtractSliceOp, tensor::InsertSliceOp>(rules);
}
