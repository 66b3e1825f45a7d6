// Compiled functions. Those of one structure share their code.

#ifndef TENSORAD_LIB_TRACER_GRAPH_PROGRAM_H
#define TENSORAD_LIB_TRACER_GRAPH_PROGRAM_H

#include "Function.h"
#include "Tracer/Emit/Bridge.h"

namespace tensorad::detail {

/// Smaller buffers are not worth a second program that reuses them.
constexpr size_t leastDonatedBytes = size_t{64} << 10;

/// Changes whenever a setting does.
int64_t settingsVersion();

class Program {
public:
  using Arguments = std::span<const Buffer *const>;
  using Take = FunctionRef<void(size_t, Buffer &)>;

  /// If `sparesOnFailure`, nothing is donated to code that has checks.
  Program(const Function &function, const std::vector<bool> &isDonated,
          bool sparesOnFailure = false);

  bool overwritesArguments() const { return hasDonation; }
  /// Gives each result to `take`.
  void run(Arguments arguments, Take take) const;

  struct Shared;

private:
  /// The code of a function, or of a segment of one that is too long.
  struct Piece {
    explicit Piece(Listing listing);
    void run(Arguments arguments, Take take) const;

    std::shared_ptr<Shared> shared;
    std::vector<Location> locations;
    /// The slots that it reads, writes, and is the last to need.
    Shape inputs, outputs, spent;
  };

  std::vector<Piece> pieces;
  /// Segments pass their buffers in slots, one for each instruction.
  size_t numSlots = 0;
  Shape parameters, results;
  bool hasDonation = false;
};

} // namespace tensorad::detail

#endif // TENSORAD_LIB_TRACER_GRAPH_PROGRAM_H
