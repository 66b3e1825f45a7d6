// What the C function of an emitted library calls. The text of this header is
// compiled with that function, after that of Function.h, so it is plain C.

#ifndef TENSORAD_LIB_RUNTIME_STANDALONE_H
#define TENSORAD_LIB_RUNTIME_STANDALONE_H

// NOLINTBEGIN(readability-identifier-naming, modernize-deprecated-headers)
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

struct TensorADArgument;
struct TensorADFunction;
/// The values that a forward function has kept for its backward function.
struct TensorADResiduals;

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

/// The same for a forward function, whose last `numResiduals` results go to
/// `*residuals` and need no destinations. `residuals` may be null.
const char *
tensorad_invoke_forward(const struct TensorADFunction *function,
                        const struct TensorADArgument *arguments,
                        const struct TensorADDestination *destinations,
                        size_t numResiduals,
                        struct TensorADResiduals **residuals);

/// The same for a backward function. `arguments` starts with a place for each
/// residual, which this fills in.
const char *
tensorad_invoke_backward(const struct TensorADFunction *function,
                         struct TensorADArgument *arguments,
                         const struct TensorADDestination *destinations,
                         const struct TensorADResiduals *residuals);

/// Accepts null.
void tensorad_free_residuals(struct TensorADResiduals *residuals);

#ifdef __cplusplus
}
#endif
// NOLINTEND(readability-identifier-naming, modernize-deprecated-headers)

#endif // TENSORAD_LIB_RUNTIME_STANDALONE_H
