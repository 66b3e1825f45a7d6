// Where a compiled function spends its time.

#ifndef TENSORAD_EXECUTION_PROFILE_H
#define TENSORAD_EXECUTION_PROFILE_H

#include "tensorad/Execution/Executable.h"

namespace mlir::tad {

/// Calls `executable` repeatedly, and prints the time of each kernel with its
/// source lines, the slowest first. It must have been compiled with the option
/// `profile`. Only one profile may be taken at a time.
llvm::Error printProfile(const Executable &executable,
                         ArrayRef<Array> arguments, raw_ostream &os);

/// What such an executable calls before and after each kernel. `label` is the
/// kernel's name, a tab, and its source lines.
int64_t beginProfiledKernel();
void endProfiledKernel(const char *label, int64_t start);

} // namespace mlir::tad

#endif // TENSORAD_EXECUTION_PROFILE_H
