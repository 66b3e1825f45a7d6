// Decides which values a function should compute negated.

#ifndef TENSORAD_LIB_KINDS_NEGATION_SIGNPLAN_H
#define TENSORAD_LIB_KINDS_NEGATION_SIGNPLAN_H

#include "tensorad/Kinds/SignRules.h"

namespace mlir::tad {

/// What a plan hopes for where it must choose a sign before it has seen every
/// use: at a value with several uses, and at one that a loop carries.
enum class Outlook : uint8_t {
  /// Every user will absorb the negation.
  Hopeful,
  /// So will a loop whose initial value could have either sign.
  HopefulOfLoops,
  /// The negation will stay, so users take whichever sign suits them.
  Cautious
};

/// What changes for one value.
struct SignChange {
  Value value;
  /// The identity by which it is computed from now on, if any.
  std::optional<SignRule> rule;
  /// The uses that need the opposite of what it will hold.
  SmallVector<OpOperand *, 2> oppositeUses;
};

/// Changes, in program order, that together keep the meaning of `region` and do
/// not raise its number of negations.
SmallVector<SignChange, 0> planSigns(Region &region, Outlook outlook,
                                     bool signedZeros);

/// Whether the opposite of `value` needs no negation: it is constant, or has no
/// contents.
bool hasFreeOpposite(Value value);

} // namespace mlir::tad

#endif // TENSORAD_LIB_KINDS_NEGATION_SIGNPLAN_H
