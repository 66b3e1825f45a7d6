// Running a region for only some of the examples of a batch.

#ifndef TENSORAD_LIB_RULES_CONTROLFLOW_MASK_H
#define TENSORAD_LIB_RULES_CONTROLFLOW_MASK_H

#include "tensorad/Levels/BatchEngine.h"

namespace mlir::tad {

/// A scope in which `region` is batched under `mask`. Every example runs the
/// region, so each inactive one is given the inputs of an active one. It then
/// repeats a computation that the program really does, and cannot fault, loop
/// forever or make a NaN of its own.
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
