// Runs compiled code's parallel loops on XLA's threads. With OpenMP, each of
// those that made a call would start a team of its own, whose idle threads spin
// while the next call is made from another.

#ifndef TENSORAD_LIB_BINDINGS_PYTHON_XLATHREADS_H
#define TENSORAD_LIB_BINDINGS_PYTHON_XLATHREADS_H

#include "XlaAbi.h"

#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/StringMap.h"

#include <memory>
#include <string>

namespace mlir::tad::python {

/// While it lives, this thread's parallel loops ask for help from the threads
/// of the call in `frame`. A part that no helper has started by the time that
/// the caller is free is run by the caller, so a busy pool delays nothing.
class XlaThreads {
public:
  /// For `CompileOptions::symbols`, given the imports of the code.
  static llvm::StringMap<void *>
  getSymbols(llvm::ArrayRef<std::string> imports);

  explicit XlaThreads(const xla::CallFrame &frame);
  XlaThreads(const XlaThreads &) = delete;
  XlaThreads &operator=(const XlaThreads &) = delete;
  ~XlaThreads();

  // What `OpenMPStandIns` needs of a team.
  static void run(void (*body)(void *), void *data, unsigned threads);
  static int getThreadNum();
  static int getNumThreads();
  /// A kernel's region is one loop, whose parts `run` waits for.
  static void wait() {}

private:
  struct Part;

  void requestHelper(const std::shared_ptr<Part> &part);

  const xla::CallFrame &frame;
  /// All but the first. A helper may start after the call, so it shares its
  /// own.
  llvm::SmallVector<std::shared_ptr<Part>, 0> parts;
};

} // namespace mlir::tad::python

#endif // TENSORAD_LIB_BINDINGS_PYTHON_XLATHREADS_H
