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
  llvm::Expected<Executable> compilePullback(const Program &original);
  llvm::Expected<SmallVector<Array>> pullBack(const Executable &pullback);
  llvm::Error differentiateCopy();
  std::set<int64_t> choosePositions(const Array &gradient);
  Judgement compare(size_t index, int64_t position, double gradient,
                    Tolerance tolerance);
  llvm::Expected<Judgement> compareAsItIs(size_t index, int64_t position,
                                          double gradient, Tolerance tolerance);
  bool agreesOnBothSides(size_t index, int64_t position, const Judgement &kink,
                         Tolerance tolerance);
  llvm::Expected<Judgement> judge(size_t index, int64_t position,
                                  Tolerance tolerance);

  ArrayRef<unsigned> wrt;
  const CompileOptions &options;
  std::mt19937_64 random{0}; // NOLINT(bugprone-random-generator-seed)
  /// The program as it is, and the copy whose differences are taken.
  Program narrow, wide;
  /// That of the program is compiled only if it is needed.
  std::optional<Objective> narrowObjective, objective;
  /// The rounding errors of the narrowest floats in the function and its copy.
  double epsilon = 0, wideEpsilon = 0;
  /// Those of the copy are computed only when an entry disagrees.
  SmallVector<Array> gradients, wideGradients;
  std::optional<Executable> widePullback;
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

llvm::Expected<Executable> Checker::compilePullback(const Program &original) {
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
  return Executable::compile(*derivative, options);
}

/// The gradients of the objective, by reverse mode.
llvm::Expected<SmallVector<Array>>
Checker::pullBack(const Executable &pullback) {
  SmallVector<Array> inputs = objective->arguments, outputs;
  llvm::copy_if(objective->weights, std::back_inserter(inputs),
                [](const Array &weight) { return weight.getData(); });
  if (llvm::Error error =
          convertArrays(inputs, pullback.getSignature().arguments)
              .moveInto(inputs))
    return error;
  if (llvm::Error error = pullback.call(inputs, outputs))
    return error;
  return llvm::to_vector(llvm::drop_begin(outputs, objective->weights.size()));
}

llvm::Error Checker::start(func::FuncOp function, ArrayRef<Array> point) {
  llvm::Expected<Signature> signature = Signature::get(function);
  if (!signature)
    return signature.takeError();
  if (llvm::Error error = signature->checkArgumentCount(point.size()))
    return error;
  if (llvm::Error error = isolate(function, options).moveInto(narrow))
    return error;
  epsilon = findEpsilon(*narrow.module);
  auto evaluateProgram = [&]() -> llvm::Error {
    if (narrowObjective)
      return llvm::Error::success();
    return Objective::create(narrow.function, point, options)
        .moveInto(narrowObjective);
  };
  if (hasOpenLoops(*narrow.module))
    if (llvm::Error error = evaluateProgram())
      return error;

  wide = narrow.clone();
  FailureOr<double> remaining = failure();
  if (epsilon != epsilonOfF64)
    remaining = widenToF64(wide.function, wrt);
  // In f64, a loop may not end, or an assertion may fail.
  if (succeeded(remaining))
    consumeError(
        Objective::create(wide.function, point, options,
                          narrowObjective ? narrowObjective->atPoint.trips : 0)
            .moveInto(objective));
  wideEpsilon = objective ? remaining.value_or(epsilon) : epsilon;
  // Without a wide copy, more entries are unclear.
  if (!objective) {
    if (llvm::Error error = evaluateProgram())
      return error;
    wide = narrow.clone();
    objective = narrowObjective;
  }
  if (llvm::Error error = chooseWeights(objective->atPoint.results, *signature)
                              .moveInto(objective->weights))
    return error;
  llvm::Expected<Executable> pullback = compilePullback(narrow);
  if (!pullback)
    return pullback.takeError();
  return pullBack(*pullback).moveInto(gradients);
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

static Tolerance loosen(Tolerance tolerance, double epsilon) {
  return {std::max(tolerance.relative, std::min(std::cbrt(epsilon), 0.05)),
          tolerance.leastSize};
}

Judgement Checker::compare(size_t index, int64_t position, double gradient,
                           Tolerance tolerance) {
  Differences fine(*objective, wrt[index], position, epsilonOfF64);
  if (wideEpsilon == epsilonOfF64)
    return fine.judge(gradient, tolerance);
  // Where the copy still rounds, steps for f64 can only confirm, and only if
  // they move it.
  if (std::optional<Judgement> agreement = fine.confirm(gradient, tolerance);
      agreement && agreement->difference != 0)
    return *agreement;
  return Differences(*objective, wrt[index], position, wideEpsilon)
      .judge(gradient, loosen(tolerance, wideEpsilon));
}

/// Compares with the differences of the program, which are coarse but take its
/// own branches.
llvm::Expected<Judgement> Checker::compareAsItIs(size_t index, int64_t position,
                                                 double gradient,
                                                 Tolerance tolerance) {
  if (!narrowObjective)
    if (llvm::Error error =
            Objective::create(narrow.function, objective->arguments, options)
                .moveInto(narrowObjective))
      return error;
  narrowObjective->weights = objective->weights;
  return Differences(*narrowObjective, wrt[index], position, epsilon)
      .judge(gradient, loosen(tolerance, epsilon));
}

static double findLargest(ArrayRef<Array> arrays) {
  Number largest = 0;
  for (const Array &array : arrays)
    for (int64_t i = 0, count = array.getNumElements(); i < count; ++i)
      if (Number value = array.get(i); std::isfinite(value))
        largest = std::max(largest, std::fabs(value));
  return static_cast<double>(largest);
}

llvm::Error Checker::differentiateCopy() {
  if (widePullback)
    return llvm::Error::success();
  if (llvm::Error error = compilePullback(wide).moveInto(widePullback))
    return error;
  if (llvm::Error error = pullBack(*widePullback).moveInto(wideGradients))
    return error;
  largestWideGradient = findLargest(wideGradients);
  return llvm::Error::success();
}

/// Where several kinks meet, as at the ties of overlapping windows, right rules
/// may give a gradient outside the two slopes. They show on either side.
bool Checker::agreesOnBothSides(size_t index, int64_t position,
                                const Judgement &kink, Tolerance tolerance) {
  const Array &argument = objective->arguments[wrt[index]];
  Number x = argument.get(position);
  // A one-sided slope has few digits.
  tolerance = loosen(loosen(tolerance, wideEpsilon), 1e-9);
  double size = std::max(std::fabs(kink.sides[0].second),
                         std::fabs(kink.sides[1].second));
  return llvm::all_of(kink.sides, [&](std::pair<double, double> side) {
    argument.set(position, x + side.first);
    auto beside = llvm::expectedToOptional(pullBack(*widePullback));
    argument.set(position, x);
    return beside && std::fabs((*beside)[index].get(position) - side.second) <=
                         tolerance.at(size);
  });
}

/// A gradient in narrow floats may miss because of its rules, of its rounding,
/// or of a branch that the copy does not take. The same rules in f64, and the
/// program's own differences, tell which.
llvm::Expected<Judgement> Checker::judge(size_t index, int64_t position,
                                         Tolerance tolerance) {
  auto gradient = static_cast<double>(gradients[index].get(position));
  Judgement own = compare(index, position, gradient, tolerance);
  if (own.verdict != Verdict::Differs || !std::isfinite(gradient) ||
      (epsilon == epsilonOfF64 && own.sides.empty()))
    return own;
  if (llvm::Error error = differentiateCopy())
    return error;
  auto become = [&](Verdict verdict) {
    own.verdict = verdict;
    return own;
  };
  if (!own.sides.empty() && agreesOnBothSides(index, position, own, tolerance))
    return become(Verdict::Unclear);
  auto exact = static_cast<double>(wideGradients[index].get(position));
  if (epsilon == epsilonOfF64 || gradient == exact)
    return own;

  Verdict rules = compare(index, position, exact, tolerance).verdict;
  double distance = std::fabs(gradient - exact);
  // A rounding that flips a ReLU anywhere moves many entries a little.
  bool isExplained =
      distance <= (std::cbrt(epsilon) * largestWideGradient) +
                      Differences(*objective, wrt[index], position, wideEpsilon)
                          .estimateRounding(exact, epsilon);
  if (isExplained && rules == Verdict::Differs)
    return own;
  Verdict explained = rules == Verdict::Agrees ? Verdict::Rounding : rules;
  bool isLost = std::fabs(gradient) <= std::fabs(exact) / 16;
  bool strays = narrowObjective &&
                narrowObjective->atPoint.trips != objective->atPoint.trips;
  if (isExplained && !isLost && !strays)
    return become(explained);

  // The coarse tolerance of a small entry would hide its loss.
  if (isLost)
    tolerance.leastSize = 0;
  llvm::Expected<Judgement> asItIs =
      compareAsItIs(index, position, gradient, tolerance);
  if (!asItIs)
    return asItIs.takeError();
  // The program has the copy's slope too, so reverse mode has lost it.
  if ((isLost || !isExplained) && asItIs->verdict == Verdict::Differs &&
      std::fabs(asItIs->difference - exact) < distance / 4)
    return own;
  if (asItIs->verdict == Verdict::Agrees && (strays || !isExplained))
    return asItIs;
  if (isExplained)
    return become(explained);
  if (rules == Verdict::Differs)
    return own;
  if (asItIs->verdict != Verdict::Kink)
    asItIs->verdict = Verdict::Unclear;
  return asItIs;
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
