// Builds one `linalg.generic` from the bodies of others.

#ifndef TENSORAD_LIB_LOWERING_CPU_FUSION_GENERICBUILDER_H
#define TENSORAD_LIB_LOWERING_CPU_FUSION_GENERICBUILDER_H

#include "tensorad/Dialect/Slice.h"

#include "mlir/Dialect/Linalg/IR/Linalg.h"

namespace mlir::tad::cpu {

/// What it builds is in the form that later steps expect:
///  - no operand has a dimension of size one, or is read twice in one way;
///  - uniform operands, and what is computed from them, are captured scalars;
///  - an output that is written pointwise starts as a `tensor.empty`;
///  - without loops there is no op, only scalar code.
class GenericBuilder {
public:
  /// Says which producers to compute again in place of reading their results.
  using Policy = std::function<bool(linalg::GenericOp)>;

  GenericBuilder(OpBuilder &b, Location loc, ArrayRef<OpFoldResult> sizes,
                 Policy recomputes = nullptr);
  virtual ~GenericBuilder() = default;

  /// Adds the work of `op`, whose loops `loops` gives in terms of the new ones.
  /// Only the results that `keeps` accepts become outputs; any can be read by
  /// ops that are added later.
  void add(linalg::LinalgOp op, AffineMap loops,
           function_ref<bool(OpResult)> keeps = nullptr);

  /// The element of `tensor` at `map`, as a value in the body.
  Value read(Value tensor, AffineMap map);
  /// The values that `op` yields. It must write all its results pointwise.
  SmallVector<Value> compute(linalg::LinalgOp op, AffineMap loops);
  /// Adds an output that holds `element` at the permutation `map`.
  void write(Value element, AffineMap map, RankedTensorType type);

  /// Creates the op. Returns a tensor for each output, in order.
  SmallVector<Value> finish();

protected:
  /// `read`, for an element that is not known yet.
  virtual Value readTensor(Value tensor, AffineMap map);
  Value getCoordinate(AffineExpr expr, OpBuilder &b);
  SmallVector<Value> getCoordinates(AffineMap map, OpBuilder &b);

  OpBuilder &outer;
  OpBuilder inner;
  Location loc;
  SmallVector<OpFoldResult> sizes;

private:
  struct Output {
    /// Null if it is written pointwise.
    Value init;
    AffineMap map;
    RankedTensorType type;
    Value element;
    /// If it is only the part `corner` of a result, what that starts as.
    Value whole = nullptr;
    std::optional<Slice> corner = std::nullopt;
  };

  OpBuilder &getBodyBuilder() { return sizes.empty() ? outer : inner; }
  bool isInvariant(Value value) const;
  std::optional<Slice> findCorner(Value tensor, AffineMap own, AffineMap loops);
  Value readOperand(Value tensor, AffineMap own, AffineMap loops);
  SmallVector<Value> cloneBody(linalg::LinalgOp op, AffineMap loops,
                               ArrayRef<Value> olds);
  SmallVector<Value> getDynamicSizes(const Output &output);
  Value findShortcut(const Output &output);
  SmallVector<Value> createOp();

  Policy recomputes;
  Region region;
  SmallVector<std::pair<Value, AffineMap>> inputs;
  SmallVector<Output, 0> outputs;
  DenseMap<std::pair<Value, AffineMap>, Value> elements;
};

/// Replaces `op` with what a `GenericBuilder` makes of it, without its loops of
/// one iteration. Returns the new op, if there is one.
linalg::GenericOp rebuild(RewriterBase &rewriter, linalg::LinalgOp op,
                          GenericBuilder::Policy recomputes = nullptr);

} // namespace mlir::tad::cpu

#endif // TENSORAD_LIB_LOWERING_CPU_FUSION_GENERICBUILDER_H
