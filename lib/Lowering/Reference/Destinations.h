// Destination-passing calls, for upstream's bufferization.

#ifndef TENSORAD_LIB_LOWERING_REFERENCE_DESTINATIONS_H
#define TENSORAD_LIB_LOWERING_REFERENCE_DESTINATIONS_H

#include "mlir/IR/BuiltinOps.h"

namespace mlir::tad {

/// Makes each `tad.destination` argument a memref that its function updates in
/// place of returning a result. A call gets a new buffer for it:
///
///   %r = call @f(%init) : (tensor<4xf32>) -> tensor<4xf32>
///
/// becomes
///
///   %m = memref.alloc() : memref<4xf32>
///   bufferization.materialize_in_destination %init in writable %m
///   call @f(%m) : (memref<4xf32>) -> ()
///   %r = bufferization.to_tensor %m restrict writable
void bufferizeDestinations(ModuleOp module);

/// Makes each `tad.forwards_to` declaration return memrefs, which its callers
/// view as new tensors. Upstream would take a result for a view of the
/// arguments: read-only, and undefined if those are all `tensor.empty`.
/// Destinations must be bufferized first.
void bufferizeForwardedResults(ModuleOp module);

/// Erases the copies of a buffer to itself that bufferization leaves where a
/// function has computed a result in its destination.
void eraseSelfCopies(ModuleOp module);

} // namespace mlir::tad

#endif // TENSORAD_LIB_LOWERING_REFERENCE_DESTINATIONS_H
