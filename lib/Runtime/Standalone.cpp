// Checks a C caller's arguments, and copies the results into its buffers.

#include "Standalone.h"
#include "tensorad/Runtime/Invocation.h"

#include <array>
#include <cstdio>
#include <cstring>

using namespace tensorad::runtime;

/// What is wrong with `argument`, or null.
static const char *findProblem(const TensorADSlot &slot,
                               const TensorADArgument &argument) {
  auto numBytes = static_cast<int64_t>(slot.elementBytes);
  for (int64_t size : std::span(argument.sizes, slot.rank)) {
    if (size < 0)
      return "has a negative size";
    if (__builtin_mul_overflow(numBytes, size, &numBytes))
      return "is larger than any memory";
  }
  return !argument.data && numBytes > 0 ? "is a null pointer" : nullptr;
}

static const char *checkArguments(const TensorADFunction &function,
                                  const TensorADArgument *arguments) {
  constinit static thread_local std::array<char, 96> message{};
  for (size_t i = 0; i < function.numArguments; ++i) {
    if (const char *problem =
            findProblem(function.arguments[i], arguments[i])) {
      std::snprintf(message.data(), message.size(), "error: argument %zu %s", i,
                    problem);
      return message.data();
    }
  }
  return nullptr;
}

/// Whether a result must move to a new block before any result is delivered.
static bool needsOwnBlock(const Invocation &call, size_t index,
                          const TensorADDestination &destination) {
  if (!destination.data)
    return false;
  // The caller may have chosen an argument as another result's destination.
  return destination.isAllocated ||
         (destination.data != call.getResult(index).data &&
          call.overlapsArgument(index));
}

static void deliver(Invocation &call, size_t index, size_t rank,
                    const TensorADDestination &destination) {
  const Invocation::Result &result = call.getResult(index);
  for (size_t dim = 0; dim < rank; ++dim)
    if (destination.sizes[dim])
      *destination.sizes[dim] = result.sizes[dim];
  if (!destination.data)
    return;
  if (destination.isAllocated) {
    void *block = call.takeBlock(index);
    std::memcpy(destination.data, static_cast<void *>(&block), sizeof(block));
  } else if (destination.data != result.data && result.numBytes > 0) {
    std::memcpy(destination.data, result.data, result.numBytes);
  }
}

const char *tensorad_invoke(const TensorADFunction *function,
                            const TensorADArgument *arguments,
                            const TensorADDestination *destinations) {
  if (const char *message = checkArguments(*function, arguments))
    return message;
  Invocation call(*function);
  if (const char *message = call.run({arguments, function->numArguments},
                                     {.separateResults = false}))
    return message;
  // Whatever can fail comes before the first write to the caller's memory.
  for (size_t i = 0; i < function->numResults; ++i)
    if (needsOwnBlock(call, i, destinations[i]))
      if (const char *message = call.copyResult(i))
        return message;
  for (size_t i = 0; i < function->numResults; ++i)
    deliver(call, i, function->results[i].rank, destinations[i]);
  return nullptr;
}
