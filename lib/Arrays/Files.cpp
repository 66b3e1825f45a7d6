#include "tensorad/Arrays/Files.h"
#include "tensorad/Arrays/Errors.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/SmallString.h"
#include "llvm/Support/Path.h"

namespace mlir::tad {
using llvm::function_ref;
using llvm::raw_ostream;
using llvm::SmallString;
using llvm::StringRef;
namespace fs = llvm::sys::fs;

llvm::Expected<std::unique_ptr<llvm::MemoryBuffer>> readFile(StringRef path) {
  auto file = llvm::MemoryBuffer::getFileOrSTDIN(path);
  if (!file)
    return makeError("cannot read '{0}': {1}", path, file.getError().message());
  return std::move(*file);
}

static llvm::Error cannotWrite(StringRef path, llvm::Error error) {
  if (!error)
    return error;
  return prefixError(path == "-" ? "cannot write the standard output"
                                 : "cannot write '" + path.str() + "'",
                     std::move(error));
}

/// Takes the stream's error, which would otherwise end the process.
static llvm::Error flush(llvm::raw_fd_ostream &os) {
  os.flush();
  std::error_code code = os.error();
  os.clear_error();
  return llvm::errorCodeToError(code);
}

OutputFiles::~OutputFiles() {
  for (File &file : files)
    llvm::consumeError(file.temporary.discard());
}

llvm::Error OutputFiles::add(StringRef path,
                             function_ref<llvm::Error(raw_ostream &)> write) {
  fs::file_status status;
  bool exists = path != "-" && !fs::status(path, status);
  if (exists && fs::is_directory(status))
    return cannotWrite(path, makeError("it is a directory"));
  if (path == "-" || (exists && !fs::is_regular_file(status))) {
    streams.push_back({path.str(), {}});
    llvm::raw_string_ostream os(streams.back().contents);
    return write(os);
  }

  // Follow a symbolic link, since renaming would replace the link itself.
  SmallString<128> target(path);
  if (exists) {
    std::error_code code = fs::real_path(path, target);
    if (!code)
      code = fs::access(path, fs::AccessMode::Write);
    if (code)
      return cannotWrite(path, llvm::errorCodeToError(code));
  }
  (void)fs::make_absolute(target);
  llvm::sys::path::remove_dots(target);
  if (llvm::any_of(files, [&](File &file) { return file.path == target; }))
    return cannotWrite(path, makeError("two outputs have this path"));

  // `TempFile` randomizes every '%' in its path, so avoid folders with one.
  StringRef folder = llvm::sys::path::parent_path(target);
  while (folder.contains('%'))
    folder = llvm::sys::path::parent_path(folder);
  auto temporary = fs::TempFile::create(folder + "/.tensorad-%%%%%%%%.tmp");
  if (!temporary)
    return cannotWrite(path, temporary.takeError());
  int descriptor = temporary->FD;
  files.push_back({target.str().str(), std::move(*temporary)});
  if (exists)
    (void)fs::setPermissions(descriptor, status.permissions());
  llvm::raw_fd_ostream os(descriptor, /*shouldClose=*/false);
  llvm::Error error = write(os);
  return llvm::joinErrors(std::move(error), cannotWrite(path, flush(os)));
}

llvm::Error OutputFiles::add(StringRef path, StringRef contents) {
  return add(path, [&](raw_ostream &os) {
    os << contents;
    return llvm::Error::success();
  });
}

llvm::Error OutputFiles::commit() {
  // Streams go first: writing can still fail, and renaming hardly can.
  for (const Stream &stream : std::exchange(streams, {})) {
    std::error_code code;
    llvm::raw_fd_ostream os(stream.path, code);
    if (code)
      return cannotWrite(stream.path, llvm::errorCodeToError(code));
    os << stream.contents;
    if (llvm::Error error = flush(os))
      return cannotWrite(stream.path, std::move(error));
  }
  while (!files.empty()) {
    File file = std::move(files.back());
    files.pop_back();
    if (llvm::Error error = file.temporary.keep(file.path))
      return cannotWrite(file.path, std::move(error));
  }
  return llvm::Error::success();
}

} // namespace mlir::tad
