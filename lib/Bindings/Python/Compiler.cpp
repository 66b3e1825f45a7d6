#include "Compiler.h"
#include "Execution/Entry/Selection.h"
#include "tensorad/Execution/Source.h"
#include "tensorad/Pipelines/Pipelines.h"
#include "tensorad/Runtime/Fork.h"

#include "mlir/InitAllDialects.h"
#include "mlir/InitAllExtensions.h"
#include "mlir/InitAllPasses.h"
#include "mlir/Pass/PassRegistry.h"

#include <mutex>

namespace mlir::tad::python {

using Job = function_ref<llvm::Error(ModuleOp, DiagnosticCollector &)>;

/// Parses `source` in a context of its own, and passes it to `job`. The
/// diagnostics that `job` leaves become `warnings`.
static llvm::Error withModule(Source source, std::string &warnings, Job job) {
  auto run = [&]() -> llvm::Error {
    tensorad::runtime::ForkGuard guard;
    DialectRegistry registry;
    registerAllDialects(registry);
    registerAllExtensions(registry);
    registerTensorAD(registry);
    MLIRContext context(registry);
    context.printOpOnDiagnostic(false);
    llvm::SourceMgr sources;
    auto module = loadModule(
        llvm::MemoryBuffer::getMemBufferCopy(source.contents, source.name),
        context, sources);
    if (!module)
      return module.takeError();
    DiagnosticCollector diagnostics(&context, &sources);
    llvm::Error error = job(**module, diagnostics);
    warnings = toString(diagnostics.takeError());
    return error;
  };
  std::optional<llvm::Error> result;
  runOnDeepStack([&] { result.emplace(run()); });
  return std::move(*result);
}

/// The last `numResiduals` results may be borrowed.
static llvm::Expected<Image> generateImage(FunctionOpInterface function,
                                           size_t numResiduals,
                                           const CompileOptions &options,
                                           DiagnosticCollector &diagnostics) {
  FailureOr<CompilableFunction> compilable = makeCompilable(function);
  if (failed(compilable))
    return diagnostics.takeError();
  Image image;
  if (numResiduals > 0)
    image.borrowed =
        removeBorrowedResults(compilable->function, compilable->written,
                              function.getNumResults() - numResiduals);
  if (llvm::Error error = Signature::get(*compilable).moveInto(image.signature))
    return error;
  if (llvm::Error error =
          generateObject(compilable->function, options).moveInto(image.object))
    return handleErrors(std::move(error), [&](const DiagnosticError &) {
      return diagnostics.takeError();
    });
  return image;
}

llvm::Expected<std::vector<Image>>
generateImages(Source source, StringRef function,
               ArrayRef<std::string> derivatives, BackEndOptions backEnd,
               std::string &warnings) {
  std::vector<Image> images;
  auto job = [&](ModuleOp module,
                 DiagnosticCollector &diagnostics) -> llvm::Error {
    auto selection = selectFunction(module, function, derivatives, diagnostics);
    if (!selection)
      return selection.takeError();
    CompileOptions options;
    options.backEnd = backEnd;
    options.backEnd.strongZeros =
        selection->strongZeros.value_or(backEnd.strongZeros);
    options.collectDiagnostics = false;
    auto add = [&](FunctionOpInterface entry, size_t numResiduals) {
      return generateImage(entry, numResiduals, options, diagnostics)
          .moveInto(images.emplace_back());
    };
    std::optional<SplitPair> &pair = selection->pair;
    if (!pair || selection->entry.getName() == function.ltrim('@'))
      return add(selection->entry, 0);
    if (llvm::Error error = add(pair->forward, pair->numResiduals))
      return error;
    return add(pair->backward, 0);
  };
  if (llvm::Error error = withModule(source, warnings, job))
    return error;
  return images;
}

llvm::Expected<std::string> runPipeline(Source source, StringRef pipeline,
                                        bool printsLocations,
                                        std::string &warnings) {
  std::string text;
  auto job = [&](ModuleOp module,
                 DiagnosticCollector &diagnostics) -> llvm::Error {
    static std::once_flag once;
    std::call_once(once, [] {
      registerAllPasses();
      registerTensorADPasses();
    });
    // As `--pass-pipeline` takes it, or else only the list of passes.
    StringRef passes = pipeline.trim();
    if (passes.ends_with(")") && passes.consume_front("builtin.module("))
      passes = passes.drop_back();
    PassManager manager(module->getName(), PassManager::Nesting::Implicit);
    std::string problem;
    llvm::raw_string_ostream problems(problem);
    if (failed(parsePassPipeline(passes, manager, problems)))
      return makeError("{0}", StringRef(problem).rtrim());
    if (failed(manager.run(module)))
      return diagnostics.takeError();
    llvm::raw_string_ostream stream(text);
    module.print(stream, OpPrintingFlags().enableDebugInfo(printsLocations));
    return llvm::Error::success();
  };
  if (llvm::Error error = withModule(source, warnings, job))
    return error;
  return text;
}

} // namespace mlir::tad::python
