// The base of the builders of `linalg.generic` that write the body first.

#ifndef TENSORAD_LIB_DIALECT_UTILS_GENERICBUILDERBASE_H
#define TENSORAD_LIB_DIALECT_UTILS_GENERICBUILDERBASE_H

#include "tensorad/Dialect/Builders.h"

namespace mlir::tad {

/// Upstream's builder needs all the operands of a `linalg.generic` before its
/// body. Here they are discovered while the body is written: the body starts in
/// a temporary block, which gets an argument for each operand that is added,
/// and `createOp` moves it into the op.
///
/// As an `OpBuilder`, this inserts into the body.
class GenericBuilderBase : public OpBuilder {
public:
  GenericBuilderBase(const GenericBuilderBase &) = delete;
  GenericBuilderBase &operator=(const GenericBuilderBase &) = delete;

  Block &getBody() const {
    assert(body && "the body has not been started");
    return *body;
  }

protected:
  struct Operand : Indexed {
    /// The argument of the temporary block that stands for an element.
    BlockArgument element;
  };

  /// The op will be created by `outer`, with a loop for each of `sizes`.
  GenericBuilderBase(OpBuilder &outer, Location loc,
                     ArrayRef<OpFoldResult> sizes)
      : OpBuilder(outer.getContext()), outer(outer), loc(loc), sizes(sizes) {}
  ~GenericBuilderBase() = default;

  /// Creates the temporary block in `region`, which the subclass owns.
  void startBody(Region &region);

  /// Each adds an operand, and returns its element at the current iteration.
  Value addInput(Indexed input);
  Value addOutput(Indexed output);

  /// A loop takes its trip count from an operand dimension that it alone
  /// indexes. Returns the loops that have no such dimension.
  SmallVector<int64_t> findLoopsWithoutSize() const;
  /// Gives `loops` their trip counts, through a `tensor.empty` that is an input
  /// and is never read.
  void addSizeInput(ArrayRef<int64_t> loops);

  /// A loop is parallel if it is so for each output, and else a reduction.
  SmallVector<utils::IteratorType> inferIteratorTypes() const;

  /// Creates the op. The body must be terminated, and each loop have a size.
  linalg::GenericOp createOp(ArrayRef<utils::IteratorType> iterators);

  OpBuilder &outer;
  Location loc;
  /// The trip count of each loop.
  SmallVector<OpFoldResult> sizes;
  SmallVector<Operand> inputs, outputs;

private:
  Operand createOperand(Indexed operand);

  Block *body = nullptr;
};

} // namespace mlir::tad

#endif // TENSORAD_LIB_DIALECT_UTILS_GENERICBUILDERBASE_H
