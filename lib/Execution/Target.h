// The processor that code is generated for.

#ifndef TENSORAD_LIB_EXECUTION_TARGET_H
#define TENSORAD_LIB_EXECUTION_TARGET_H

#include "tensorad/Pipelines/BackEnd.h"

#include "llvm/Support/Error.h"
#include "llvm/Target/TargetMachine.h"

namespace mlir::tad {

/// Registers this machine's architecture with LLVM, once.
void initializeTarget();

llvm::Expected<std::unique_ptr<llvm::TargetMachine>>
createTargetMachine(const BackEndOptions &options);

/// Fails if code for the target may hold instructions that this machine lacks.
llvm::Error checkRunsOnHost(const BackEndOptions &options);

} // namespace mlir::tad

#endif // TENSORAD_LIB_EXECUTION_TARGET_H
