#include "tensorad/Execution/GradientCheck.h"
#include "tensorad/Dialect/Ops.h"
#include "tensorad/Execution/Errors.h"
#include "tensorad/Pipelines/Derive.h"

#include "mlir/Dialect/Utils/IndexingUtils.h"
#include "mlir/IR/TypeUtilities.h"

#include <cmath>
#include <random>
#include <set>

namespace mlir::tad {

using Verdict = GradientReport::Verdict;

/// An argument with more entries than this is sampled.
constexpr int64_t mostEntries = 128;
constexpr size_t tableRows = 8;

namespace {
/// A function and its pullback, compiled.
struct Programs {
  Executable function;
  Executable pullback;
  /// The rounding error of the narrowest float that the function computes in.
  double epsilon;
};

/// Slopes of the weighted sum of the results, along one entry of an argument.
struct Slopes {
  double left = NAN;
  double right = NAN;
  double central = NAN;
  /// How far rounding the results could move the central one.
  double noise = 0;
};

class Checker {
public:
  explicit Checker(Programs programs) : programs(std::move(programs)) {}

  /// Evaluates the results and the gradients at `point`.
  llvm::Error start(ArrayRef<Array> point);
  void checkArgument(unsigned argument, size_t gradientIndex,
                     GradientReport &report);

private:
  llvm::Error chooseWeights();
  std::set<int64_t> choosePositions(const Array &gradient);
  Slopes measure(const Array &argument, int64_t position, double step);
  void judge(const Array &argument, int64_t position, double scale,
             GradientReport::Entry &entry);

  Programs programs;
  std::mt19937_64 random{0}; // NOLINT(bugprone-random-generator-seed)
  SmallVector<Array> arguments, results, gradients;
  /// One for each result; those of integers are empty.
  SmallVector<Array> weights;
};
} // namespace

static double findEpsilon(ModuleOp module, func::FuncOp root) {
  unsigned precision = std::numeric_limits<double>::digits;
  SymbolTable symbols(module);
  llvm::SetVector<func::FuncOp> functions;
  functions.insert(root);
  for (size_t i = 0; i < functions.size(); ++i) {
    func::FuncOp function = functions[i];
    function.walk([&](Operation *op) {
      for (Type type : op->getOperandTypes())
        if (auto real = dyn_cast<FloatType>(getElementTypeOrSelf(type)))
          precision = std::min(precision, real.getFPMantissaWidth());
      op->getAttrDictionary().walk([&](FlatSymbolRefAttr name) {
        if (auto callee = symbols.lookup<func::FuncOp>(name.getAttr()))
          functions.insert(callee);
      });
    });
  }
  return std::ldexp(1.0, 1 - static_cast<int>(precision));
}

static llvm::Expected<Programs> compilePrograms(func::FuncOp original,
                                                ArrayRef<unsigned> wrt,
                                                const CompileOptions &options) {
  OwningOpRef<ModuleOp> module = original->getParentOfType<ModuleOp>().clone();
  auto function = module->lookupSymbol<func::FuncOp>(original.getSymName());
  // The arguments are used again and again.
  for (unsigned i = 0; i < function.getNumArguments(); ++i)
    function.removeArgAttr(i, TadDialect::kDonatedAttrName);

  DeriveOptions derive;
  derive.function = function.getSymName();
  derive.mode = DeriveMode::Vjp;
  derive.wrt.assign(wrt.begin(), wrt.end());
  derive.strongZeros = options.backEnd.strongZeros;
  for (derive.name = derive.function; module->lookupSymbol(derive.name);)
    derive.name += "_vjp";
  DiagnosticCollector diagnostics(function.getContext(), options.sources);
  FailureOr<func::FuncOp> pullback = addDerivative(*module, derive);
  if (failed(pullback))
    return diagnostics.takeError();

  llvm::Expected<Executable> forward = Executable::compile(function, options);
  if (!forward)
    return forward.takeError();
  llvm::Expected<Executable> backward = Executable::compile(*pullback, options);
  if (!backward)
    return backward.takeError();
  return Programs{*forward, *backward, findEpsilon(*module, function)};
}

llvm::Error Checker::chooseWeights() {
  bool isScalar = results.size() == 1 && results[0].getNumElements() == 1;
  for (const Array &result : results) {
    Array &weight = weights.emplace_back();
    if (!isFloat(result.getDType()))
      continue;
    if (llvm::Error error = Array::allocate(result.getType()).moveInto(weight))
      return error;
    // None is near zero, where it would hide a result.
    for (int64_t i = 0; i < weight.getNumElements(); ++i) {
      double size = 0.5 + (static_cast<double>(random() % 1024) / 1024);
      double sign = random() % 2 == 0 ? 1 : -1;
      weight.set(i, isScalar ? 1 : sign * size);
    }
  }
  return llvm::Error::success();
}

llvm::Error Checker::start(ArrayRef<Array> point) {
  for (const Array &argument : point)
    if (llvm::Error error = argument.clone().moveInto(arguments.emplace_back()))
      return error;
  if (llvm::Error error = programs.function.call(arguments, results))
    return error;
  if (llvm::Error error = chooseWeights())
    return error;
  SmallVector<Array> inputs = arguments;
  llvm::copy_if(weights, std::back_inserter(inputs),
                [](const Array &weight) { return weight.getData(); });
  if (llvm::Error error = programs.pullback.call(inputs, gradients))
    return error;
  gradients.erase(gradients.begin(), gradients.begin() + results.size());
  return llvm::Error::success();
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

Slopes Checker::measure(const Array &argument, int64_t position, double step) {
  Number x = argument.get(position);
  Number magnitude = 0;
  // The step as it was rounded, and how much the weighted sum changed.
  auto move = [&](double offset) -> std::pair<Number, Number> {
    argument.set(position, x + offset);
    Number run = argument.get(position) - x;
    SmallVector<Array> moved;
    // The step may leave the function's domain, or change a result's shape.
    bool isOutside = errorToBool(programs.function.call(arguments, moved));
    argument.set(position, x);
    Number rise = 0;
    for (auto [before, after, weight] : llvm::zip(results, moved, weights)) {
      isOutside |= before.getShape() != after.getShape();
      if (isOutside || !weight.getData())
        continue;
      for (int64_t i = 0, count = before.getNumElements(); i < count; ++i) {
        if (after.get(i) == before.get(i) && count > 1)
          continue;
        rise += weight.get(i) * (after.get(i) - before.get(i));
        magnitude += std::fabs(weight.get(i) * before.get(i));
      }
    }
    return {run, isOutside ? NAN : rise};
  };
  auto [leftRun, leftRise] = move(-step);
  auto [rightRun, rightRise] = move(step);
  Number run = rightRun - leftRun;
  return {static_cast<double>(leftRise / leftRun),
          static_cast<double>(rightRise / rightRun),
          static_cast<double>((rightRise - leftRise) / run),
          static_cast<double>(2 * programs.epsilon * magnitude / run)};
}

/// No one step suits every function, so any of several may agree. They share
/// one tolerance: a small step must not pass because it is noisy.
void Checker::judge(const Array &argument, int64_t position, double scale,
                    GradientReport::Entry &entry) {
  double size = std::fabs(static_cast<double>(argument.get(position)));
  double unit = std::cbrt(programs.epsilon);
  double step = unit * std::max(size, 1.0);
  double tolerance = NAN;
  entry.verdict = Verdict::NotFinite;
  entry.difference = NAN;
  SmallVector<Slopes> tried;
  for (double candidate :
       {step, step / 8, step * 8, step / 64, unit * std::min(size, 1.0)}) {
    Slopes slopes = tried.emplace_back(measure(argument, position, candidate));
    if (!std::isfinite(slopes.central))
      continue;
    if (std::isnan(tolerance))
      tolerance = slopes.noise + std::numeric_limits<double>::min() +
                  (std::min(unit, 0.05) *
                   std::max(std::fabs(slopes.central), scale / 10));
    double error = std::fabs(entry.gradient - slopes.central) / tolerance;
    if (entry.verdict == Verdict::NotFinite || error < entry.error) {
      entry.error = std::isnan(error) ? INFINITY : error;
      entry.difference = slopes.central;
    }
    entry.verdict = entry.error <= 1 ? Verdict::Agrees : Verdict::Differs;
    if (entry.verdict == Verdict::Agrees)
      return;
  }

  // Where the slope vanishes, as for x^3 at 0, a difference is all truncation
  // error. That goes with the square of the step, so it can be taken out.
  const Slopes &fine = tried[1];
  double limit = fine.central + ((fine.central - tried[0].central) / 63);
  if (std::fabs(entry.gradient - limit) <= tolerance) {
    entry.verdict = Verdict::Agrees;
    entry.difference = limit;
    entry.error = std::fabs(entry.gradient - limit) / tolerance;
    return;
  }

  // At a kink, the gap between the sides does not depend on the step.
  double gap = std::fabs(fine.right - fine.left);
  double coarseGap = std::fabs(tried[0].right - tried[0].left);
  if (gap > 4 * tolerance && std::fabs(gap - coarseGap) < gap / 2 &&
      std::fabs(entry.gradient - fine.central) <= (gap * 0.55) + tolerance) {
    entry.verdict = Verdict::Kink;
    entry.error = 0;
  }
}

void Checker::checkArgument(unsigned argument, size_t gradientIndex,
                            GradientReport &report) {
  const Array &gradient = gradients[gradientIndex];
  report.total += gradient.getNumElements();
  std::set<int64_t> positions = choosePositions(gradient);
  if (positions.empty())
    return;
  // Small entries are judged against the typical one, not the largest, which
  // may be the one that is wrong.
  SmallVector<double> sizes = {0};
  for (int64_t position : positions)
    if (std::isfinite(gradient.get(position)) && gradient.get(position) != 0)
      sizes.push_back(std::fabs(static_cast<double>(gradient.get(position))));
  llvm::sort(sizes);
  for (int64_t position : positions) {
    GradientReport::Entry &entry = report.entries.emplace_back();
    entry.argument = argument;
    entry.index = delinearize(position, computeStrides(gradient.getShape()));
    entry.gradient = static_cast<double>(gradient.get(position));
    judge(arguments[argument], position, sizes[sizes.size() / 2], entry);
  }
}

llvm::Expected<GradientReport> checkGradients(func::FuncOp function,
                                              ArrayRef<Array> arguments,
                                              ArrayRef<unsigned> wrt,
                                              const CompileOptions &options) {
  llvm::Expected<Programs> programs = compilePrograms(function, wrt, options);
  if (!programs)
    return programs.takeError();
  Checker checker(std::move(*programs));
  if (llvm::Error error = checker.start(arguments))
    return error;

  SmallVector<unsigned> checked(wrt);
  for (unsigned i = 0; wrt.empty() && i < arguments.size(); ++i)
    if (isFloat(arguments[i].getDType()))
      checked.push_back(i);
  GradientReport report;
  report.function = function.getSymName();
  for (auto [i, argument] : llvm::enumerate(checked))
    checker.checkArgument(argument, i, report);
  llvm::sort(report.entries, [](const auto &a, const auto &b) {
    return std::tie(b.error, a.argument, a.index) <
           std::tie(a.error, b.argument, b.index);
  });
  return report;
}

size_t GradientReport::count(Verdict verdict) const {
  return llvm::count_if(
      entries, [&](const Entry &entry) { return entry.verdict == verdict; });
}

void GradientReport::print(raw_ostream &os) const {
  static constexpr StringRef verdicts[] = {"ok", "MISMATCH", "kink",
                                           "not finite"};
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
                               {Verdict::NotFinite, "not finite"}})
    if (count(verdict) > 0)
      os << ", " << count(verdict) << " " << text;
  os << "\n";
}

} // namespace mlir::tad
