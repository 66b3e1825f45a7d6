// Recognises values that are the same in every element.

#ifndef TENSORAD_DIALECT_IR_MATCHERS_H
#define TENSORAD_DIALECT_IR_MATCHERS_H

#include "mlir/IR/BuiltinAttributeInterfaces.h"
#include "mlir/IR/Value.h"
#include "llvm/ADT/APFloat.h"

#include <optional>

namespace mlir::tad {

/// The scalar that `value` holds everywhere, if it is a splat or a fill.
Value matchUniformScalar(Value value);

/// The constant that `value`, a scalar or a tensor, holds everywhere.
TypedAttr matchUniformConstant(Value value);
std::optional<APFloat> matchUniformFloat(Value value);

/// Whether `value` is a constant float zero, of either sign, everywhere.
bool isZero(Value value);

} // namespace mlir::tad

#endif // TENSORAD_DIALECT_IR_MATCHERS_H
