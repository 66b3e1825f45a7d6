// `mlir-opt`, with the `tad` dialect and its passes.

#include "tensorad/Arrays/Files.h"
#include "tensorad/Execution/Errors.h"
#include "tensorad/Execution/Source.h"
#include "tensorad/Pipelines/Pipelines.h"

#include "mlir/InitAllDialects.h"
#include "mlir/InitAllExtensions.h"
#include "mlir/InitAllPasses.h"
#include "mlir/Tools/mlir-opt/MlirOptMain.h"
#include "llvm/Support/InitLLVM.h"
#include "llvm/Support/Process.h"

using namespace mlir;
using namespace mlir::tad;

namespace {
/// The options on the command line. An error's notes are often what explains
/// it, so they are shown unless their flag is given.
struct Config : MlirOptMainConfig {
  Config() : MlirOptMainConfig(createFromCLOptions()) {
    llvm::cl::Option *flag = llvm::cl::getRegisteredOptions().lookup(
        "mlir-disable-diagnostic-notes");
    if (!flag || flag->getNumOccurrences() == 0)
      disableDiagnosticNotesFlag = false;
  }

  /// Whether a dialect that is not linked is sure to end the run.
  bool needsLinkedDialects() const {
    return !shouldAllowUnregisteredDialects() && !shouldVerifyDiagnostics() &&
           getIrdlFile().empty() && inputSplitMarker().empty();
  }
};
} // namespace

static llvm::Error optimize(StringRef inputPath, StringRef outputPath,
                            DialectRegistry &registry, const Config &config) {
  if (inputPath == "-" && llvm::sys::Process::StandardInIsUserInput())
    llvm::errs() << "(reading the standard input; end it with Ctrl-D)\n";
  auto source = readSource(inputPath, registry);
  if (!source)
    return source.takeError();
  llvm::MemoryBufferRef text = **source;
  // `MlirOptMain` prints its errors itself, so it cannot be left to find this.
  if (config.needsLinkedDialects())
    if (llvm::Error error = checkDialects(text, registry))
      return error;

  std::string result;
  llvm::raw_string_ostream stream(result);
  if (failed(MlirOptMain(stream, llvm::MemoryBuffer::getMemBuffer(text),
                         registry, config)))
    return llvm::make_error<DiagnosticError>("");

  OutputFiles outputs;
  if (llvm::Error error = outputs.add(outputPath, result))
    return error;
  return outputs.commit();
}

int main(int argc, char **argv) {
  DialectRegistry registry;
  registerAllDialects(registry);
  registerAllExtensions(registry);
  registerTensorAD(registry);
  registerAllPasses();
  registerTensorADPasses();
  llvm::cl::AddExtraVersionPrinter(
      [](raw_ostream &os) { os << "TensorAD " TENSORAD_VERSION "\n"; });
  auto [input, output] = registerAndParseCLIOptions(
      argc, argv, "Automatic differentiation for MLIR\n", registry);

  Config config;
  if (config.shouldShowDialects() || config.shouldListPasses())
    return asMainReturnCode(MlirOptMain(argc, argv, input, output, registry));
  llvm::InitLLVM llvm(argc, argv);
  return runTool("tensor-opt",
                 [&] { return optimize(input, output, registry, config); });
}
