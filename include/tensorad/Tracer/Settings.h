// What holds for the whole process.

#ifndef TENSORAD_TRACER_SETTINGS_H
#define TENSORAD_TRACER_SETTINGS_H

#include "tensorad/Tracer/Basics.h"

namespace tensorad {

/// The type of `tensor(1.0)`, of `zeros(3)` and of `1 / integers`. It starts
/// as f64.
void set_default_dtype(DType dtype, Location at = {});
DType get_default_dtype();

/// The threads that a large kernel may use. It starts as 0, for the count in
/// `OMP_NUM_THREADS`, or else every core.
void set_num_threads(int threads, Location at = {});
int get_num_threads();

/// What the chain rule makes of zero times an infinity or a NaN: 0, NaN, or 0
/// with a warning.
enum class StrongZeros : uint8_t { On, Off, Check };
void set_strong_zeros(StrongZeros mode);
StrongZeros get_strong_zeros();

/// How many programs have been compiled so far.
int64_t compile_count();

} // namespace tensorad

#endif // TENSORAD_TRACER_SETTINGS_H
