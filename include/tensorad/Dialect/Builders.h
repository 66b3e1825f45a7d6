// Small pieces of IR that every part of the project builds.

#ifndef TENSORAD_DIALECT_BUILDERS_H
#define TENSORAD_DIALECT_BUILDERS_H

#include "tensorad/Dialect/IR/Matchers.h"

#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/IR/Builders.h"

namespace mlir::tad {

/// `element` in the shape of `type`, if that has one.
Type withElement(Type type, Type element);

/// `type`, with `f32` elements in place of narrower floats.
Type widenToF32(Type type);

/// A scalar constant of a float, integer or index type.
Value createScalar(OpBuilder &builder, Location loc, Type type, double value);

Value createEmpty(OpBuilder &builder, Location loc,
                  ArrayRef<OpFoldResult> sizes, Type element);
Value createFilled(OpBuilder &builder, Location loc,
                   ArrayRef<OpFoldResult> sizes, Value scalar);

/// Whether `createZeros` and `createSum` take values of `type`: it has
/// tangents, or is an integer, an index or a ranked tensor of them.
bool hasZeroAndSum(Type type);

/// The zero of `type`. Only a tensor has `sizes`.
Value createZeros(OpBuilder &builder, Location loc, Type type,
                  ArrayRef<OpFoldResult> sizes);
Value createZerosLike(OpBuilder &builder, Location loc, Value like);

/// A value like `like` that holds `value` everywhere. Unless its elements are
/// numbers, `value` must be 0.
Value createConstantLike(OpBuilder &builder, Location loc, Value like,
                         double value);

/// `value` with the type `type`, which differs at most in what is static.
Value castTo(OpBuilder &builder, Location loc, Value value, Type type);

/// The sum of two values of one type. Either may be null, which counts as zero.
Value createSum(OpBuilder &builder, Location loc, Value a, Value b);

/// Checks at run time that `a` and `b` have one shape, unless that is provable.
void assertSameShape(OpBuilder &builder, Location loc, Value a, Value b,
                     StringRef message);

/// An operand of a `linalg.generic`, and how the loops index it.
struct Indexed {
  Value value;
  AffineMap map;
};

/// `value`, indexed by the loops `dims` out of `numLoops`.
Indexed indexBy(Value value, unsigned numLoops, ArrayRef<int64_t> dims);
/// `value`, indexed by a loop for each of its dimensions.
Indexed indexInOrder(Value value);

/// Computes an element of the output from those of the inputs and the output.
using ScalarBody = function_ref<Value(OpBuilder &, Location, ValueRange)>;

/// A `linalg.generic` with one result. Its parallel loops are those that alone
/// index a dimension of the output.
Value createGeneric(OpBuilder &builder, Location loc, ArrayRef<Indexed> inputs,
                    Indexed output, ScalarBody body);

/// `compute` of each element of `tensor`, giving elements of type `element`.
Value createMap(OpBuilder &builder, Location loc, Value tensor, Type element,
                ScalarBody compute);

/// The iterator types of a `linalg.generic` that writes through `outputMap`.
SmallVector<utils::IteratorType> getIteratorsFor(AffineMap outputMap);

/// The first `rank` loop indices, in the body of a `linalg.generic`.
SmallVector<Value> createPoint(OpBuilder &builder, Location loc, int64_t rank);

/// Repeats `input` to `sizes`; `dims` are the dimensions that it already has.
Value createBroadcast(OpBuilder &builder, Location loc, Value input,
                      ArrayRef<OpFoldResult> sizes, ArrayRef<int64_t> dims);

/// The elements of `tensor`, in order, in a tensor of the given sizes.
Value createReshape(OpBuilder &builder, Location loc, Value tensor,
                    ArrayRef<OpFoldResult> sizes);

/// The `linalg.generic` that does what an elementwise op on tensors does.
linalg::GenericOp createElementwiseGeneric(OpBuilder &builder, Operation *op);

/// Reads entry `index` along `axis` of `tensor`, as a value of `type`. For a
/// tensor that is the slice of the entry at offset 0 with the given sizes.
Value createEntryRead(OpBuilder &builder, Location loc, Value tensor,
                      Value index, Type type, ArrayRef<OpFoldResult> sizes,
                      int64_t axis = 0);
/// `tensor`, with `value` written at offset 0 of entry `index` along `axis`.
Value createEntryWrite(OpBuilder &builder, Location loc, Value tensor,
                       Value index, Value value, int64_t axis = 0);

/// The scalar that combining `identity` and all the elements of `tensor` gives.
template <typename Combiner>
Value createReduction(OpBuilder &builder, Location loc, Value tensor,
                      double identity) {
  Indexed input = indexInOrder(tensor);
  Value init = createFilled(
      builder, loc, {},
      createScalar(builder, loc, getElementTypeOrSelf(tensor), identity));
  Value total = createGeneric(
      builder, loc, input, indexBy(init, input.map.getNumDims(), {}),
      [](OpBuilder &builder, Location loc, ValueRange elements) {
        return Combiner::create(builder, loc, elements[1], elements[0]);
      });
  return tensor::ExtractOp::create(builder, loc, total, ValueRange());
}

} // namespace mlir::tad

#endif // TENSORAD_DIALECT_BUILDERS_H
