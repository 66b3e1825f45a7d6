// Building the messages of `llvm::Error`s.

#ifndef TENSORAD_ARRAYS_ERRORS_H
#define TENSORAD_ARRAYS_ERRORS_H

#include "llvm/Support/Error.h"
#include "llvm/Support/FormatVariadic.h"

namespace mlir::tad {

/// An error with a message in the syntax of `llvm::formatv`.
template <typename... Ts>
llvm::Error makeError(const char *format, Ts &&...values) {
  return llvm::createStringError(
      llvm::formatv(format, std::forward<Ts>(values)...).str());
}

/// `error`, with `subject` and a colon before its message.
llvm::Error prefixError(const llvm::Twine &subject, llvm::Error error);

/// `1 input` or `2 inputs`.
std::string pluralize(size_t count, llvm::StringRef noun);

} // namespace mlir::tad

#endif // TENSORAD_ARRAYS_ERRORS_H
