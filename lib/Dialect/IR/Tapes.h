// The attribute that reverse mode gives the records of a nest of loops.

#ifndef TENSORAD_LIB_DIALECT_IR_TAPES_H
#define TENSORAD_LIB_DIALECT_IR_TAPES_H

#include "llvm/ADT/StringRef.h"

namespace mlir::tad {

/// On a `tad.record`: the entry follows all that have been written to be read,
/// and an example that skips this record never reads it. So under a batch level
/// the record needs no mask.
constexpr llvm::StringLiteral kAppendAttrName = "tad.append";

} // namespace mlir::tad

#endif // TENSORAD_LIB_DIALECT_IR_TAPES_H
