// Compiles a function, or a derivative of it, and runs it.

#include "Execution/Entry/Selection.h"
#include "Values.h"
#include "tensorad/Execution/Benchmark.h"
#include "tensorad/Execution/Emit.h"
#include "tensorad/Execution/Errors.h"
#include "tensorad/Execution/GradientCheck.h"
#include "tensorad/Execution/Profile.h"
#include "tensorad/Execution/Source.h"
#include "tensorad/Pipelines/Pipelines.h"

#include "mlir/InitAllDialects.h"
#include "mlir/InitAllExtensions.h"
#include "llvm/Support/InitLLVM.h"
#include "llvm/Support/JSON.h"

#include <chrono>

using namespace mlir;
using namespace mlir::tad;
namespace cl = llvm::cl;

namespace {
struct Flags {
  cl::OptionCategory category{"tensor-run options"};
  cl::opt<std::string> program{cl::Positional, cl::desc("<program.mlir, or ->"),
                               cl::cat(category)};
  cl::opt<std::string> function{
      "function", cl::value_desc("name"), cl::cat(category),
      cl::desc("The function; by default main, or the only public one")};
  cl::list<std::string> derive{
      "derive", cl::value_desc("options"), cl::cat(category),
      cl::desc("Run a derivative, as in \"mode=grad wrt=0\"; may be repeated")};
  cl::list<std::string> inputs{
      "input", cl::value_desc("value"), cl::cat(category),
      cl::desc("An argument: 0.5, [[1,2],[3,4]], 2xf32=1 2, array([1, 2]), "
               "@x.npy, @x.npz:name, @x.npz for all of its arrays, "
               "@w.safetensors:name, or 2x2xf32=@x.bin for raw bytes")};
  cl::list<std::string> outputs{
      "output", cl::value_desc("place"), cl::cat(category),
      cl::desc("Where a result goes: @y.npy, - to print it, or nothing to "
               "discard it; one @y.npz takes them all")};
  cl::opt<unsigned> threads{
      "threads", cl::value_desc("count"), cl::cat(category),
      cl::desc("Threads for large kernels; by default OMP_NUM_THREADS, "
               "or else every available core")};
  cl::opt<bool> reference{
      "O0", cl::cat(category),
      cl::desc("Use upstream's scalar loops, not the tuned back end")};
  cl::opt<std::string> cpu{
      "mcpu", cl::value_desc("name"), cl::cat(category),
      cl::desc("The processor to compile for; by default this one")};
  cl::opt<StrongZeros> strongZeros{
      "strong-zeros", cl::init(StrongZeros::On), strongZerosValues(),
      cl::cat(category),
      cl::desc("What the chain rule makes of zero times a non-finite")};
  cl::list<std::string> sharedLibraries{
      "shared-libs", cl::value_desc("paths"), cl::CommaSeparated,
      cl::cat(category), cl::desc("Libraries that define external functions")};
  cl::opt<bool> checkGradients{
      "check-gradients", cl::cat(category),
      cl::desc("Compare reverse mode with central differences")};
  cl::opt<bool> benchmark{
      "benchmark", cl::cat(category),
      cl::desc("Print the time of a call and of compiling, as JSON")};
  cl::opt<double> benchmarkSeconds{
      "benchmark-seconds", cl::init(0.5), cl::cat(category),
      cl::desc("For how long --benchmark calls the function")};
  cl::opt<bool> profile{
      "profile", cl::cat(category),
      cl::desc("Print the time of each kernel, with its source lines")};
  cl::opt<bool> explain{
      "explain", cl::cat(category),
      cl::desc("Say what the back end decides at each op, and why")};
  cl::opt<std::string> emit{
      "emit", cl::value_desc("path"), cl::cat(category),
      cl::desc("Write a library (.so) or an object (.o), and its C header")};

  bool emits() const { return emit.getNumOccurrences() > 0; }
  bool runs() const {
    return !emits() || !inputs.empty() || !outputs.empty() || checkGradients ||
           benchmark || profile;
  }
};
} // namespace

/// Calls the function on copies of its donated arguments.
static llvm::Error callOnCopies(const Executable &executable,
                                SmallVector<Array> arguments,
                                SmallVectorImpl<Array> &results) {
  for (auto [slot, argument] :
       llvm::zip(executable.getSignature().arguments, arguments))
    if (slot.isDonated)
      if (llvm::Error error = argument.clone().moveInto(argument))
        return error;
  return executable.call(arguments, results);
}

/// Checks the gradient. The report of a success goes to `os`. That of a failure
/// is printed at once, because a failed run writes none of its outputs.
static llvm::Error check(const Selection &selection, ArrayRef<Array> arguments,
                         CompileOptions options, raw_ostream &os) {
  using Verdict = GradientReport::Verdict;
  // The check compiles functions of its own, which the user did not ask about.
  options.backEnd.explain = false;
  auto checked = getCompilable(selection.checked, options);
  if (!checked)
    return checked.takeError();
  SmallVector<Array> point =
      llvm::map_to_vector(selection.checkedArguments, [&](unsigned position) {
        return arguments[position];
      });
  llvm::Expected<GradientReport> report =
      checkGradients(checked->function, point, selection.wrt, options,
                     /*isSplit=*/selection.pair.has_value());
  if (!report)
    return report.takeError();
  size_t unclear = report->count(Verdict::Unclear);
  size_t unknown = unclear + report->count(Verdict::NotFinite);
  bool differs = report->count(Verdict::Differs) > 0;
  if (!differs && (unknown == 0 || unknown < report->entries.size())) {
    report->print(os);
    return llvm::Error::success();
  }
  report->print(llvm::outs());
  llvm::outs().flush();
  llvm::outs().clear_error();
  if (differs)
    return makeError("the gradient of @{0} does not match central differences",
                     report->function);
  return makeError("@{0} {1} near these inputs, so its gradient cannot be "
                   "checked",
                   report->function,
                   unclear > 0 ? "jumps, or changes too little for its size,"
                               : "is not finite");
}

static llvm::Error benchmark(const Executable &executable,
                             ArrayRef<Array> arguments, double seconds,
                             double compileSeconds,
                             const CompileOptions &options, raw_ostream &os) {
  llvm::Expected<Timing> timing = timeCalls(executable, arguments, seconds);
  if (!timing)
    return timing.takeError();
  os << llvm::formatv(
      R"({{"function": {0}, "seconds": {1:e3}, "fastest_seconds": {2:e3}, )"
      R"("compile_seconds": {3:f4}, "calls": {4}, "threads": {5}})"
      "\n",
      llvm::json::Value(llvm::json::fixUTF8(executable.getSignature().name)),
      timing->median, timing->fastest, compileSeconds, timing->calls,
      options.backEnd.reference ? 1 : options.backEnd.getNumThreads());
  return llvm::Error::success();
}

static llvm::Error execute(const Selection &selection, const Flags &flags,
                           const CompileOptions &options, OutputFiles &files) {
  auto entry = getCompilable(selection.entry, options);
  if (!entry)
    return entry.takeError();
  // Check the inputs and outputs first, since compiling may take long.
  llvm::Expected<Signature> signature = Signature::get(*entry);
  if (!signature)
    return signature.takeError();
  if (llvm::Error error = checkOutputs(flags.outputs, *signature))
    return error;
  auto inputs = readInputs(flags.inputs, *signature);
  if (!inputs)
    return inputs.takeError();
  ArrayRef<Array> arguments = *inputs;

  auto start = std::chrono::steady_clock::now();
  auto executable = Executable::compile(entry->function, options);
  if (!executable)
    return executable.takeError();
  std::chrono::duration<double> compileTime =
      std::chrono::steady_clock::now() - start;
  SmallVector<Array> results;
  // Only the gradient check needs the arguments as they were.
  if (llvm::Error error =
          flags.checkGradients
              ? callOnCopies(*executable, SmallVector<Array>(arguments),
                             results)
              : executable->call(arguments, results))
    return error;

  // The line of JSON is all that a benchmark prints on the standard output.
  std::string text;
  llvm::raw_string_ostream printed(text);
  if (llvm::Error error = addOutputs(
          flags.outputs, results, files,
          flags.benchmark || flags.profile ? llvm::nulls() : printed))
    return error;
  if (flags.checkGradients) {
    raw_ostream &errors = llvm::errs();
    if (llvm::Error error = check(selection, arguments, options,
                                  flags.benchmark ? errors : printed))
      return error;
  }
  if (flags.benchmark)
    if (llvm::Error error =
            benchmark(*executable, arguments, flags.benchmarkSeconds,
                      compileTime.count(), options, printed))
      return error;
  if (flags.profile)
    if (llvm::Error error = printProfile(*executable, arguments, printed))
      return error;
  return files.add("-", text);
}

static llvm::Error run(Flags &flags) {
  if (flags.program.empty())
    return makeError("no program is given; see tensor-run --help");
  if (flags.threads > BackEndOptions::mostThreads)
    return makeError("--threads is at most {0}", BackEndOptions::mostThreads);
  if (!std::isfinite(flags.benchmarkSeconds) || flags.benchmarkSeconds < 0)
    return makeError("--benchmark-seconds needs a time of zero or more");

  if (flags.profile && (flags.reference || flags.benchmark))
    return makeError("--profile cannot be combined with {0}",
                     flags.reference ? "-O0, which has no kernels"
                                     : "--benchmark, which it would slow down");
  if (flags.explain && flags.reference)
    return makeError(
        "--explain cannot be combined with -O0, which makes no cost decisions");

  DialectRegistry registry;
  registerAllDialects(registry);
  registerAllExtensions(registry);
  registerTensorAD(registry);
  MLIRContext context(registry);
  context.printOpOnDiagnostic(false);
  llvm::SourceMgr sources;
  auto module = loadModule(flags.program, context, sources);
  if (!module)
    return module.takeError();
  llvm::Expected<Selection> selection = [&] {
    DiagnosticCollector diagnostics(&context, &sources);
    return selectFunction(**module, flags.function, flags.derive, diagnostics);
  }();
  if (!selection)
    return selection.takeError();

  CompileOptions options;
  options.backEnd = {flags.reference, flags.threads, flags.cpu,
                     selection->strongZeros.value_or(flags.strongZeros)};
  options.backEnd.profile = flags.profile;
  options.backEnd.explain = flags.explain;
  llvm::append_range(options.sharedLibraries, flags.sharedLibraries);
  options.sources = &sources;
  OutputFiles files;
  if (flags.runs())
    if (llvm::Error error = execute(*selection, flags, options, files))
      return error;
  if (flags.emits()) {
    // A library starts threads, and needs OpenMP, only when it is asked to.
    if (flags.threads.getNumOccurrences() == 0)
      options.backEnd.threads = 1;
    if (llvm::Error error =
            selection->pair
                ? emitLibrary(*selection->pair, flags.emit, options, files)
                : emitLibrary(selection->entry, flags.emit, options, files))
      return error;
  }
  if (llvm::Error error = files.commit())
    return error;
  warnOfMisleadingNames(flags.outputs);
  return llvm::Error::success();
}

int main(int argc, char **argv) {
  llvm::InitLLVM llvm(argc, argv);
  // Join `--input @x.npy` into one word, or LLVM would read `x.npy` as a
  // response file.
  std::vector<std::string> words;
  for (StringRef word : ArrayRef(argv, argc)) {
    if (word.starts_with("@") && !words.empty() &&
        llvm::is_contained({"input", "output"},
                           StringRef(words.back()).ltrim('-')))
      words.back() += "=" + word.str();
    else
      words.push_back(word.str());
  }
  auto pointers = llvm::map_to_vector(
      words, [](const std::string &word) { return word.c_str(); });

  // Debian's libLLVM has an internal option of this name.
  if (cl::Option *taken = cl::getRegisteredOptions().lookup("threads"))
    taken->removeArgument();
  Flags flags;
  cl::AddExtraVersionPrinter(
      [](raw_ostream &os) { os << "TensorAD " TENSORAD_VERSION "\n"; });
  cl::HideUnrelatedOptions(flags.category);
  cl::ParseCommandLineOptions(
      static_cast<int>(pointers.size()), pointers.data(),
      "Compiles a function, or a derivative of it, and runs it\n");
  return runTool("tensor-run", [&] { return run(flags); });
}
