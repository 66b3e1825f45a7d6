// A function compiled to machine code in this process.

#ifndef TENSORAD_EXECUTION_EXECUTABLE_H
#define TENSORAD_EXECUTION_EXECUTABLE_H

#include "tensorad/Execution/Array.h"
#include "tensorad/Pipelines/BackEnd.h"
#include "tensorad/Pipelines/Compilable.h"
#include "tensorad/Runtime/Function.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "llvm/ADT/StringMap.h"

#include <vector>

namespace llvm {
class SourceMgr;
} // namespace llvm

namespace mlir::tad {

/// What a function takes and returns, as arrays.
struct Signature {
  struct Slot {
    ArrayType type;
    /// False for a scalar, which is passed as an array of rank 0.
    bool isTensor = true;
    /// Whether the function may overwrite this argument.
    bool isDonated = false;

    /// The part of this that the runtime needs.
    TensorADSlot getRuntimeSlot() const {
      return {getByteWidth(type.dtype), type.shape.size(), isTensor, isDonated};
    }
  };
  std::string name;
  std::vector<Slot> arguments;
  std::vector<Slot> results;
  /// The arguments that were memrefs, and whose final contents are the last
  /// results.
  std::vector<unsigned> written = {};

  /// Fails on a type that no array stands for.
  static llvm::Expected<Signature> get(func::FuncOp function);
  static llvm::Expected<Signature> get(const CompilableFunction &function);

  llvm::Error checkArgumentCount(size_t count) const;
  /// Succeeds if `array` can be passed as it is.
  llvm::Error checkArgument(size_t index, const Array &array) const;
  /// Converts `array` to the argument's element type, and fails if a value
  /// would change. Only f64 and complex<f64> may be rounded to narrower floats,
  /// which sets `note`.
  llvm::Expected<Array> convertArgument(size_t index, const Array &array,
                                        std::string &note) const;
};

struct CompileOptions {
  BackEndOptions backEnd;
  /// Where to find external functions, before looking in this process.
  std::vector<std::string> sharedLibraries;
  /// The program's text, for quoting in diagnostics.
  llvm::SourceMgr *sources = nullptr;
  /// The addresses of external functions. They come before `sharedLibraries`.
  llvm::StringMap<void *> symbols = {};
  /// If false, diagnostics go to the context's handlers, and the error of a
  /// failed pass is a `DiagnosticError` without a message.
  bool collectDiagnostics = true;
};

/// `makeCompilable`, with its diagnostics as an error.
llvm::Expected<CompilableFunction> getCompilable(FunctionOpInterface function,
                                                 const CompileOptions &options);

/// Compiled code. Arguments and results lie in fields of eight bytes, as
/// `tensorad/Runtime/Descriptor.h` counts them.
using EntryPoint = void (*)(const int64_t *arguments, int64_t *results);

struct ObjectFile;

class Executable {
public:
  /// Runs the whole pipeline on a copy of `function` and of what it uses. Its
  /// context needs the project's dialects, must not be in use on another
  /// thread, and may be destroyed afterwards. A `fork` on another thread waits
  /// for it. A function on memrefs is compiled as `makeCompilable` gives it.
  static llvm::Expected<Executable> compile(func::FuncOp function,
                                            const CompileOptions &options = {});
  /// The second half of `compile`, for code that was generated earlier.
  static llvm::Expected<Executable> load(Signature signature, ObjectFile object,
                                         const CompileOptions &options);

  const Signature &getSignature() const;
  /// For a caller with an array type of its own, which it has checked against
  /// the signature, to pass to a `tensorad::runtime::Invocation`.
  const TensorADFunction &getRuntimeFunction() const;
  /// The bare code, which must run inside `tensorad_call`.
  EntryPoint getEntryPoint() const;

  /// Calls the function, and replaces the contents of `results`. Any number of
  /// threads may do so at once. A result shares memory with nothing but a
  /// donated argument, and may outlive the executable. A failed assert or
  /// allocation is a `DiagnosticError`, and leaks nothing.
  llvm::Error call(ArrayRef<Array> arguments,
                   SmallVectorImpl<Array> &results) const;

private:
  struct Impl;
  explicit Executable(std::shared_ptr<const Impl> impl)
      : impl(std::move(impl)) {}
  std::shared_ptr<const Impl> impl;
};

} // namespace mlir::tad

#endif // TENSORAD_EXECUTION_EXECUTABLE_H
