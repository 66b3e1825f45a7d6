// Reading files, and writing them whole or not at all.

#ifndef TENSORAD_ARRAYS_FILES_H
#define TENSORAD_ARRAYS_FILES_H

#include "llvm/ADT/STLFunctionalExtras.h"
#include "llvm/Support/Error.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/MemoryBuffer.h"

#include <vector>

namespace mlir::tad {

/// The bytes of a file. `-` is the standard input.
llvm::Expected<std::unique_ptr<llvm::MemoryBuffer>>
readFile(llvm::StringRef path);

/// A set of outputs. None is touched before `commit`, by which time all have
/// been written in full beside their destinations.
class OutputFiles {
public:
  OutputFiles() = default;
  OutputFiles(const OutputFiles &) = delete;
  OutputFiles &operator=(const OutputFiles &) = delete;
  ~OutputFiles();

  /// `path` may also be a device, a pipe, or `-` for the standard output.
  llvm::Error add(llvm::StringRef path,
                  llvm::function_ref<llvm::Error(llvm::raw_ostream &)> write);
  llvm::Error add(llvm::StringRef path, llvm::StringRef contents);
  llvm::Error commit();

private:
  struct File {
    std::string path;
    llvm::sys::fs::TempFile temporary;
  };
  struct Stream {
    std::string path;
    std::string contents;
  };
  std::vector<File> files;
  std::vector<Stream> streams;
};

} // namespace mlir::tad

#endif // TENSORAD_ARRAYS_FILES_H
