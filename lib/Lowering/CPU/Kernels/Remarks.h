// The remarks that explain the decisions about a kernel.

#ifndef TENSORAD_LIB_LOWERING_CPU_KERNELS_REMARKS_H
#define TENSORAD_LIB_LOWERING_CPU_KERNELS_REMARKS_H

#include "LoopNest.h"
#include "Lowering/CPU/Target.h"

#include <string>
#include <utility>

namespace mlir::tad::cpu {

/// The kind of `nest`, the size of each loop, and the type of the first result,
/// as in `reduce_8xNxf32`. The name is for people, and need not be unique.
std::string getKernelName(const LoopNest &nest);

/// The number, or `?` if it is dynamic.
std::string describeSize(const Index &size);

/// Emits remarks that start with the name of a nest, since one op may need
/// several kernels. A remark that says "loop 1" means the second size in that
/// name, and not a dimension of the op: those have been sorted and collapsed.
class KernelExplainer {
public:
  /// A nest of one iteration leaves nothing to decide, and gets no remarks.
  KernelExplainer(const Target &target, Location loc, const LoopNest &nest)
      : explain(target.explain && !nest.loops.empty()), loc(loc),
        name(explain ? getKernelName(nest) : "") {}

  explicit operator bool() const { return static_cast<bool>(explain); }

  template <typename... Args>
  void operator()(const char *format, Args &&...args) const {
    if (explain)
      explain(loc, "{0} {1}", name,
              llvm::formatv(format, std::forward<Args>(args)...).str());
  }

private:
  Explainer explain;
  Location loc;
  std::string name;
};

} // namespace mlir::tad::cpu

#endif // TENSORAD_LIB_LOWERING_CPU_KERNELS_REMARKS_H
