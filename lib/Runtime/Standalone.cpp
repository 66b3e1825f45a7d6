// Passes a C caller's buffers to compiled code, and copies the results out. All
// scratch memory belongs to the call, since a failure does not unwind.

#include "Standalone.h"
#include "tensorad/Runtime/Descriptor.h"
#include "tensorad/Runtime/Runtime.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cstdio>
#include <cstring>
#include <functional>
#include <span>

using namespace tensorad::runtime;

using Bytes = std::span<const char>;

template <typename T>
static std::span<T> allocate(size_t count) {
  return {static_cast<T *>(tensorad_malloc(count * sizeof(T))), count};
}

static Bytes copy(Bytes bytes) {
  std::span<char> fresh = allocate<char>(bytes.size());
  std::ranges::copy(bytes, fresh.begin());
  return fresh;
}

static bool overlap(Bytes a, Bytes b) {
  std::less<const char *> isBefore;
  return isBefore(a.data(), b.data() + b.size()) &&
         isBefore(b.data(), a.data() + a.size());
}

template <typename Operand>
static size_t getNumFields(const Operand &operand) {
  return operand.rank < 0 ? 1 : getNumDescriptorFields(operand.rank);
}

template <typename Operand>
static int64_t *allocateFields(std::span<const Operand> operands) {
  size_t count = 0;
  for (const Operand &operand : operands)
    count += getNumFields(operand);
  return allocate<int64_t>(count).data();
}

[[noreturn]] static void refuse(size_t index, const char *problem) {
  constinit static thread_local std::array<char, 96> message{};
  std::snprintf(message.data(), message.size(), "error: argument %zu %s", index,
                problem);
  tensorad_fail(message.data());
}

static Bytes getBytes(const TensorADArgument &argument, size_t index) {
  auto count = static_cast<int64_t>(argument.elementBytes);
  for (int dim = 0; dim < argument.rank; ++dim) {
    if (argument.sizes[dim] < 0)
      refuse(index, "has a negative size");
    if (__builtin_mul_overflow(count, argument.sizes[dim], &count))
      refuse(index, "is larger than any memory");
  }
  if (!argument.data && count > 0)
    refuse(index, "is a null pointer");
  return {static_cast<const char *>(argument.data), static_cast<size_t>(count)};
}

static Bytes getBytes(const TensorADResult &result, const int64_t *fields) {
  if (result.rank < 0)
    return {reinterpret_cast<const char *>(fields), result.elementBytes};
  size_t count = result.elementBytes;
  for (int dim = 0; dim < result.rank; ++dim)
    count *= fields[sizesField + dim];
  return {std::bit_cast<const char *>(fields[dataField]), count};
}

static int64_t *pack(std::span<const TensorADArgument> arguments,
                     std::span<Bytes> given) {
  int64_t *fields = allocateFields(arguments), *next = fields;
  for (size_t i = 0; i < arguments.size(); ++i) {
    const TensorADArgument &argument = arguments[i];
    // Writing to a donated argument must not change what another one reads.
    auto isShared = [&](const Bytes &other) {
      return &other != &given[i] && overlap(other, given[i]);
    };
    if (argument.isDonated && std::ranges::any_of(given, isShared))
      given[i] = copy(given[i]);
    if (argument.rank < 0)
      std::memcpy(next, argument.data, argument.elementBytes);
    else
      fillDescriptor(next, given[i].data(),
                     {argument.sizes, static_cast<size_t>(argument.rank)});
    next += getNumFields(argument);
  }
  return fields;
}

static void deliver(const TensorADResult &result, const int64_t *fields,
                    Bytes bytes) {
  for (int dim = 0; dim < result.rank; ++dim)
    if (result.sizes[dim])
      *result.sizes[dim] = fields[sizesField + dim];
  if (!result.destination)
    return;
  if (result.isAllocated) {
    void *block = const_cast<char *>(bytes.data());
    tensorad_claim(block);
    std::memcpy(result.destination, static_cast<void *>(&block), sizeof(block));
  } else if (result.destination != bytes.data() && !bytes.empty()) {
    std::memcpy(result.destination, bytes.data(), bytes.size());
  }
}

static void invoke(void *data) {
  const auto &call = *static_cast<const TensorADInvocation *>(data);
  std::span arguments(call.arguments, call.numArguments);
  std::span results(call.results, call.numResults);
  std::span given = allocate<Bytes>(arguments.size());
  for (size_t i = 0; i < arguments.size(); ++i)
    given[i] = getBytes(arguments[i], i);
  int64_t *fields = allocateFields(results);
  call.entry(pack(arguments, given), fields);

  // What can still fail comes first. A result that lies in an argument moves
  // out, as the caller may have chosen that place for another.
  std::span computed = allocate<Bytes>(results.size());
  const int64_t *next = fields;
  for (size_t i = 0; i < results.size(); next += getNumFields(results[i++])) {
    Bytes bytes = getBytes(results[i], next);
    auto holdsIt = [&](Bytes argument) { return overlap(argument, bytes); };
    bool mustMove =
        results[i].destination &&
        (results[i].isAllocated || (results[i].destination != bytes.data() &&
                                    std::ranges::any_of(given, holdsIt)));
    computed[i] = mustMove ? copy(bytes) : bytes;
  }
  next = fields;
  for (size_t i = 0; i < results.size(); next += getNumFields(results[i++]))
    deliver(results[i], next, computed[i]);
}

const char *tensorad_invoke(TensorADInvocation *invocation) {
  return tensorad_call(invoke, invocation);
}
