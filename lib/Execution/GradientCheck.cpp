#include "tensorad/Execution/GradientCheck.h"
#include "Differences.h"
#include "Widen.h"
#include "tensorad/Dialect/Ops.h"
#include "tensorad/Execution/Errors.h"
#include "tensorad/Lowering/ToLinalg.h"
#include "tensorad/Pipelines/Derive.h"

#include "mlir/Dialect/Utils/IndexingUtils.h"
#include "mlir/Transforms/Passes.h"

#include <cmath>
#include <random>
#include <set>

namespace mlir::tad {

using Verdict = GradientReport::Verdict;

/// An argument with more entries than this is sampled.
constexpr int64_t mostEntries = 128;
constexpr size_t tableRows = 8;

namespace {
/// A copy of a function, in a module with only what it uses.
struct Program {
  Program clone() const {
    OwningOpRef<ModuleOp> copy = module.get().clone();
    auto same =
        copy->lookupSymbol<func::FuncOp>(SymbolTable::getSymbolName(function));
    return {std::move(copy), same};
  }

  OwningOpRef<ModuleOp> module;
  func::FuncOp function;
};

class Checker {
public:
  Checker(ArrayRef<unsigned> wrt, const CompileOptions &options)
      : wrt(wrt), options(options) {}

  /// Compiles the programs, and evaluates them at `point`.
  llvm::Error start(func::FuncOp function, ArrayRef<Array> point);
  /// Checks the gradient by argument `wrt[index]`.
  llvm::Error checkArgument(size_t index, GradientReport &report);

private:
  llvm::Expected<SmallVector<Array>> chooseWeights(ArrayRef<Array> results,
                                                   const Signature &signature);
  llvm::Expected<SmallVector<Array>> differentiate(const Program &program);
  std::set<int64_t> choosePositions(const Array &gradient);
  Judgement compare(size_t index, int64_t position, double gradient,
                    Tolerance tolerance);
  llvm::Expected<Judgement> judge(size_t index, int64_t position,
                                  Tolerance tolerance);

  ArrayRef<unsigned> wrt;
  const CompileOptions &options;
  std::mt19937_64 random{0}; // NOLINT(bugprone-random-generator-seed)
  /// The copy whose differences are taken.
  Program wide;
  std::optional<Objective> objective;
  /// The rounding errors of the narrowest floats in the function and its copy.
  double epsilon = 0, wideEpsilon = 0;
  /// Those of the copy are computed only when an entry disagrees.
  SmallVector<Array> gradients, wideGradients;
  double largestWideGradient = 0;
};
} // namespace

static llvm::Expected<Program> isolate(func::FuncOp original,
                                       const CompileOptions &options) {
  Program program{original->getParentOfType<ModuleOp>().clone(), nullptr};
  program.function =
      program.module->lookupSymbol<func::FuncOp>(original.getSymName());
  // The arguments are used again and again.
  for (unsigned i = 0; i < original.getNumArguments(); ++i)
    program.function.removeArgAttr(i, TadDialect::kDonatedAttrName);
  for (auto symbol : program.module->getOps<SymbolOpInterface>())
    symbol.setPrivate();
  program.function.setPublic();

  DiagnosticCollector diagnostics(original.getContext(), options.sources);
  PassManager passes(original.getContext());
  passes.addPass(createSymbolDCEPass());
  // TOSA has no f64.
  passes.addPass(createLowerTosaPass());
  if (failed(passes.run(*program.module)))
    return diagnostics.takeError();
  return program;
}

/// Copies of `arrays`, with the element types that `signature` takes.
static llvm::Expected<SmallVector<Array>>
convertArguments(const Signature &signature, ArrayRef<Array> arrays) {
  if (llvm::Error error = signature.checkArgumentCount(arrays.size()))
    return error;
  SmallVector<Array> copies;
  for (auto [slot, array] : llvm::zip(signature.arguments, arrays)) {
    llvm::Expected<Array> copy = slot.type.dtype == array.getDType()
                                     ? array.clone()
                                     : array.convert(slot.type.dtype);
    if (!copy)
      return copy.takeError();
    copies.push_back(std::move(*copy));
  }
  return copies;
}

/// The weights have the types of `signature`'s results, so that the function
/// and its copy get equal ones.
llvm::Expected<SmallVector<Array>>
Checker::chooseWeights(ArrayRef<Array> results, const Signature &signature) {
  bool isScalar = results.size() == 1 && results[0].getNumElements() == 1;
  SmallVector<Array> weights;
  for (auto [result, slot] : llvm::zip(results, signature.results)) {
    Array &weight = weights.emplace_back();
    if (!isFloat(slot.type.dtype))
      continue;
    if (llvm::Error error =
            Array::allocate({slot.type.dtype, result.getType().shape})
                .moveInto(weight))
      return error;
    // None is near zero, where it would hide a result.
    for (int64_t i = 0; i < weight.getNumElements(); ++i) {
      double size = 0.5 + (static_cast<double>(random() % 1024) / 1024);
      double sign = random() % 2 == 0 ? 1 : -1;
      weight.set(i, isScalar ? 1 : sign * size);
    }
  }
  return weights;
}

/// The gradients of the objective, by reverse mode on `original`.
llvm::Expected<SmallVector<Array>>
Checker::differentiate(const Program &original) {
  Program program = original.clone();
  DeriveOptions derive;
  derive.function = program.function.getSymName();
  derive.mode = DeriveMode::Vjp;
  derive.wrt.assign(wrt.begin(), wrt.end());
  derive.strongZeros = options.backEnd.strongZeros;
  for (derive.name = derive.function;
       program.module->lookupSymbol(derive.name);)
    derive.name += "_vjp";
  DiagnosticCollector diagnostics(program.function.getContext(),
                                  options.sources);
  FailureOr<func::FuncOp> derivative = addDerivative(*program.module, derive);
  if (failed(derivative))
    return diagnostics.takeError();
  auto pullback = Executable::compile(*derivative, options);
  if (!pullback)
    return pullback.takeError();

  SmallVector<Array> inputs = objective->arguments, outputs;
  llvm::copy_if(objective->weights, std::back_inserter(inputs),
                [](const Array &weight) { return weight.getData(); });
  if (llvm::Error error =
          convertArguments(pullback->getSignature(), inputs).moveInto(inputs))
    return error;
  if (llvm::Error error = pullback->call(inputs, outputs))
    return error;
  return llvm::to_vector(llvm::drop_begin(outputs, objective->results.size()));
}

llvm::Error Checker::start(func::FuncOp function, ArrayRef<Array> point) {
  llvm::Expected<Signature> signature = Signature::get(function);
  if (!signature)
    return signature.takeError();
  llvm::Expected<Program> narrow = isolate(function, options);
  if (!narrow)
    return narrow.takeError();
  epsilon = findEpsilon(*narrow->module);
  wide = narrow->clone();
  FailureOr<double> remaining = widenToF64(*wide.module);
  // Without a wide copy, more entries are unclear.
  if (failed(remaining))
    wide = narrow->clone();
  wideEpsilon = remaining.value_or(epsilon);

  auto executable = Executable::compile(wide.function, options);
  if (!executable)
    return executable.takeError();
  objective = {*executable, {}, {}, {}};
  if (llvm::Error error = convertArguments(executable->getSignature(), point)
                              .moveInto(objective->arguments))
    return error;
  if (llvm::Error error =
          executable->call(objective->arguments, objective->results))
    return error;
  if (llvm::Error error = chooseWeights(objective->results, *signature)
                              .moveInto(objective->weights))
    return error;
  return differentiate(*narrow).moveInto(gradients);
}

/// The largest entries, which a random choice would miss in a sparse gradient,
/// and random ones, which find entries that are wrongly zero.
std::set<int64_t> Checker::choosePositions(const Array &gradient) {
  int64_t count = gradient.getNumElements();
  auto positions = llvm::to_vector(llvm::seq(count));
  if (count <= mostEntries)
    return {positions.begin(), positions.end()};
  auto size = [&](int64_t position) {
    Number value = gradient.get(position);
    return std::isnan(value) ? INFINITY : std::fabs(value);
  };
  auto *largestEnd = positions.begin() + (mostEntries / 4);
  std::partial_sort(positions.begin(), largestEnd, positions.end(),
                    [&](int64_t a, int64_t b) { return size(a) > size(b); });
  std::set<int64_t> chosen(positions.begin(), largestEnd);
  while (chosen.size() < mostEntries)
    chosen.insert(static_cast<int64_t>(random() % count));
  return chosen;
}

Judgement Checker::compare(size_t index, int64_t position, double gradient,
                           Tolerance tolerance) {
  Judgement fine = Differences(*objective, wrt[index], position, epsilonOfF64)
                       .judge(gradient, tolerance);
  if (wideEpsilon == epsilonOfF64)
    return fine;
  // Where the copy still rounds, steps for f64 can only confirm, and only if
  // they move it.
  if (fine.verdict == Verdict::Agrees && fine.difference != 0)
    return fine;
  tolerance.relative =
      std::max(tolerance.relative, std::min(std::cbrt(wideEpsilon), 0.05));
  return Differences(*objective, wrt[index], position, wideEpsilon)
      .judge(gradient, tolerance);
}

static double findLargest(ArrayRef<Array> arrays) {
  Number largest = 0;
  for (const Array &array : arrays)
    for (int64_t i = 0, count = array.getNumElements(); i < count; ++i)
      if (Number value = array.get(i); std::isfinite(value))
        largest = std::max(largest, std::fabs(value));
  return static_cast<double>(largest);
}

/// A gradient in narrow floats may miss because of its rules or of its
/// rounding. The same rules in f64 tell which.
llvm::Expected<Judgement> Checker::judge(size_t index, int64_t position,
                                         Tolerance tolerance) {
  auto gradient = static_cast<double>(gradients[index].get(position));
  Judgement own = compare(index, position, gradient, tolerance);
  if (own.verdict != Verdict::Differs || epsilon == epsilonOfF64)
    return own;
  if (wideGradients.empty()) {
    if (llvm::Error error = differentiate(wide).moveInto(wideGradients))
      return error;
    largestWideGradient = findLargest(wideGradients);
  }
  auto exact = static_cast<double>(wideGradients[index].get(position));
  Verdict rules = compare(index, position, exact, tolerance).verdict;
  // A rounding that flips a ReLU anywhere moves many entries a little.
  double explained = (std::cbrt(epsilon) * largestWideGradient) +
                     Differences(*objective, wrt[index], position, wideEpsilon)
                         .estimateRounding(epsilon);
  if (rules != Verdict::Differs && std::fabs(gradient - exact) <= explained)
    own.verdict = rules == Verdict::Agrees ? Verdict::Rounding : rules;
  return own;
}

static double getRelativeTolerance(DType dtype) {
  if (dtype == DType::F64)
    return std::cbrt(epsilonOfF64);
  return dtype == DType::F32 ? 1e-3 : 2e-2;
}

llvm::Error Checker::checkArgument(size_t index, GradientReport &report) {
  const Array &gradient = gradients[index];
  report.total += gradient.getNumElements();
  std::set<int64_t> positions = choosePositions(gradient);
  // Small entries are judged against the typical one, not the largest, which
  // may be the one that is wrong.
  SmallVector<double> sizes;
  for (int64_t position : positions)
    if (std::isfinite(gradient.get(position)) && gradient.get(position) != 0)
      sizes.push_back(std::fabs(static_cast<double>(gradient.get(position))));
  llvm::sort(sizes);
  Tolerance tolerance{getRelativeTolerance(gradient.getDType()),
                      sizes.empty() ? 0 : sizes[(sizes.size() - 1) / 2] / 10};
  for (int64_t position : positions) {
    llvm::Expected<Judgement> judgement = judge(index, position, tolerance);
    if (!judgement)
      return judgement.takeError();
    report.entries.push_back(
        {wrt[index],
         llvm::to_vector<4>(
             delinearize(position, computeStrides(gradient.getShape()))),
         static_cast<double>(gradient.get(position)), judgement->difference,
         judgement->error, judgement->verdict});
  }
  return llvm::Error::success();
}

llvm::Expected<GradientReport> checkGradients(func::FuncOp function,
                                              ArrayRef<Array> arguments,
                                              ArrayRef<unsigned> wrt,
                                              const CompileOptions &options) {
  SmallVector<unsigned> checked(wrt);
  for (unsigned i = 0; wrt.empty() && i < arguments.size(); ++i)
    if (isFloat(arguments[i].getDType()))
      checked.push_back(i);
  Checker checker(checked, options);
  if (llvm::Error error = checker.start(function, arguments))
    return error;

  GradientReport report;
  report.function = function.getSymName();
  for (size_t i = 0; i < checked.size(); ++i)
    if (llvm::Error error = checker.checkArgument(i, report))
      return error;
  auto getRank = [](const GradientReport::Entry &entry) {
    return std::tuple(entry.verdict != Verdict::Differs,
                      entry.verdict == Verdict::Agrees, -entry.error,
                      entry.argument, entry.index);
  };
  llvm::sort(report.entries, [&](const auto &a, const auto &b) {
    return getRank(a) < getRank(b);
  });
  return report;
}

size_t GradientReport::count(Verdict verdict) const {
  return llvm::count_if(
      entries, [&](const Entry &entry) { return entry.verdict == verdict; });
}

void GradientReport::print(raw_ostream &os) const {
  static constexpr StringRef verdicts[] = {"ok",         "MISMATCH", "kink",
                                           "not finite", "rounding", "unclear"};
  constexpr const char *row = "{0,-16} {1,16} {2,19} {3,9}  {4}\n";
  os << llvm::formatv(row, "entry", "reverse mode", "central difference",
                      "error", "verdict");
  for (const Entry &entry : ArrayRef(entries).take_front(tableRows)) {
    std::string place = llvm::formatv(
        entry.index.empty() ? "arg{0}{1}" : "arg{0}[{1}]", entry.argument,
        llvm::iterator_range(ArrayRef(entry.index)));
    os << llvm::formatv(
        row, place, llvm::format("%.9g", entry.gradient),
        llvm::format("%.9g", entry.difference),
        llvm::format("%.1e", std::fabs(entry.gradient - entry.difference)),
        verdicts[llvm::to_underlying(entry.verdict)]);
  }
  os << llvm::formatv("gradient of @{0}: {1} of {2} entries checked, {3} agree",
                      function, entries.size(), total, count(Verdict::Agrees));
  for (auto [verdict, text] : {std::pair(Verdict::Differs, "differ"),
                               {Verdict::Kink, "at a kink"},
                               {Verdict::NotFinite, "not finite"},
                               {Verdict::Rounding, "off by rounding"},
                               {Verdict::Unclear, "unclear"}})
    if (count(verdict) > 0)
      os << ", " << count(verdict) << " " << text;
  os << "\n";
}

} // namespace mlir::tad
