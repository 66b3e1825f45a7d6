// The builder with which derivative and batch rules write a `linalg.generic`.

#ifndef TENSORAD_LIB_RULES_LINALG_PRUNINGGENERICBUILDER_H
#define TENSORAD_LIB_RULES_LINALG_PRUNINGGENERICBUILDER_H

#include "Dialect/Utils/GenericBuilderBase.h"

#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/IR/IRMapping.h"
#include "mlir/IR/PatternMatch.h"

namespace mlir::tad {

/// A rule copies a whole body and then uses a part of it. So when the op is
/// finished, this drops dead ops and unread inputs, which would otherwise keep
/// tensors alive that the derivative does not need.
class PruningGenericBuilder : public GenericBuilderBase {
public:
  /// The op will be created by `outer`, with a loop for each of `loopSizes`.
  PruningGenericBuilder(OpBuilder &outer, Location loc,
                        ArrayRef<OpFoldResult> loopSizes);
  ~PruningGenericBuilder();

  /// The element of `input` at the current iteration. A scalar is its own
  /// element.
  Value read(Indexed input);
  /// Adds a result that starts as `output`, and returns its running element.
  Value write(Indexed output) { return addOutput(output); }

  /// Copies the body of `op`, and reads its operands as inputs. The terminator
  /// is left out, and so are assertions, since `op` itself still runs them.
  IRMapping copyBody(linalg::LinalgOp op);

  /// Creates the op, with one of `yielded` for each result.
  linalg::GenericOp finish(ValueRange yielded,
                           ArrayRef<utils::IteratorType> iterators);
  /// Creates an op with one result, whose map gives the iterator types.
  Value finish(Value yielded);

  /// Creates an op that stores each of `yielded` in a new tensor. The op and
  /// the tensors span only the loops on which the body depends, which are
  /// returned in `loops`.
  ValueRange tabulate(ValueRange yielded, SmallVectorImpl<int64_t> &loops);

private:
  void terminateAndPrune(ValueRange yielded);
  linalg::GenericOp build(ArrayRef<utils::IteratorType> iterators);

  /// Keeps the unfinished body in the program, so that the rules of its ops can
  /// look up symbols.
  scf::ExecuteRegionOp holder;
  /// Tells the listener of `outer` what is dropped, since an engine may keep
  /// tangents for the values of the body.
  IRRewriter eraser;
};

} // namespace mlir::tad

#endif // TENSORAD_LIB_RULES_LINALG_PRUNINGGENERICBUILDER_H
