// Finds the reads whose elements a nest of loops never overwrites afterwards.
// Reverse mode reads those again from the nest's result, and stores nothing:
//
//   %l = scf.for %i iter_args(%a = %x) {
//     scf.for %k = 0 to %i { ... tensor.extract %a[%k] ... }   // is %l[%k]
//     yield tensor.insert %y into %a[%i]
//   }

#ifndef TENSORAD_LIB_RULES_CONTROLFLOW_FINALREADS_H
#define TENSORAD_LIB_RULES_CONTROLFLOW_FINALREADS_H

#include "tensorad/Levels/Linearity.h"

namespace mlir::tad {

/// While this lives, each such read in `op` names the result of `root`, so it
/// is free to recompute, and its copies read that result. `root` may be null.
class FinalReads {
public:
  FinalReads(Operation *op, Operation *root, const Linearity &linearity);
  FinalReads(const FinalReads &) = delete;
  FinalReads &operator=(const FinalReads &) = delete;
  ~FinalReads();

private:
  /// Each read, and the tensor that it names otherwise.
  SmallVector<std::pair<Operation *, Value>> redirected;
};

} // namespace mlir::tad

#endif // TENSORAD_LIB_RULES_CONTROLFLOW_FINALREADS_H
