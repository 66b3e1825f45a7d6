// Compiles the tracer's text, and calls the code.

#ifndef TENSORAD_LIB_TRACER_EMIT_BRIDGE_H
#define TENSORAD_LIB_TRACER_EMIT_BRIDGE_H

#include "Tracer/Graph/Support/Buffer.h"
#include "tensorad/Tracer/Settings.h"

#include <span>

namespace tensorad::detail {

/// `@main` of a module, as machine code.
class MachineCode {
public:
  /// Throws the compiler's diagnostics.
  MachineCode(const std::string &text, int threads, StrongZeros strongZeros);
  ~MachineCode();

  /// Gives each result to `take`. Returns null, or the message of a failure.
  /// A donated argument must share its memory with no other.
  const char *call(std::span<const Buffer *const> arguments,
                   FunctionRef<void(size_t, Buffer &)> take) const;

private:
  struct Impl;
  std::unique_ptr<Impl> impl;
};

} // namespace tensorad::detail

#endif // TENSORAD_LIB_TRACER_EMIT_BRIDGE_H
