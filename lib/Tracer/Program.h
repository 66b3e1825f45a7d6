// Compiled functions. Those of one structure share their code.

#ifndef TENSORAD_TRACER_PROGRAM_H
#define TENSORAD_TRACER_PROGRAM_H

#include "Bridge.h"
#include "Graph.h"

namespace tensorad::detail {

/// Smaller buffers are not worth a second program that reuses them.
constexpr size_t leastDonatedBytes = size_t{64} << 10;

/// Changes whenever a setting does.
int64_t settingsVersion();

class Program {
public:
  Program(const Function &function, const std::vector<bool> &isDonated);

  void run(std::span<const Buffer *const> arguments,
           FunctionRef<void(size_t, Buffer &)> take) const;

  struct Shared;

private:
  std::shared_ptr<Shared> shared;
  std::vector<Location> locations;
};

} // namespace tensorad::detail

#endif // TENSORAD_TRACER_PROGRAM_H
