// Reverse mode: linearize, split the linear ops from the others, transpose.

#ifndef TENSORAD_LEVELS_REVERSE_H
#define TENSORAD_LEVELS_REVERSE_H

#include "tensorad/Levels/Path.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"

namespace mlir::tad {

class LevelRemover;

LogicalResult removeReverseLevel(const Level &level, Path &path,
                                 LevelRemover &remover);

/// Builds the transpose of `function`, a custom rule that `user` names.
///
///   function: (residuals, a) -> b    transposed: (residuals, ct b) -> ct a
///
/// `sizes` are those of each linear argument. A cotangent may be null. It is an
/// error if the function is external, or not linear in those arguments.
FailureOr<SmallVector<Value>>
transposeFunction(OpBuilder &builder, Operation *user, func::FuncOp function,
                  ValueRange residuals,
                  ArrayRef<SmallVector<OpFoldResult>> sizes,
                  ArrayRef<Value> cotangents);

/// An input of a linear computation that will be transposed and never run.
Value createPlaceholder(OpBuilder &builder, Location loc, Type type,
                        ArrayRef<OpFoldResult> sizes);
bool isPlaceholder(Operation *op);

/// Records the sizes of `linear` in a `tad.shape_note`, if it has dynamic ones
/// and no note yet. The transpose needs them, and never computes `linear`.
void noteShape(OpBuilder &builder, Value linear, ArrayRef<OpFoldResult> sizes);
/// The sizes that `noteShape` has recorded for `linear`, if any.
std::optional<SmallVector<OpFoldResult>> findNotedShape(Value linear);

} // namespace mlir::tad

#endif // TENSORAD_LEVELS_REVERSE_H
