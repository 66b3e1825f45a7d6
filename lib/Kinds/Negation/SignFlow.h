// How signs flow to a value: by its op's rules, through the body of a `linalg`
// op, or along the edges of a branch or a loop.

#ifndef TENSORAD_LIB_KINDS_NEGATION_SIGNFLOW_H
#define TENSORAD_LIB_KINDS_NEGATION_SIGNFLOW_H

#include "tensorad/Kinds/SignRules.h"

namespace mlir::tad {

/// The rules for `value`, a result or an argument of a `linalg` op's body.
SignRules getSignRules(Value value);

/// If `value` is the result of a negation, what that negates.
OpOperand *getNegatedOperand(Value value);

/// Whether `use` takes only the shape of its value.
bool ignoresSign(OpOperand &use);

/// Values that control flow fills from the same operands. All have one sign.
struct Channel {
  SmallVector<Value, 2> values;
  SmallVector<OpOperand *, 2> sources;
};

/// The channels of `op`, if it is a branch or a loop.
SmallVector<Channel> getChannels(Operation *op);

} // namespace mlir::tad

#endif // TENSORAD_LIB_KINDS_NEGATION_SIGNFLOW_H
