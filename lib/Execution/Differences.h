// Judges one entry of a gradient by finite differences.

#ifndef TENSORAD_LIB_EXECUTION_DIFFERENCES_H
#define TENSORAD_LIB_EXECUTION_DIFFERENCES_H

#include "tensorad/Execution/GradientCheck.h"

#include <cmath>
#include <map>

namespace mlir::tad {

/// A compiled function at a point, and the weights that sum its results.
struct Objective {
  Executable function;
  SmallVector<Array> arguments, results;
  /// One for each result; those of integers are empty.
  SmallVector<Array> weights;
};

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
};

/// The differences of an objective along one entry of one argument.
class Differences {
public:
  /// `epsilon` is the rounding error of the objective's arithmetic.
  Differences(const Objective &objective, unsigned argument, int64_t position,
              double epsilon);

  Judgement judge(double gradient, Tolerance tolerance);
  /// How far the gradient could be from the slope if it was computed with the
  /// rounding error `coarseEpsilon`, which acts as a small move of the point.
  double estimateRounding(double coarseEpsilon);

private:
  struct Slopes {
    double left = NAN;
    double right = NAN;
    double central = NAN;
    /// The size of the results that it was taken from.
    double magnitude = 0;
    /// How far rounding those could move the central one.
    double noise = 0;

    double getGap() const { return std::fabs(right - left); }
  };
  struct Move {
    /// The step as it was rounded, and the change of the weighted sum.
    Number run = 0, rise = 0;
    Number magnitude = 0;
  };

  Move move(double offset) const;
  const Slopes &measure(double step);
  bool isResolved(const Slopes &slopes, double gradient,
                  Tolerance tolerance) const;
  bool isKink(double gradient, double allowed);
  std::optional<Judgement> findMismatch(double gradient,
                                        Tolerance tolerance) const;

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

#endif // TENSORAD_LIB_EXECUTION_DIFFERENCES_H
