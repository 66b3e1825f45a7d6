#include "Differences.h"

namespace mlir::tad {

using Verdict = GradientReport::Verdict;

/// A difference confirms nothing if its noise is more than this share of it.
constexpr double mostNoiseShare = 0.01;
/// Zero has no size to take a share of, so it is confirmed to within this.
constexpr double mostNoiseAtZero = 1e-6;
/// The roundings that may add up in a gradient.
constexpr double roundings = 1024;
/// Of neighbouring steps. Rounded results could agree by chance if it were
/// whole.
constexpr double stepRatio = 7.7;
/// A slope refutes only what is this many times its uncertainty away.
constexpr double margin = 4;

Differences::Differences(const Objective &objective, unsigned argument,
                         int64_t position, double epsilon)
    : objective(objective), argument(objective.arguments[argument]),
      position(position), epsilon(epsilon),
      size(std::fabs(static_cast<double>(this->argument.get(position)))),
      unit(std::isfinite(size) ? std::max(size, 1.0) : 1),
      usualStep(std::cbrt(epsilon) * unit) {}

Differences::Move Differences::move(double offset) const {
  Number x = argument.get(position);
  argument.set(position, x + offset);
  Move change{argument.get(position) - x};
  llvm::Expected<Evaluation> moved = objective.evaluate();
  argument.set(position, x);
  // The step may leave the function's domain, or change a result's shape.
  if (!moved) {
    change.rise = NAN;
    change.strays = moved.errorIsA<Overrun>();
    consumeError(moved.takeError());
    return change;
  }
  change.strays = moved->trips != objective.atPoint.trips;
  bool isOutside = false;
  Number largest = 0;
  for (auto [before, after, weight] : llvm::zip(
           objective.atPoint.results, moved->results, objective.weights)) {
    isOutside |= before.getShape() != after.getShape();
    if (isOutside || !weight.getData())
      continue;
    for (int64_t i = 0, count = before.getNumElements(); i < count; ++i) {
      Number from = before.get(i), to = after.get(i);
      if (std::isfinite(from))
        largest = std::max(largest, std::fabs(from));
      if (to == from && count > 1)
        continue;
      change.rise += weight.get(i) * (to - from);
      change.magnitude += std::fabs(weight.get(i) * from);
    }
  }
  // If no result moved, any might have, by less than it can show.
  if (change.rise == 0)
    change.magnitude = std::max(change.magnitude, largest);
  if (isOutside)
    change.rise = NAN;
  return change;
}

const Differences::Slopes &Differences::measure(double step) {
  auto [found, isNew] = byStep.try_emplace(step);
  if (!isNew)
    return found->second;
  Move left = move(-step), right = move(step);
  Number run = right.run - left.run;
  Number magnitude = left.magnitude + right.magnitude;
  Slopes &slopes = found->second;
  slopes = {static_cast<double>(left.rise / left.run),
            static_cast<double>(right.rise / right.run),
            static_cast<double>((right.rise - left.rise) / run),
            static_cast<double>(magnitude / 2),
            static_cast<double>(2 * epsilon * magnitude / run),
            left.strays || right.strays};
  // If the usual step moves the results both ways and a shorter one does not,
  // that was rounded away inside the function.
  if (step < usualStep && left.rise == 0 && right.rise == 0 &&
      std::fabs(measure(usualStep).left) > 0 &&
      std::fabs(measure(usualStep).right) > 0)
    slopes = {};
  return slopes;
}

/// The steps that have a difference, from the shortest. No one suits every
/// function: large results need long ones, and sharp bends short ones.
SmallVector<double> Differences::getFiniteSteps() {
  SmallVector<double> steps;
  for (int power = -4; usualStep * std::pow(stepRatio, power) < unit; ++power)
    steps.push_back(usualStep * std::pow(stepRatio, power));
  // Near zero, a function may change on the scale of its argument.
  for (int power = 1; power >= -2; --power)
    if (double step = std::cbrt(epsilon) * size * std::pow(stepRatio, power);
        step > 0 && 2 * step < steps.front())
      steps.insert(steps.begin(), step);
  llvm::erase_if(steps, [&](double step) {
    return !std::isfinite(measure(step).central);
  });
  return steps;
}

/// Each step but the shortest is as uncertain as the shorter ones show.
SmallVector<Differences::Estimate>
Differences::estimate(ArrayRef<double> steps) {
  SmallVector<Estimate> estimates;
  // The largest change of the result that no slope explains: rounding inside
  // the function, a bend or a jump.
  double roughness = 0;
  for (auto [shorter, step] : llvm::zip(steps, steps.drop_front())) {
    const Slopes &fine = measure(shorter), &own = measure(step);
    roughness =
        std::max(roughness, std::fabs(own.central - fine.central) * shorter);
    // Where the function is smooth, the gap shrinks with the step.
    double kink = std::fabs(fine.getGap() - (own.getGap() * shorter / step));
    // The shorter step keeps a little of the truncation error too.
    double drift = 1.25 * roughness / shorter;
    estimates.push_back({step, own.central, drift + (kink / 2) + fine.noise,
                         own.magnitude, own.strays || fine.strays});
  }
  return estimates;
}

bool Differences::Estimate::contradicts(const Estimate &other) const {
  return std::fabs(slope - other.slope) >
         margin * (uncertainty + other.uncertainty);
}

/// The estimate nearest the usual step that is sharp, or else the sharpest.
/// Longer steps may only refine what the shorter ones found. So may shorter
/// ones once there are two digits, as the function may round them away.
Differences::Estimate Differences::choose(ArrayRef<Estimate> estimates,
                                          Tolerance tolerance) const {
  size_t numShort = std::max<size_t>(
      1, llvm::count_if(estimates, [&](const Estimate &estimate) {
        return estimate.step <= usualStep;
      }));
  Estimate best = estimates[numShort - 1];
  auto isSharp = [&] {
    return !best.strays &&
           margin * best.uncertainty <= tolerance.at(best.slope);
  };
  for (const Estimate &shorter : llvm::reverse(estimates.take_front(numShort)))
    if (!isSharp() && shorter.isBetterThan(best) &&
        (best.strays || !shorter.contradicts(best) ||
         best.uncertainty > mostNoiseShare * std::fabs(best.slope)))
      best = shorter;
  for (const Estimate &longer : estimates.drop_front(numShort))
    if (!isSharp() && longer.isBetterThan(best) && !longer.contradicts(best))
      best = longer;
  return best;
}

/// Whether `estimate` is sharp enough that a wrong `gradient` would show.
bool Differences::isResolved(const Estimate &estimate, double gradient,
                             Tolerance tolerance) const {
  bool isZero =
      std::fabs(gradient) <= roundings * epsilon * estimate.magnitude / unit;
  return estimate.uncertainty <=
             std::max(mostNoiseShare, tolerance.relative) *
                 std::max(std::fabs(estimate.slope), tolerance.leastSize) ||
         (isZero && estimate.uncertainty <= mostNoiseAtZero);
}

/// At a jump, the change of the result does not depend on the step.
bool Differences::isJump(double shortest, double next) {
  const Slopes &slopes = measure(shortest);
  double rise = slopes.central * shortest;
  return std::fabs(slopes.central) > roundings * slopes.noise &&
         std::fabs((measure(next).central * next) - rise) < std::fabs(rise) / 4;
}

/// At a kink, the gap between the sides does not depend on the step.
std::optional<Judgement> Differences::judgeKink(double gradient,
                                                Tolerance tolerance) {
  double step = usualStep / stepRatio;
  const Slopes &fine = measure(step), &usual = measure(usualStep);
  double gap = fine.getGap();
  if (!(gap > margin * fine.noise && std::fabs(gap - usual.getGap()) < gap / 2))
    return std::nullopt;
  double distance = std::fabs(gradient - fine.central);
  double allowed = tolerance.at(fine.central) + fine.noise +
                   std::fabs(usual.central - fine.central);
  if (distance <= (gap * 0.55) + allowed)
    return Judgement{Verdict::Kink, usual.central};
  if (fine.strays || distance <= margin * allowed)
    return Judgement{Verdict::Unclear, usual.central};
  return Judgement{Verdict::Differs,
                   usual.central,
                   distance / allowed,
                   {{-step, fine.left}, {step, fine.right}}};
}

std::optional<Judgement> Differences::confirm(double gradient,
                                              Tolerance tolerance) {
  const Slopes &usual = measure(usualStep);
  double allowed = tolerance.at(usual.central) + usual.noise;
  double error = std::fabs(gradient - usual.central) / allowed;
  const Slopes &fine = measure(usualStep / stepRatio);
  double drift = std::fabs(usual.central - fine.central);
  if (error <= 1 && drift <= allowed + fine.noise &&
      isResolved({usualStep, usual.central, drift + usual.noise,
                  usual.magnitude, usual.strays},
                 gradient, tolerance))
    return Judgement{Verdict::Agrees, usual.central, error};
  return std::nullopt;
}

Judgement Differences::judge(double gradient, Tolerance tolerance) {
  if (std::optional<Judgement> agreement = confirm(gradient, tolerance))
    return *agreement;
  SmallVector<double> steps = getFiniteSteps();
  if (steps.empty())
    return {measure(usualStep).strays ? Verdict::Unclear : Verdict::NotFinite};
  if (steps.size() == 1)
    return {std::isfinite(gradient) ? Verdict::Unclear : Verdict::Differs,
            measure(steps[0]).central};
  SmallVector<Estimate> estimates = estimate(steps);
  Estimate best = choose(estimates, tolerance);
  if (!std::isfinite(gradient))
    return {Verdict::Differs, best.slope, INFINITY};
  double usual = measure(usualStep).central;
  Judgement unclear{Verdict::Unclear,
                    std::isfinite(usual) ? usual : best.slope};
  if (isJump(steps[0], steps[1]))
    return unclear;

  auto getError = [&](const Estimate &estimate) {
    return std::fabs(gradient - estimate.slope) /
           (tolerance.at(estimate.slope) + estimate.uncertainty);
  };
  auto agrees = [&](const Estimate &estimate) {
    return getError(estimate) <= 1 && isResolved(estimate, gradient, tolerance);
  };
  if (agrees(best))
    return {Verdict::Agrees, best.slope, getError(best)};
  if (std::optional<Judgement> kink = judgeKink(gradient, tolerance))
    return *kink;
  // A fine ripple looks like rounding inside the function, so where short and
  // long steps settle apart, either may be right.
  bool isDisputed = llvm::any_of(estimates, [&](const Estimate &other) {
    return other.contradicts(best) && agrees(other) &&
           std::min(other.step, best.step) < usualStep;
  });
  bool isFar = std::fabs(gradient - best.slope) >
               tolerance.at(best.slope) + (margin * best.uncertainty);
  if (isFar && !isDisputed && !best.strays)
    return {Verdict::Differs, best.slope, getError(best)};
  return unclear;
}

double Differences::estimateRounding(double slope, double coarseEpsilon) {
  const Slopes &slopes =
      measure(std::min(roundings * coarseEpsilon, 0.1) * unit);
  double bend = 2 * slopes.getGap();
  // A move cannot lose a slope that keeps its sign all around.
  if (slopes.left * slopes.right > 0)
    bend = std::min(bend, std::fabs(slope) / 2);
  double estimate = bend + (4 * coarseEpsilon * slopes.magnitude / unit);
  return std::isfinite(estimate) ? estimate : 0;
}

} // namespace mlir::tad
