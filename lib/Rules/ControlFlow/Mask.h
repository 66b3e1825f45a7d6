// Running a region for only some of the examples of a batch.

#ifndef TENSORAD_LIB_RULES_CONTROLFLOW_MASK_H
#define TENSORAD_LIB_RULES_CONTROLFLOW_MASK_H

#include "tensorad/Levels/BatchEngine.h"

namespace mlir::tad {

/// While it lives, the examples that are not in `mask` see, for what `region`
/// uses, the values of one that is. So they compute nothing that a real example
/// does not: no fault, no endless loop, and no NaN of their own.
class MaskedRegion {
public:
  /// At least one example must be in `mask`.
  MaskedRegion(BatchEngine &engine, Region &region, Value mask);
  MaskedRegion(const MaskedRegion &) = delete;
  MaskedRegion &operator=(const MaskedRegion &) = delete;
  ~MaskedRegion();

  /// Gives the region's `argument` these rows, with the same substitution.
  void bind(Value argument, Value rows);

private:
  BatchEngine &engine;
  Value order;
  SmallVector<std::pair<Value, Batched>> outside;
};

/// Whether any example is in `mask`.
Value createAny(OpBuilder &builder, Location loc, Value mask);

/// The rows of `chosen` for the examples in `mask`, and of `others` elsewhere.
Value createBlend(OpBuilder &builder, Location loc, Value mask, Value chosen,
                  Value others);

} // namespace mlir::tad

#endif // TENSORAD_LIB_RULES_CONTROLFLOW_MASK_H
