// Reads a program and transforms or compiles it. Nothing here needs the GIL.

#ifndef TENSORAD_LIB_BINDINGS_PYTHON_COMPILER_H
#define TENSORAD_LIB_BINDINGS_PYTHON_COMPILER_H

#include "Execution/CodeGen.h"
#include "Execution/Entry/BorrowedResults.h"

namespace mlir::tad::python {

/// MLIR text or bytecode, and the name that diagnostics give it.
struct Source {
  StringRef contents;
  StringRef name;
};

/// A function's machine code, not yet loaded.
struct Image {
  /// It lacks the borrowed results.
  Signature signature;
  SmallVector<BorrowedResult> borrowed;
  ObjectFile object;
};

/// One image, or the two of `mode=split`. `function` and `derivatives` are the
/// flags of `tensor-run`.
llvm::Expected<std::vector<Image>>
generateImages(Source source, StringRef function,
               ArrayRef<std::string> derivatives, BackEndOptions backEnd,
               std::string &warnings);

/// The text of the program after the passes of `pipeline`.
llvm::Expected<std::string> runPipeline(Source source, StringRef pipeline,
                                        bool printsLocations,
                                        std::string &warnings);

} // namespace mlir::tad::python

#endif // TENSORAD_LIB_BINDINGS_PYTHON_COMPILER_H
