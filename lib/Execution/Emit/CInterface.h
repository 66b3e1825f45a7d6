// The C function through which an emitted library is called, as text.

#ifndef TENSORAD_LIB_EXECUTION_EMIT_CINTERFACE_H
#define TENSORAD_LIB_EXECUTION_EMIT_CINTERFACE_H

#include "tensorad/Execution/Executable.h"

namespace mlir::tad {

class CInterface {
public:
  /// The function is named after both the library and `signature`.
  CInterface(StringRef library, const Signature &signature);

  /// The symbols that the source defines for callers.
  SmallVector<std::string> getSymbols() const;
  /// `remarks` are lines for the comment at the top, and may be any text.
  std::string getHeader(ArrayRef<std::string> remarks) const;
  /// Defines what the header declares, around the `EntryPoint`.
  std::string getSource() const;

private:
  void addArgument(const std::string &id, const Signature::Slot &slot);
  void addResult(const std::string &id, const Signature::Slot &slot);
  std::string getPrototype() const;

  std::string name;
  /// For each argument and result, its parameters and a comment on them.
  std::vector<std::pair<std::string, std::string>> parameters;
  /// The initializers of each `TensorADArgument` and `TensorADDestination`.
  std::vector<std::string> arguments, destinations;
  /// The initializers of all their `TensorADSlot`s.
  std::string argumentSlots, resultSlots;
};

} // namespace mlir::tad

#endif // TENSORAD_LIB_EXECUTION_EMIT_CINTERFACE_H
