// Recognizes the tapes that a nest of loops passes on.

#ifndef TENSORAD_LIB_RULES_CONTROLFLOW_TAPES_H
#define TENSORAD_LIB_RULES_CONTROLFLOW_TAPES_H

#include "mlir/IR/Value.h"

namespace mlir::tad {

/// The tape to which the op that gives `tape` only appends, or null. That op
/// may be a loop or a branch.
Value getExtendedTape(Value tape);

/// Whether a loop's body only appends to `argument` to get `yielded`.
bool isExtensionOf(Value yielded, BlockArgument argument);

} // namespace mlir::tad

#endif // TENSORAD_LIB_RULES_CONTROLFLOW_TAPES_H
