// Rewrites the ops of one example into ops on the whole batch.

#ifndef TENSORAD_LEVELS_BATCHENGINE_H
#define TENSORAD_LEVELS_BATCHENGINE_H

#include "tensorad/Levels/Path.h"

namespace mlir::tad {

class LevelRemover;

/// The values of every example, stacked along the first dimension.
struct Batched {
  Value rows;
  /// If not null, example `i` has row `order[i]`. In a masked branch or loop,
  /// this gives an inactive example the values of an active one. The rows are
  /// gathered only when they are used.
  Value order;
};

/// Builds, for each op on the path, ops whose values have a leading dimension.
///
///   y: T = f(x: S)   gives   ys: tensor<B x T> = fs(xs: tensor<B x S>)
///
/// A rule builds with the engine, and leaves its op as it is. An elementwise op
/// or one on scalars needs no rule; any other that has none runs in a loop.
class BatchEngine : public OpBuilder {
public:
  BatchEngine(const Path &path, LevelRemover &remover, MLIRContext *context)
      : OpBuilder(context), path(path), remover(remover) {}

  /// Removes a batch level.
  LogicalResult run(const Level &level);

  /// Builds the ops of a nested block, but for its terminator.
  LogicalResult batch(Block &block);

  /// Runs `op` for one example after another, with a remark.
  LogicalResult batchInLoop(Operation *op);

  /// Whether values of `type` can be stacked: numbers, and tensors of them.
  static bool isBatchable(Type type);

  bool isBatched(Value value) const { return path.contains(value); }
  bool anyBatched(ValueRange values) const;

  OpFoldResult getBatchSize() const { return size; }
  RankedTensorType getBatchedType(Type example) const;

  /// The batch's size, then those of one example of `value`.
  SmallVector<OpFoldResult> getBatchedSizes(Value value);

  /// The rows of `value`, which is repeated if it is not batched.
  Value getBatched(Value value);
  Batched getBatchedLazily(Value value) const { return batches.lookup(value); }
  void setBatched(Value value, Value rows);
  void setBatched(Value value, Batched batched) { batches[value] = batched; }

  /// For a value that all examples share: its copy at the insertion point.
  Value getUniform(Value value) const { return copies.lookupOrDefault(value); }
  SmallVector<Value> getUniforms(ValueRange values) const;
  SmallVector<OpFoldResult> getUniforms(ArrayRef<OpFoldResult> values) const;

  /// The rows of `value` if it is batched, and otherwise the value.
  Value get(Value value);
  void set(Value value, Value replacement);

  /// The value of `value` for the example `index`.
  Value getExample(OpBuilder &builder, Value value, Value index) const;

  LevelRemover &getRemover() { return remover; }
  /// Marks a failure as an error that has been reported.
  LogicalResult abort();

private:
  LogicalResult batch(Operation *op);
  LogicalResult batchElementwise(Operation *op);
  LogicalResult batchScalarOp(Operation *op);
  LogicalResult findSize(const Level &level);
  void enter(Operation *entry);
  LogicalResult leave(Operation *exit);
  void replaceShapeUses(Value value);

  const Path &path;
  LevelRemover &remover;
  OpFoldResult size;
  DenseMap<Value, Batched> batches;
  IRMapping copies;
  DenseSet<Operation *> entries, exits;
  /// The ops that run in a loop of their own.
  SmallVector<Operation *> loopedOps;
  /// The first op that could not be batched. The whole level then runs as a
  /// loop.
  Operation *unbatchableOp = nullptr;
  bool isAborted = false;
};

/// `tensor`, with its dimension `from` moved to `to`.
Value moveAxis(OpBuilder &builder, Location loc, Value tensor, int64_t from,
               int64_t to);

} // namespace mlir::tad

#endif // TENSORAD_LEVELS_BATCHENGINE_H
