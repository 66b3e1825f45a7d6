// Rules of the ops that read and write an element or a slice of a tensor. Each
// transpose touches only that part of an accumulator.

#include "Rules/Families.h"
#include "Subset.h"
#include "Views.h"
#include "tensorad/Dialect/Builders.h"
#include "tensorad/Dialect/Ops.h"
#include "tensorad/Dialect/Shapes.h"

#include "mlir/Dialect/Arith/Utils/Utils.h"

using namespace mlir;
using namespace mlir::tad;

/// The tensor in which `sum` has just cleared `part`, in `block`, or null.
static Value getBeforeClearing(Value sum, const Subset &part, Block *block) {
  Operation *write = sum ? sum.getDefiningOp() : nullptr;
  if (!isa_and_nonnull<tensor::InsertOp, tensor::InsertSliceOp>(write) ||
      write->getBlock() != block || !isZero(write->getOperand(0)) ||
      Subset(write) != part)
    return {};
  return write->getOperand(1);
}

/// Whether `term` is that very `part` of `whole`.
static bool isPartOf(Value term, Value whole, const Subset &part) {
  Operation *read = term.getDefiningOp();
  return isa_and_nonnull<tensor::ExtractOp, tensor::ExtractSliceOp>(read) &&
         read->getOperand(0) == whole && Subset(read) == part;
}

// An update in place reads what it then overwrites. Its transpose would clear
// that part and add to the zeros, so it only writes: for `t[i] += x`, nothing.
template <typename Op>
static void transposeRead(Op op, TransposeEngine &engine) {
  Subset part(op, [&](Value value) { return engine.getPrimal(value); });
  part.requireDistinctElements(engine);
  Value whole = op->getOperand(0), term = engine.getCotangent(op.getResult());
  takeCotangentOfAlias(op, whole, engine);
  if (Value before = getBeforeClearing(engine.getCotangent(whole), part,
                                       engine.getBlock()))
    return engine.setCotangent(whole, isPartOf(term, before, part)
                                          ? before
                                          : part.write(engine, before, term));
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
  rules
      .add<Read, expandRead, jvpLinear, transposeRead<Read>, batchRead<Read>>();
  rules.add<Write, jvpLinear, transposeWrite<Write>, batchWrite<Write>>();
}

void tad::addSliceRules(RuleSet &rules) {
  addPair<tensor::ExtractOp, tensor::InsertOp>(rules);
  addPair<tensor::ExtractSliceOp, tensor::InsertSliceOp>(rules);
  rules.add<tensor::InsertSliceOp, expandWriteBack>();
}
