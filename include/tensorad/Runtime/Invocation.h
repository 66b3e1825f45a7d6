// Marshals a call of compiled code. `Executable::call`, the tracer and emitted
// libraries all go through it, and only convert their own types of array.

#ifndef TENSORAD_RUNTIME_INVOCATION_H
#define TENSORAD_RUNTIME_INVOCATION_H

#include "tensorad/Runtime/Function.h"

#include <cassert>
#include <cstddef>
#include <span>

namespace tensorad::runtime {

struct InvocationOptions {
  /// Whether a donated argument may share memory with another argument. Such a
  /// one is copied first. The check is quadratic in the number of arguments.
  bool argumentsMayAlias = true;
  /// Whether to copy each tensor result that has neither a block nor a donor:
  /// a constant, an argument, or a value that is returned twice. A caller that
  /// only reads the results can do without.
  bool separateResults = true;
};

/// One call. It owns the results until they are taken, and frees the rest.
///
///   Invocation call(function);
///   if (const char *message = call.run(arguments))
///     return report(message);
///   const Invocation::Result &result = call.getResult(0);
///   ... result.data, result.sizes, call.takeBlock(0) ...
///
/// A failure is a message that is valid until this thread's next call.
class Invocation {
public:
  struct Result {
    /// A scalar, at the start of an `int64_t`, lies inside the invocation, and
    /// so do the sizes.
    void *data;
    const int64_t *sizes;
    size_t numBytes;
    /// The index of the donated argument whose memory this result has taken
    /// over, or `noDonor`. No two results have the same.
    size_t donor;
    /// The block of the pool that `data` is in, if it is this result's own.
    void *block;
  };
  static constexpr size_t noDonor = SIZE_MAX;

  explicit Invocation(const TensorADFunction &function) : function(function) {}
  Invocation(const Invocation &) = delete;
  Invocation &operator=(const Invocation &) = delete;
  ~Invocation();

  /// Calls the function, once. `arguments` must have the function's types.
  /// Returns null, or the message of a failure, after which there is no result.
  [[nodiscard]] const char *run(std::span<const TensorADArgument> arguments,
                                InvocationOptions options = {});

  const Result &getResult(size_t index) const {
    assert(index < numResults && "the call gave no such result");
    return results[index].result;
  }
  /// The result's block or null. The caller must free it with
  /// `tensorad_pool_free`.
  void *takeBlock(size_t index) {
    void *block = getResult(index).block;
    results[index].result.block = nullptr;
    return block;
  }

  /// Whether a write to an argument's memory could change this result.
  bool overlapsArgument(size_t index) const;
  /// Moves a tensor result to the start of a new block. Returns null, or the
  /// message of a failure.
  [[nodiscard]] const char *copyResult(size_t index);

private:
  struct ArgumentState;
  struct ResultState {
    Result result;
    /// Its block before `copyResult`, in which another result may still lie.
    void *formerBlock;
  };

  const char *allocateFrame();
  void packArguments(std::span<const TensorADArgument> values);
  void copyAliasedDonations();
  void unpackResults();
  size_t findDonor(const void *data);

  const TensorADFunction &function;
  /// The four arrays lie in `smallFrame`, or else in `largeFrame`.
  ArgumentState *arguments = nullptr;
  ResultState *results = nullptr;
  int64_t *argumentFields = nullptr;
  int64_t *resultFields = nullptr;
  /// Zero until the function has returned.
  size_t numResults = 0;
  /// Whether an argument is donated, and the options let it alias another.
  bool mustCheckAliases = false;
  void *largeFrame = nullptr;
  alignas(int64_t) std::byte smallFrame[3072];
};

} // namespace tensorad::runtime

#endif // TENSORAD_RUNTIME_INVOCATION_H
