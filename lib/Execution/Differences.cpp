#include "Differences.h"

namespace mlir::tad {

using Verdict = GradientReport::Verdict;

/// A difference confirms nothing if its noise is more than this share of it.
constexpr double mostNoiseShare = 0.01;
/// Zero has no size to take a share of, so it is confirmed to within this.
constexpr double mostNoiseAtZero = 1e-6;
/// The roundings that may add up in a gradient.
constexpr double roundings = 1024;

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
  SmallVector<Array> moved;
  // The step may leave the function's domain, or change a result's shape.
  bool isOutside =
      errorToBool(objective.function.call(objective.arguments, moved));
  argument.set(position, x);
  Number largest = 0;
  for (auto [before, after, weight] :
       llvm::zip(objective.results, moved, objective.weights)) {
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
            static_cast<double>(2 * epsilon * magnitude / run)};
  // If the usual step moves the results both ways and a shorter one does not,
  // that was rounded away inside the function.
  if (step < usualStep && left.rise == 0 && right.rise == 0 &&
      std::fabs(measure(usualStep).left) > 0 &&
      std::fabs(measure(usualStep).right) > 0)
    slopes = {};
  return slopes;
}

/// Whether `slopes` are sharp enough that a wrong `gradient` would show.
bool Differences::isResolved(const Slopes &slopes, double gradient,
                             Tolerance tolerance) const {
  bool isZero =
      std::fabs(gradient) <= roundings * epsilon * slopes.magnitude / unit;
  return slopes.noise <= mostNoiseShare * std::max(std::fabs(slopes.central),
                                                   tolerance.leastSize) ||
         (isZero && slopes.noise <= mostNoiseAtZero);
}

/// At a kink, the gap between the sides does not depend on the step.
bool Differences::isKink(double gradient, double allowed) {
  const Slopes &fine = measure(usualStep / 8);
  double gap = fine.getGap();
  return gap > 4 * allowed &&
         std::fabs(gap - measure(usualStep).getGap()) < gap / 2 &&
         std::fabs(gradient - fine.central) <= (gap * 0.55) + allowed;
}

/// The mismatch, if the differences settle far from `gradient`: two
/// neighbouring steps agree, and no shorter one leans its way. At a jump, none
/// agree.
std::optional<Judgement> Differences::findMismatch(double gradient,
                                                   Tolerance tolerance) const {
  SmallVector<Slopes> shorter;
  for (const auto &[step, slopes] : byStep) {
    if (!std::isfinite(slopes.central))
      continue;
    double distance = std::fabs(gradient - slopes.central);
    double error = distance / (tolerance.at(slopes.central) + slopes.noise);
    auto leans = [&](const Slopes &other) {
      return std::fabs(gradient - other.central) + other.noise < distance / 2;
    };
    if (error > 1 && !shorter.empty() && llvm::none_of(shorter, leans) &&
        std::fabs(slopes.central - shorter.back().central) +
                shorter.back().noise <
            distance / 4)
      return Judgement{Verdict::Differs, slopes.central, error};
    shorter.push_back(slopes);
  }
  return std::nullopt;
}

Judgement Differences::judge(double gradient, Tolerance tolerance) {
  Judgement best;
  // A small step must not pass because it is noisy.
  double noise = INFINITY, allowed = NAN;
  auto agrees = [&](const Slopes &slopes) {
    if (!std::isfinite(slopes.central))
      return false;
    noise = std::min(noise, slopes.noise);
    double ownAllowed = tolerance.at(slopes.central) + noise;
    double error = std::fabs(gradient - slopes.central) / ownAllowed;
    bool isMatch = error <= 1 && isResolved(slopes, gradient, tolerance);
    // Without a match, the first finite difference is the one to show.
    if (best.verdict == Verdict::NotFinite)
      allowed = ownAllowed;
    if (best.verdict == Verdict::NotFinite || isMatch)
      best = {isMatch ? Verdict::Agrees : Verdict::Unclear, slopes.central,
              error};
    return isMatch;
  };
  // No one step suits every function, so any of several may agree.
  for (double step :
       {usualStep, usualStep / 8, usualStep / 64, usualStep / 1024,
        std::cbrt(epsilon) * std::min(size, 1.0)})
    if (agrees(measure(step)))
      return best;
  if (best.verdict == Verdict::NotFinite)
    return best;
  if (!std::isfinite(gradient))
    return {Verdict::Differs, best.difference, INFINITY};

  // Where the slope vanishes, as for x^3 at 0, a difference is all truncation
  // error. That goes with the square of the step, so it can be taken out.
  const Slopes &usual = measure(usualStep), &fine = measure(usualStep / 8);
  double limit = fine.central + ((fine.central - usual.central) / 63);
  if (double error = std::fabs(gradient - limit) / allowed;
      error <= 1 && isResolved(usual, gradient, tolerance))
    return {Verdict::Agrees, limit, error};
  if (isKink(gradient, allowed))
    return {Verdict::Kink, best.difference};

  // Large results, or large terms that cancel in them, need longer steps.
  for (int factor = 8; usualStep * factor < unit; factor *= 8)
    if (agrees(measure(usualStep * factor)))
      return best;
  std::optional<Judgement> mismatch = findMismatch(gradient, tolerance);
  if (!mismatch)
    return best;
  // The usual step has the most digits, unless it is the one that is off.
  if (std::fabs(best.difference - mismatch->difference) <=
      mostNoiseShare * std::fabs(mismatch->difference))
    mismatch->difference = best.difference;
  return *mismatch;
}

double Differences::estimateRounding(double coarseEpsilon) {
  const Slopes &slopes =
      measure(std::min(roundings * coarseEpsilon, 0.1) * unit);
  double estimate =
      (2 * slopes.getGap()) + (4 * coarseEpsilon * slopes.magnitude / unit);
  return std::isfinite(estimate) ? estimate : 0;
}

} // namespace mlir::tad
