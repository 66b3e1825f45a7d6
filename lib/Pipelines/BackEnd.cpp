#include "tensorad/Pipelines/BackEnd.h"
#include "Lowering/ToLinalg/Tapes/Presize.h"
#include "tensorad/Dialect/Transforms/Buffers/Passes.h"
#include "tensorad/Dialect/Transforms/Raising/Passes.h"
#include "tensorad/Lowering/BackEndPasses.h"
#include "tensorad/Lowering/CPU/Passes.h"
#include "tensorad/Lowering/ToLinalg.h"
#include "tensorad/Pipelines/Pipelines.h"

#include "mlir/Pass/PassRegistry.h"
#include "llvm/Support/Process.h"
#include "llvm/Support/Threading.h"

namespace mlir::tad {

unsigned BackEndOptions::getNumThreads() const {
  if (threads > 0)
    return threads;
  // The variable may list a count for each level of nesting.
  std::string counts =
      llvm::sys::Process::GetEnv("OMP_NUM_THREADS").value_or("");
  if (unsigned count = 0;
      !StringRef(counts).split(',').first.trim().getAsInteger(10, count) &&
      count > 0)
    return std::min(count, mostThreads);
  return llvm::hardware_concurrency().compute_thread_count();
}

void buildToLoopsPipeline(OpPassManager &manager,
                          const BackEndOptions &options) {
  manager.addPass(createEraseUnreachableBlocksPass());
  manager.addPass(createRenameReservedPass());
  manager.addPass(createLowerTosaPass());
  manager.addPass(createCheckArgumentsPass());
  if (!options.reference)
    manager.addPass(createRaiseLoopsPass({.explain = options.explain}));
  buildAutodiffPipeline(manager, options.strongZeros);
  manager.addPass(createLiftAliasesPass());
  if (options.hosted)
    manager.addPass(createKeepCAllocatorPass());
  manager.addPass(createLowerNumericalPass({.tuned = !options.reference}));
  // The gradient of a loop that stays, such as a scatter, may be a kernel.
  if (!options.reference)
    manager.addPass(createRaiseLoopsPass());
  else
    manager.addPass(createPresizeTapesPass());
  manager.addPass(
      createLowerToLinalgPass({options.strongZeros, /*forKernels=*/true}));
  manager.addNestedPass<func::FuncOp>(createInsertChecksPass());
  if (!options.reference)
    buildCpuPipeline(manager,
                     {options.targetsHost() ? "" : options.cpu, options.triple,
                      options.getNumThreads(), options.explain});
  if (options.profile)
    manager.addPass(createCpuProfilePass());
  // After the tuned path, this has only `linalg` ops on memrefs to lower.
  manager.addPass(createReferenceLoopsPass());
}

void buildToLLVMPipeline(OpPassManager &manager,
                         const BackEndOptions &options) {
  buildToLoopsPipeline(manager, options);
  manager.addPass(
      createLoopsToLLVMPass({options.getNumThreads(), options.hosted}));
}

namespace {
struct BackEndFlags : PassPipelineOptions<BackEndFlags> {
  Option<unsigned> optLevel{
      *this, "opt-level",
      llvm::cl::desc("0 for upstream's scalar loops, else the tuned path"),
      llvm::cl::init(2)};
  Option<unsigned> threads{
      *this, "threads",
      llvm::cl::desc("Threads for large kernels; 0 for OMP_NUM_THREADS, or "
                     "else every available core"),
      llvm::cl::init(1)};
  Option<std::string> cpu{
      *this, "mcpu",
      llvm::cl::desc("The target processor; by default this one")};
  Option<std::string> triple{
      *this, "mtriple",
      llvm::cl::desc("The target triple; by default this machine's")};
  Option<StrongZeros> strongZeros{
      *this, "strong-zeros",
      llvm::cl::desc("What the chain rule makes of zero times a non-finite"),
      llvm::cl::init(StrongZeros::On), strongZerosValues()};
  Option<bool> explain{
      *this, "explain",
      llvm::cl::desc("Emit a remark for each cost decision of the tuned path"),
      llvm::cl::init(false)};

  BackEndOptions get() const {
    return {.reference = optLevel == 0,
            .threads = threads,
            .cpu = cpu,
            .strongZeros = strongZeros,
            .triple = triple,
            .explain = explain};
  }
};
} // namespace

void registerBackEndPipelines() {
  registerBackEndPasses();
  registerCpuPasses();
  registerRaisingPasses();
  PassPipelineRegistration<BackEndFlags>(
      "tad-to-loops", "Compile for the CPU, as far as loops over buffers",
      [](OpPassManager &manager, const BackEndFlags &flags) {
        buildToLoopsPipeline(manager, flags.get());
      });
  PassPipelineRegistration<BackEndFlags>(
      "tad-to-llvm", "Compile for the CPU, as far as the LLVM dialect",
      [](OpPassManager &manager, const BackEndFlags &flags) {
        buildToLLVMPipeline(manager, flags.get());
      });
}

} // namespace mlir::tad
