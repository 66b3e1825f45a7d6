// Builds one `linalg.generic` from the bodies of others.

#ifndef TENSORAD_LIB_LOWERING_CPU_FUSION_GENERICBUILDER_H
#define TENSORAD_LIB_LOWERING_CPU_FUSION_GENERICBUILDER_H

#include "Dialect/Utils/GenericBuilderBase.h"
#include "tensorad/Dialect/Slice.h"

#include "mlir/Dialect/Linalg/IR/Linalg.h"

namespace mlir::tad::cpu {

/// What it builds is in the normal form that fusion and bufferization expect:
///  - no operand has a dimension of size one, or is read twice through one map;
///  - splat operands, and what is computed from them, are captured scalars;
///  - an output that is written pointwise, which is through a permutation,
///    starts as a `tensor.empty`;
///  - without loops there is no op, only scalar code.
class GenericBuilder : public GenericBuilderBase {
public:
  /// Says which producers to compute again in place of reading their results.
  using Policy = std::function<bool(linalg::GenericOp)>;

  /// The op will be created by `b`, with a loop for each of `sizes`.
  GenericBuilder(OpBuilder &b, Location loc, ArrayRef<OpFoldResult> sizes,
                 Policy recomputes = nullptr);
  virtual ~GenericBuilder() = default;

  /// Adds the body of `op`. `loops` maps the new loops to those of `op`. Only
  /// the results that `keeps` accepts become outputs, but an op that is added
  /// later can read any of them.
  void add(linalg::LinalgOp op, AffineMap loops,
           function_ref<bool(OpResult)> keeps = nullptr);

  /// The element of `tensor` at `map`, as a value in the body.
  Value read(Value tensor, AffineMap map);
  /// Adds the body of `op` but no output, and returns the values that it
  /// yields. It must write all its results pointwise.
  SmallVector<Value> compute(linalg::LinalgOp op, AffineMap loops);
  /// Adds an output that holds `element` at the permutation `map`.
  void write(Value element, AffineMap map, RankedTensorType type);

  /// Creates the op. Returns a tensor for each output, in order.
  SmallVector<Value> finish();

protected:
  /// What `read` does for an element that it has not read before.
  virtual Value readTensor(Value tensor, AffineMap map);
  Value getCoordinate(AffineExpr expr, OpBuilder &b);
  SmallVector<Value> getCoordinates(AffineMap map, OpBuilder &b);

  /// The builder for the body. `outer` is the one that inserts before the op.
  OpBuilder &inner = *this;

private:
  /// A tensor that `finish` returns. It becomes an output of the op only if it
  /// needs a loop.
  struct Result {
    AffineMap map;
    RankedTensorType type;
    /// The value that the body yields for it.
    Value yielded;
    /// The argument of the body that holds its current element: the
    /// accumulator, in a reduction.
    BlockArgument running;
    /// What it starts as, or null if it is written pointwise.
    Value init = nullptr;
    /// If only the slice `prefix` is written, the tensor that it is a slice of.
    Value whole = nullptr;
    std::optional<Slice> prefix = std::nullopt;
  };

  OpBuilder &getBodyBuilder() { return sizes.empty() ? outer : inner; }
  bool isInvariant(Value value) const;
  std::optional<Slice> findAccessedPrefix(Value tensor, AffineMap map,
                                          AffineMap loops);
  Value readOperand(Value tensor, AffineMap map, AffineMap loops);
  SmallVector<Value> cloneBody(linalg::LinalgOp op, AffineMap loops,
                               ArrayRef<Value> running);
  SmallVector<Value> getDynamicSizes(const Result &result);
  Value buildWithoutLoops(const Result &result);
  ValueRange buildLoops(ArrayRef<Result> computed);

  Policy recomputes;
  Region region;
  SmallVector<Result, 0> results;
  /// The elements that the body already has, by their tensor and map.
  DenseMap<std::pair<Value, AffineMap>, Value> elements;
};

/// Replaces `op` with its normal form, without its loops of one iteration.
/// Returns the new op, or null if it needs none.
linalg::GenericOp rebuild(RewriterBase &rewriter, linalg::LinalgOp op,
                          GenericBuilder::Policy recomputes = nullptr);

} // namespace mlir::tad::cpu

#endif // TENSORAD_LIB_LOWERING_CPU_FUSION_GENERICBUILDER_H
