// Remarks that say what a cost model decided, and from which numbers.

#ifndef TENSORAD_LIB_LOWERING_CPU_EXPLAIN_H
#define TENSORAD_LIB_LOWERING_CPU_EXPLAIN_H

#include "mlir/IR/Diagnostics.h"
#include "llvm/Support/FormatVariadic.h"

namespace mlir::tad::cpu {

/// Serves a pass's `explain` option. It takes the place of `LLVM_DEBUG`, which
/// needs an LLVM that was built with assertions.
///
///   explain(op.getLoc(), "not tiled: its {0} fit in the cache", Bytes{size});
///
/// A remark starts with the decision, and gives the reason after a colon. When
/// the option is off nothing is formatted; where an argument is itself costly
/// to compute, test `if (explain)` first.
class Explainer {
public:
  explicit Explainer(bool isEnabled = false) : isEnabled(isEnabled) {}

  explicit operator bool() const { return isEnabled; }

  /// Emits a remark at `loc`. The format is that of `llvm::formatv`.
  template <typename... Args>
  void operator()(Location loc, const char *format, Args &&...args) const {
    if (isEnabled)
      emitRemark(loc, llvm::formatv(format, std::forward<Args>(args)...));
  }

  /// The second op of a decision that is about two.
  struct Note {
    Location loc;
    StringRef text;
  };

  /// The same, with a note.
  template <typename... Args>
  void operator()(Location loc, Note note, const char *format,
                  Args &&...args) const {
    if (isEnabled)
      emitRemark(loc, llvm::formatv(format, std::forward<Args>(args)...))
              .attachNote(note.loc)
          << note.text;
  }

private:
  bool isEnabled;
};

/// An amount of memory, which prints as `96 B`, `1.5 KiB` or `4.0 MiB`.
struct Bytes {
  double count;
};

inline raw_ostream &operator<<(raw_ostream &os, Bytes bytes) {
  constexpr double kibibyte = 1 << 10;
  constexpr double mebibyte = 1 << 20;
  if (bytes.count < kibibyte)
    return os << llvm::formatv("{0:f0} B", bytes.count);
  if (bytes.count < mebibyte)
    return os << llvm::formatv("{0:f1} KiB", bytes.count / kibibyte);
  return os << llvm::formatv("{0:f1} MiB", bytes.count / mebibyte);
}

} // namespace mlir::tad::cpu

#endif // TENSORAD_LIB_LOWERING_CPU_EXPLAIN_H
