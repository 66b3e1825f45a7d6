// The pipelines of the CPU back end.

#ifndef TENSORAD_PIPELINES_BACKEND_H
#define TENSORAD_PIPELINES_BACKEND_H

#include "tensorad/Dialect/StrongZeros.h"

#include "mlir/Pass/PassManager.h"

namespace mlir::tad {

struct BackEndOptions {
  static constexpr unsigned mostThreads = 4096;

  /// `-O0`: upstream's scalar loops, the oracle for the tuned path.
  bool reference = false;
  /// The threads that a large kernel may use; 0 for the default.
  unsigned threads = 1;
  /// LLVM's name of the processor. Empty, `native` or `host` for this one.
  std::string cpu;
  StrongZeros strongZeros = StrongZeros::On;
  /// Allocate and report errors through the runtime, not the C library.
  bool hosted = false;
  /// Time each kernel of the tuned path, for `printProfile`.
  bool profile = false;
  /// The target triple, if the caller generates code for another machine.
  std::string triple = {};
  /// Emit a remark for each cost decision of the tuned path.
  bool explain = false;

  bool targetsHost() const {
    return cpu.empty() || cpu == "native" || cpu == "host";
  }
  /// `threads`, or for 0 the count in `OMP_NUM_THREADS`, or if that has none
  /// the cores in this process's affinity mask.
  unsigned getNumThreads() const;
};

/// `--tad-to-loops`: `--tad-to-linalg`, run-time checks, then loops on buffers.
void buildToLoopsPipeline(OpPassManager &manager,
                          const BackEndOptions &options);

/// `--tad-to-llvm`: `--tad-to-loops`, then the LLVM dialect.
void buildToLLVMPipeline(OpPassManager &manager, const BackEndOptions &options);

/// Registers these pipelines and the passes in them.
void registerBackEndPipelines();

} // namespace mlir::tad

#endif // TENSORAD_PIPELINES_BACKEND_H
