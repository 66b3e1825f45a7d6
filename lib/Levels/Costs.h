// What reverse mode weighs when it chooses between storing and recomputing.

#ifndef TENSORAD_LIB_LEVELS_COSTS_H
#define TENSORAD_LIB_LEVELS_COSTS_H

#include "mlir/IR/Operation.h"

namespace mlir::tad {

/// The bytes that storing `value` takes, with a guess for each dynamic size.
int64_t estimateBytes(Value value);

/// Whether `op` costs much more than writing its results does.
bool isCostly(Operation *op);

/// The tensor of which `op` reads only a part, if any. `op` may be null.
Value getPartlyReadTensor(Operation *op);

} // namespace mlir::tad

#endif // TENSORAD_LIB_LEVELS_COSTS_H
