// A function, compiled and ready to run.

#ifndef TENSORAD_LIB_TRACER_GRAPH_PROGRAM_H
#define TENSORAD_LIB_TRACER_GRAPH_PROGRAM_H

#include "CodeCache.h"
#include "Function.h"

#include <span>

namespace tensorad::detail {

/// Donating an argument compiles a second version of a program, which a smaller
/// buffer is not worth.
constexpr size_t minDonatedBytes = size_t{64} << 10;

/// A number that changes whenever a setting does.
int64_t settingsVersion();

class Program {
public:
  using Arguments = std::span<const Buffer *const>;
  using Take = FunctionRef<void(size_t, Buffer &)>;

  /// A function that `isTooLong` is run in segments, and is donated nothing.
  Program(const FunctionPtr &function, const Donation &donation);

  bool overwritesArguments() const {
    return stages.front().code->overwritesArguments;
  }
  /// Calls `take` on each result, with its position. Throws if the code fails.
  void run(Arguments arguments, Take take) const;

private:
  /// The whole function, or one segment of it.
  struct Stage {
    Stage(FunctionPtr function, const Donation &donation);
    void run(Arguments arguments, Take take) const;
    [[noreturn]] void throwFailure(const std::string &message) const;

    FunctionPtr function;
    std::shared_ptr<const CompiledCode> code;
    /// The location of those ops that have none of their own.
    Location at;
    /// The slots that a segment reads, writes, and is the last to read.
    Shape inputs, outputs, lastUses;
  };

  std::vector<Stage> stages;
  /// Segments pass buffers to each other in slots, one for each instruction of
  /// the whole function. There are none if it is not split.
  size_t numSlots = 0;
  Shape parameterSlots, resultSlots;
};

} // namespace tensorad::detail

#endif // TENSORAD_LIB_TRACER_GRAPH_PROGRAM_H
