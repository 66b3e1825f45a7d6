// The values that a tape has as it is written and passed on.

#ifndef TENSORAD_LIB_LOWERING_TOLINALG_TAPES_VERSIONS_H
#define TENSORAD_LIB_LOWERING_TOLINALG_TAPES_VERSIONS_H

#include "mlir/IR/Operation.h"
#include "llvm/ADT/SetVector.h"

namespace mlir::tad {

struct TapeVersions {
  SetVector<Value> values;
  /// The records and the `tensor.insert_slice`s of adjacent entries.
  SmallVector<Operation *> writes;
  /// The users that are neither these, nor loops and branches that pass it on.
  SmallVector<Operation *> readers;
  /// Whether no loop or branch gives another tensor in its place.
  bool isAlone = true;
};

/// Follows a tape from some of its `uses`, as far as the results of `last`,
/// which may be null.
TapeVersions followTape(ArrayRef<OpOperand *> uses, Operation *last);

} // namespace mlir::tad

#endif // TENSORAD_LIB_LOWERING_TOLINALG_TAPES_VERSIONS_H
