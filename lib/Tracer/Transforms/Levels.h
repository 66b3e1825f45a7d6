// Ops that apply a function, as it is or under a level of the IR.

#ifndef TENSORAD_LIB_TRACER_TRANSFORMS_LEVELS_H
#define TENSORAD_LIB_TRACER_TRANSFORMS_LEVELS_H

#include "Trace.h"

namespace tensorad::detail {

struct Differentiated {
  Values results, derivatives;
};

Values recordCall(const Application &call);
Values recordCheckpoint(const Application &call);

/// The tangent of each result. A null tangent is zero.
Differentiated recordJvp(const Application &call, const Values &tangents);

/// The gradient of each input. A null seed is zero.
Differentiated recordVjp(const Application &call, const Values &seeds);

/// A call whose residuals are kept for its pullback.
struct ForwardCall {
  Application call;
  /// If null, the pullback has to run the function again.
  std::shared_ptr<const SplitCode> code;
  Values results, residuals;
};

/// The first half of `recordVjp`, as one `ForwardCall` or one for each segment.
struct Linearization {
  Application call;
  Values results;
  std::vector<Segment> segments;
  std::vector<ForwardCall> parts;
};
Linearization recordForward(const Application &call);
/// The second half: the gradient of each input. A null seed is zero.
Values recordBackward(const Linearization &linearization, const Values &seeds);

/// Marks those of `gradients`, by the inputs of `function`, that are sparse.
void markSparseGradients(const Function &function, const Values &gradients);

/// Maps over the axes `in` of the inputs, which have `size`.
Values recordBatch(const Application &call, const Axes &in, const Axes &out,
                   int64_t size);

/// The functions above split a function that `isTooLong`; see Segmented.cpp.
/// These record one op, however long it is.
namespace unsplit {
Values call(const Application &call);
Differentiated jvp(const Application &call, const Values &tangents);
Differentiated vjp(const Application &call, const Values &seeds);
ForwardCall forward(const Application &call);
Values backward(const ForwardCall &forward, const Values &seeds);
Values batch(const Application &call, const Axes &in, const Axes &out,
             int64_t size);
} // namespace unsplit

} // namespace tensorad::detail

#endif // TENSORAD_LIB_TRACER_TRANSFORMS_LEVELS_H
