// The reductions and products of vectors, each as one `linalg.generic`.

#include "Dialect/Utils/Reductions.h"
#include "Dialect/Utils/Numbers.h"
#include "TensorBuilder.h"
#include "tensorad/Dialect/Builders.h"

#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace mlir::tad;
using namespace mlir::vector;

/// `value` as a tensor, of no dimensions if it is a scalar.
static Value wrapScalar(TensorBuilder &b, Value value) {
  value = b.getTensor(value);
  return isa<TensorType>(value.getType())
             ? value
             : createFilled(b, b.getLoc(), {}, value);
}

/// Combines the products of `factors` into `accumulator`, which is a vector or
/// a scalar. A lane that is off counts as the identity of `kind`.
static Value accumulate(TensorBuilder &b, CombiningKind kind,
                        SmallVector<Indexed> factors, Value accumulator,
                        AffineMap resultMap) {
  Type element = getElementTypeOrSelf(accumulator);
  Value mask = b.getMask();
  SmallVector<Indexed> inputs = factors;
  if (mask)
    inputs.push_back(indexInOrder(mask));
  auto combine = [&](OpBuilder &nested, Location loc, ValueRange elements) {
    ImplicitLocOpBuilder body(loc, nested);
    Value term = convertNumber(body, elements[0], element);
    if (factors.size() == 2) {
      Value other = convertNumber(body, elements[1], element);
      term = isa<FloatType>(element)
                 ? Value(arith::MulFOp::create(body, term, other))
                 : Value(arith::MulIOp::create(body, term, other));
    }
    if (mask)
      term = arith::SelectOp::create(
          body, elements[factors.size()], term,
          arith::ConstantOp::create(body, getIdentity(kind, element)));
    return makeArithReduction(body, loc, kind, elements.back(), term);
  };
  Value result = createGeneric(
      b, b.getLoc(), inputs, {wrapScalar(b, accumulator), resultMap}, combine);
  if (isa<ShapedType>(accumulator.getType()))
    return result;
  return tensor::ExtractOp::create(b, result, ValueRange());
}

static Value convertReduce(TensorBuilder &b, ReductionOp op) {
  Value accumulator = op.getAcc();
  if (!accumulator)
    accumulator =
        arith::ConstantOp::create(b, getIdentity(op.getKind(), op.getType()));
  Indexed input = indexInOrder(b.getTensor(op.getVector()));
  return accumulate(b, op.getKind(), {input}, accumulator,
                    AffineMap::get(input.map.getNumDims(), 0, b.getContext()));
}

static Value convertMultiReduce(TensorBuilder &b, MultiDimReductionOp op) {
  Indexed input = indexInOrder(b.getTensor(op.getSource()));
  SmallVector<int64_t> reduced(op.getReductionDims());
  return accumulate(b, op.getKind(), {input}, op.getAcc(),
                    input.map.dropResults(reduced));
}

static Value convertContract(TensorBuilder &b, ContractionOp op) {
  SmallVector<AffineMap> maps = op.getIndexingMapsArray();
  return accumulate(b, op.getKind(),
                    {{b.getTensor(op.getLhs()), maps[0]},
                     {b.getTensor(op.getRhs()), maps[1]}},
                    op.getAcc(), maps[2]);
}

static Value convertOuterProduct(TensorBuilder &b, OuterProductOp op) {
  int64_t rank = op.getResultVectorType().getRank();
  AffineMap all = b.getMultiDimIdentityMap(rank);
  // Without an accumulator the op only multiplies.
  CombiningKind kind = op.getAcc() ? op.getKind() : CombiningKind::ADD;
  Value accumulator = op.getAcc();
  if (!accumulator)
    accumulator = createFilled(
        b, b.getLoc(), b.getShape(op),
        arith::ConstantOp::create(
            b, getIdentity(kind, getElementTypeOrSelf(op.getType()))));
  return accumulate(b, kind,
                    {{b.getTensor(op.getLhs()), all.getMajorSubMap(1)},
                     {wrapScalar(b, op.getRhs()), all.dropResult(0)}},
                    accumulator, all);
}

SmallVector<Value> tad::convertReduction(TensorBuilder &b, Operation *op) {
  Value result =
      TypeSwitch<Operation *, Value>(op)
          .Case([&](ReductionOp op) { return convertReduce(b, op); })
          .Case(
              [&](MultiDimReductionOp op) { return convertMultiReduce(b, op); })
          .Case([&](ContractionOp op) { return convertContract(b, op); })
          .Case([&](OuterProductOp op) { return convertOuterProduct(b, op); })
          .Default(Value());
  return result ? SmallVector<Value>{result} : SmallVector<Value>();
}
