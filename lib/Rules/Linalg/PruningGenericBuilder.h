// A `linalg.generic` whose operands are found while its body is written.

#ifndef TENSORAD_LIB_RULES_LINALG_PRUNINGGENERICBUILDER_H
#define TENSORAD_LIB_RULES_LINALG_PRUNINGGENERICBUILDER_H

#include "tensorad/Dialect/Builders.h"

#include "mlir/Dialect/SCF/IR/SCF.h"

namespace mlir::tad {

/// Builds the body. When it is finished, dead ops and unread inputs are
/// dropped, so that the op depends on nothing that it does not use.
class PruningGenericBuilder : public OpBuilder {
public:
  /// The op will stand where `outer` does.
  PruningGenericBuilder(OpBuilder &outer, Location loc,
                        ArrayRef<OpFoldResult> loopSizes);
  PruningGenericBuilder(const PruningGenericBuilder &) = delete;
  PruningGenericBuilder &operator=(const PruningGenericBuilder &) = delete;
  ~PruningGenericBuilder();

  Block &getBody() { return holder.getRegion().front(); }

  /// The element of `input` at the current point. A scalar is its own element.
  Value read(Indexed input);
  /// Adds a result, and returns the element that it has so far.
  Value write(Indexed output);

  /// Copies the body of `op`, reading its operands, but for the terminator and
  /// the checks, which `op` itself makes.
  IRMapping copyBody(linalg::LinalgOp op);

  linalg::GenericOp finish(ValueRange yielded,
                           ArrayRef<utils::IteratorType> iterators);
  /// For one result, whose map tells the parallel loops from the reductions.
  Value finish(Value yielded);

  /// Finishes an op that stores `yielded` at each point of those loops on which
  /// it depends. They are put in `loops`.
  ValueRange tabulate(ValueRange yielded, SmallVectorImpl<int64_t> &loops);

private:
  struct Operand : Indexed {
    BlockArgument element;
  };
  Value addInput(Indexed input);
  void terminate(ValueRange yielded);
  linalg::GenericOp build(ArrayRef<utils::IteratorType> iterators);

  OpBuilder &outer;
  Location loc;
  SmallVector<OpFoldResult> loopSizes;
  /// Keeps the body in the program meanwhile, so that symbols can be looked up.
  scf::ExecuteRegionOp holder;
  SmallVector<Operand> inputs, outputs;
};

} // namespace mlir::tad

#endif // TENSORAD_LIB_RULES_LINALG_PRUNINGGENERICBUILDER_H
