// What the back end needs to know about the processor.

#ifndef TENSORAD_LIB_LOWERING_CPU_TARGET_H
#define TENSORAD_LIB_LOWERING_CPU_TARGET_H

#include "Explain.h"

#include "mlir/IR/Types.h"

namespace mlir::tad::cpu {

struct Target {
  enum class Isa : uint8_t { Other, Sse2, Avx, Avx2, Avx512, Neon };

  /// Empty names stand for the host.
  static FailureOr<Target> lookup(StringRef triple, StringRef cpu,
                                  Location loc);

  int64_t getVectorBytes() const;
  int64_t getNumRegisters() const;
  int64_t getLanes(Type element) const;
  bool hasFma() const {
    return isa == Isa::Avx2 || isa == Isa::Avx512 || isa == Isa::Neon;
  }

  Isa isa = Isa::Other;
  int64_t threads = 1;
  /// Reports the choices that are made for this target.
  Explainer explain = Explainer();
};

/// The room that a scalar of `type` takes in memory.
int64_t getByteSize(Type type);

/// A share of the second-level cache that any current core can spare.
constexpr int64_t cacheBytes = int64_t{256} << 10;

/// What a dynamic size is taken to be.
constexpr double typicalSize = 256;

/// Work, in vector instructions, below which threads cost more than they save.
constexpr double parallelWork = 16'000;

} // namespace mlir::tad::cpu

#endif // TENSORAD_LIB_LOWERING_CPU_TARGET_H
