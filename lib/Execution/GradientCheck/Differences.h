// Judges one entry of a gradient by finite differences.

#ifndef TENSORAD_LIB_EXECUTION_GRADIENTCHECK_DIFFERENCES_H
#define TENSORAD_LIB_EXECUTION_GRADIENTCHECK_DIFFERENCES_H

#include "Objective.h"
#include "tensorad/Execution/GradientCheck.h"

#include <cmath>
#include <map>

namespace mlir::tad {

/// How near a difference a gradient must be.
struct Tolerance {
  double at(double slope) const {
    return (relative * std::max(std::fabs(slope), leastSize)) +
           std::numeric_limits<double>::min();
  }

  double relative;
  /// A smaller entry is judged as if it had this size.
  double leastSize;
};

struct Judgement {
  GradientReport::Verdict verdict = GradientReport::Verdict::NotFinite;
  double difference = NAN;
  /// The distance from the gradient, in units of what is tolerated.
  double error = 0;
  /// At a kink, the offset of a point on each side, and the slope there.
  SmallVector<std::pair<double, double>, 2> sides = {};
};

/// The differences of an objective along one entry of one argument.
class Differences {
public:
  /// `epsilon` is the rounding error of the objective's arithmetic.
  Differences(const Objective &objective, unsigned argument, int64_t position,
              double epsilon);

  /// Judges `gradient` by the slope on which the differences settle.
  Judgement judge(double gradient, Tolerance tolerance);
  /// The usual outcome of `judge`, which takes only two steps to reach.
  std::optional<Judgement> confirm(double gradient, Tolerance tolerance);
  /// How far a gradient could be from `slope` if it was computed with the
  /// rounding error `coarseEpsilon`, which acts as a small move of the point.
  double estimateRounding(double slope, double coarseEpsilon);

private:
  struct Slopes {
    double left = NAN;
    double right = NAN;
    double central = NAN;
    /// The size of the results that it was taken from.
    double magnitude = 0;
    /// How far rounding those could move the central one.
    double noise = 0;
    /// Whether a loop made other trips than at the point.
    bool strays = false;

    double getGap() const { return std::fabs(right - left); }
  };
  struct Move {
    /// The step as it was rounded, and the change of the weighted sum.
    Number run = 0, rise = 0;
    Number magnitude = 0;
    bool strays = false;
  };
  /// The central difference of one step, and how far the slope may be from it.
  struct Estimate {
    double step, slope, uncertainty, magnitude;
    bool strays;

    bool isBetterThan(const Estimate &other) const {
      return std::pair(strays, uncertainty) <
             std::pair(other.strays, other.uncertainty);
    }
    bool contradicts(const Estimate &other) const;
  };

  Move move(double offset) const;
  const Slopes &measure(double step);
  SmallVector<double> getFiniteSteps();
  SmallVector<Estimate> estimate(ArrayRef<double> steps);
  Estimate choose(ArrayRef<Estimate> estimates, Tolerance tolerance) const;
  bool isResolved(const Estimate &estimate, double gradient,
                  Tolerance tolerance) const;
  bool isJump(double shortest, double next);
  std::optional<Judgement> judgeKink(double gradient, Tolerance tolerance);

  const Objective &objective;
  const Array &argument;
  int64_t position;
  double epsilon;
  /// The size of the entry, and that size but at least 1.
  double size, unit;
  double usualStep;
  std::map<double, Slopes> byStep;
};

} // namespace mlir::tad

#endif // TENSORAD_LIB_EXECUTION_GRADIENTCHECK_DIFFERENCES_H
