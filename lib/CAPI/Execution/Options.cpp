#include "Options.h"
#include "tensorad/Execution/Errors.h"

#include "mlir/CAPI/Support.h"

using namespace mlir;
using namespace mlir::tad;

static_assert(StrongZeros(MlirTadStrongZerosOn) == StrongZeros::On &&
              StrongZeros(MlirTadStrongZerosOff) == StrongZeros::Off &&
              StrongZeros(MlirTadStrongZerosCheck) == StrongZeros::Check);

llvm::Expected<CompileOptions> HostOptions::getCompileOptions() const {
  struct Range {
    StringRef name;
    int value, most;
  };
  for (auto [name, value, most] :
       {Range{"optimization level", optLevel, 3},
        Range{"number of threads", threads, BackEndOptions::mostThreads},
        Range{"mode of strong zeros", strongZeros, MlirTadStrongZerosCheck}})
    if (value < 0 || value > most)
      return makeError("the {0} is {1}, and must be from 0 to {2}", name, value,
                       most);
  CompileOptions options = rest;
  options.backEnd.reference = optLevel == 0;
  options.backEnd.threads = threads;
  options.backEnd.strongZeros = static_cast<StrongZeros>(strongZeros);
  options.collectDiagnostics = false;
  return options;
}

MlirTadCompileOptions mlirTadCompileOptionsCreate() {
  return {new HostOptions};
}

void mlirTadCompileOptionsDestroy(MlirTadCompileOptions options) {
  delete static_cast<HostOptions *>(options.ptr);
}

void mlirTadCompileOptionsSetOptLevel(MlirTadCompileOptions options,
                                      int level) {
  HostOptions::unwrap(options).optLevel = level;
}

void mlirTadCompileOptionsSetNumThreads(MlirTadCompileOptions options,
                                        int count) {
  HostOptions::unwrap(options).threads = count;
}

void mlirTadCompileOptionsSetCpu(MlirTadCompileOptions options,
                                 MlirStringRef name) {
  HostOptions::unwrap(options).rest.backEnd.cpu = unwrap(name);
}

void mlirTadCompileOptionsSetStrongZeros(MlirTadCompileOptions options,
                                         MlirTadStrongZeros mode) {
  HostOptions::unwrap(options).strongZeros = mode;
}

void mlirTadCompileOptionsEnableExplain(MlirTadCompileOptions options) {
  HostOptions::unwrap(options).rest.backEnd.explain = true;
}

void mlirTadCompileOptionsEnableBorrowedResults(MlirTadCompileOptions options) {
  HostOptions::unwrap(options).borrowsResults = true;
}

void mlirTadCompileOptionsAddDerivative(MlirTadCompileOptions options,
                                        MlirStringRef derive) {
  HostOptions::unwrap(options).derivatives.emplace_back(unwrap(derive));
}

void mlirTadCompileOptionsAddSymbol(MlirTadCompileOptions options,
                                    MlirStringRef name, void *address) {
  HostOptions::unwrap(options).rest.symbols[unwrap(name)] = address;
}

void mlirTadCompileOptionsAddSharedLibrary(MlirTadCompileOptions options,
                                           MlirStringRef path) {
  HostOptions::unwrap(options).rest.sharedLibraries.emplace_back(unwrap(path));
}
