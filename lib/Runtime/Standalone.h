// What the C function of an emitted library calls. The text of this header is
// compiled with that function, after that of Function.h, so it is plain C.

#ifndef TENSORAD_LIB_RUNTIME_STANDALONE_H
#define TENSORAD_LIB_RUNTIME_STANDALONE_H

// NOLINTBEGIN(readability-identifier-naming, modernize-deprecated-headers)
#include <stdbool.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

struct TensorADArgument;
struct TensorADFunction;

/// Where the caller wants a result. Any pointer to its memory may be null.
struct TensorADDestination {
  /// Takes the elements or, if `isAllocated`, a pointer to a block with them.
  void *data;
  /// A place for the size of each dimension.
  int64_t *const *sizes;
  bool isAllocated;
};

/// Returns null, or the message of a failure, which has written no result.
const char *tensorad_invoke(const struct TensorADFunction *function,
                            const struct TensorADArgument *arguments,
                            const struct TensorADDestination *destinations);

#ifdef __cplusplus
}
#endif
// NOLINTEND(readability-identifier-naming, modernize-deprecated-headers)

#endif // TENSORAD_LIB_RUNTIME_STANDALONE_H
