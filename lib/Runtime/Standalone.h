// How the C function of an emitted library calls its compiled code. The text of
// this header is a part of that function's source, so it must stay plain C.

#ifndef TENSORAD_LIB_RUNTIME_STANDALONE_H
#define TENSORAD_LIB_RUNTIME_STANDALONE_H

// NOLINTBEGIN(readability-identifier-naming, modernize-deprecated-headers)
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

struct TensorADArgument {
  const void *data;
  size_t elementBytes;
  /// -1 for a scalar.
  int rank;
  const int64_t *sizes;
  bool isDonated;
};

struct TensorADResult {
  /// Where the elements go or, if `isAllocated`, a pointer to them. May be
  /// null.
  void *destination;
  size_t elementBytes;
  int rank;
  /// Where each size goes. Any may be null.
  int64_t *const *sizes;
  bool isAllocated;
};

struct TensorADInvocation {
  void (*entry)(const int64_t *arguments, int64_t *results);
  size_t numArguments;
  const struct TensorADArgument *arguments;
  size_t numResults;
  const struct TensorADResult *results;
};

/// Returns null, or the message of a failure, which has written no result.
const char *tensorad_invoke(struct TensorADInvocation *invocation);

#ifdef __cplusplus
}
#endif
// NOLINTEND(readability-identifier-naming, modernize-deprecated-headers)

#endif // TENSORAD_LIB_RUNTIME_STANDALONE_H
