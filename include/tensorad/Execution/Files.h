// Forwards to tensorad/Arrays/Files.h.

#ifndef TENSORAD_EXECUTION_FILES_H
#define TENSORAD_EXECUTION_FILES_H

#include "tensorad/Arrays/Files.h"

#include "mlir/Support/LLVM.h"

#endif // TENSORAD_EXECUTION_FILES_H
