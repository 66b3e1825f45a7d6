// What the back end needs to know about the processor.

#ifndef TENSORAD_LIB_LOWERING_CPU_TARGET_H
#define TENSORAD_LIB_LOWERING_CPU_TARGET_H

#include "Explain.h"

#include "mlir/IR/Types.h"

namespace mlir::tad::cpu {

struct Target {
  enum class Isa : uint8_t { Other, Sse2, Avx, Avx2, Avx512, Neon };

  /// Empty names stand for the host. Reports an unknown name as an error at
  /// `loc`.
  static FailureOr<Target> lookup(StringRef triple, StringRef cpu,
                                  Location loc);

  /// The size and the number of the vector registers.
  int64_t getVectorBytes() const;
  int64_t getNumRegisters() const;
  /// How many scalars of type `element` one register computes on.
  int64_t getLanes(Type element) const;
  bool hasFma() const {
    return isa == Isa::Avx2 || isa == Isa::Avx512 || isa == Isa::Neon;
  }

  Isa isa = Isa::Other;
  int64_t threads = 1;
  /// Reports the choices that are made for this target.
  Explainer explain = Explainer();
};

/// The bytes that an integer, index or float of `type` takes in memory.
int64_t getByteSize(Type type);

/// How much data the cost models expect to stay in the cache: a part of the
/// second-level cache of any current core.
constexpr int64_t cacheBytes = int64_t{256} << 10;

/// What the cost models assume for a dynamic size.
constexpr double typicalSize = 256;

/// How many independent multiply-adds keep a core busy: two units, with a
/// latency of four cycles.
constexpr double fmasInFlight = 8;

/// Work, in vector instructions, below which threads cost more than they save.
constexpr double parallelWork = 16'000;

} // namespace mlir::tad::cpu

#endif // TENSORAD_LIB_LOWERING_CPU_TARGET_H
