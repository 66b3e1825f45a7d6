// What compiled code calls, and what a host needs to call compiled code. It is
// plain C and needs no LLVM. Every function may be used from any thread, and
// in the child of a `fork`.

#ifndef TENSORAD_RUNTIME_RUNTIME_H
#define TENSORAD_RUNTIME_RUNTIME_H

// NOLINTBEGIN(readability-identifier-naming, modernize-deprecated-headers)
#include <stdbool.h>
#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

// The pool. Blocks are aligned to 64 bytes. Freed blocks are kept for reuse, so
// a repeated call touches neither the heap nor fresh pages. The pool holds at
// most 1.5 times the most that was ever in use at once, plus 16 MiB, plus a few
// small blocks for each thread.

/// A block that belongs to the host, or null if the memory cannot be had.
void *tensorad_pool_alloc(size_t bytes);
/// Takes back a block that belongs to the host, from any thread. Accepts null.
void tensorad_pool_free(void *block);
/// Gives the unused blocks back to the system, but for other threads' few.
void tensorad_pool_trim(void);

struct TensorADPoolUsage {
  size_t used;   ///< Bytes handed out, or kept by other threads.
  size_t cached; ///< Bytes that wait for reuse.
};
struct TensorADPoolUsage tensorad_pool_usage(void);

// Calls. Compiled code runs inside `tensorad_call`, which turns its failures
// into an error for the host.

/// Runs `body(data)`. Returns null, or the message of the failure that cut the
/// body short, valid until this thread's next call. Either way, the blocks that
/// the call still holds are freed. A failure does not unwind: there must be no
/// C++ object with a destructor between `body` and the compiled code.
const char *tensorad_call(void (*body)(void *), void *data);

/// Inside a call's body, makes `block` the host's. Returns false if the call
/// holds no such block; any pointer may be asked about.
bool tensorad_claim(void *block);

// For compiled code. All but `tensorad_warn` belong to the thread of the call,
// outside OpenMP regions, which an error could not leave. The lowering sees to
// that: a parallel loop that allocates or asserts runs on the calling thread.

/// These fail the call when the memory cannot be had.
void *tensorad_malloc(size_t bytes);
void *tensorad_aligned_alloc(size_t alignment, size_t bytes);
void tensorad_free(void *block);

/// Ends the call with an error. Outside a call, prints it and aborts.
__attribute__((noreturn)) void tensorad_fail(const char *message);
/// Fails the call if this thread's stack is nearly used up.
void tensorad_check_stack(void);
/// Prints a line on the standard error stream.
void tensorad_warn(const char *message);

/// Round to bfloat16, which is returned in the low half of the float. LLVM
/// calls these as `__truncsfbf2` and `__truncdfbf2`, which libgcc 12 lacks.
float tensorad_float_to_bf16(float value);
float tensorad_double_to_bf16(double value);

#ifdef __cplusplus
}
#endif
// NOLINTEND(readability-identifier-naming, modernize-deprecated-headers)

#endif // TENSORAD_RUNTIME_RUNTIME_H
