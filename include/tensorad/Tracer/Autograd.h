// Derivatives in the imperative style: the tape, and explicit forward levels.

#ifndef TENSORAD_TRACER_AUTOGRAD_H
#define TENSORAD_TRACER_AUTOGRAD_H

#include "tensorad/Tracer/Tensor.h"

namespace tensorad {

/// While it lives, this thread's operations record gradients, or do not.
class set_grad_enabled {
public:
  [[nodiscard]] explicit set_grad_enabled(bool isEnabled);
  set_grad_enabled(const set_grad_enabled &) = delete;
  set_grad_enabled &operator=(const set_grad_enabled &) = delete;
  ~set_grad_enabled();

private:
  bool recordedTape, stoppedLevels;
};

struct no_grad : set_grad_enabled {
  [[nodiscard]] no_grad() : set_grad_enabled(false) {}
};
struct enable_grad : set_grad_enabled {
  [[nodiscard]] enable_grad() : set_grad_enabled(true) {}
};
using NoGradGuard = no_grad;
bool is_grad_enabled();

/// A constant for every derivative.
inline Tensor stop_gradient(Operand x) { return clone(detach(x, x.at), x.at); }

namespace autograd {
/// The gradients of `outputs` with respect to `inputs`, which are returned and
/// not accumulated. With `create_graph` they can be differentiated in turn.
std::vector<Tensor> grad(const std::vector<Tensor> &outputs,
                         const std::vector<Tensor> &inputs,
                         const std::vector<Tensor> &grad_outputs = {},
                         bool retain_graph = true, bool create_graph = false,
                         Location at = {});
} // namespace autograd

struct Dual {
  Tensor primal, tangent;
};

/// A tensor that carries `tangent` at `level`, which must be higher than any
/// level that the two carry already.
Tensor make_dual(const Tensor &primal, const Tensor &tangent = {},
                 int level = 0, Location at = {});
/// The tangent is zero if `x` does not carry `level`. Other levels stay.
Dual unpack_dual(const Tensor &x, int level = 0, Location at = {});
inline Tensor detach(const Tensor &x, int level, Location at = {}) {
  return x.detach(level, at);
}

} // namespace tensorad

#endif // TENSORAD_TRACER_AUTOGRAD_H
