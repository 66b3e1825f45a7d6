#include "Jit.h"
#include "OpenMP.h"
#include "Runtime/Fft/EntryPoints.h"
#include "Runtime/Lapack/Lapack.h"
#include "Target.h"
#include "tensorad/Execution/Errors.h"
#include "tensorad/Execution/Profile.h"
#include "tensorad/Runtime/Runtime.h"

#include "llvm/ExecutionEngine/Orc/AbsoluteSymbols.h"
#include "llvm/ExecutionEngine/Orc/LLJIT.h"
#include "llvm/Support/DynamicLibrary.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"

#include <dlfcn.h>

namespace mlir::tad {
namespace orc = llvm::orc;
using llvm::sys::DynamicLibrary;

template <typename Function>
static void *addressOf(Function *function) {
  return reinterpret_cast<void *>(function);
}

static llvm::StringMap<void *> getRuntimeSymbols() {
  return {{"tensorad_malloc", addressOf(tensorad_malloc)},
          {"tensorad_aligned_alloc", addressOf(tensorad_aligned_alloc)},
          {"tensorad_free", addressOf(tensorad_free)},
          {"tensorad_fail", addressOf(tensorad_fail)},
          {"tensorad_check_stack", addressOf(tensorad_check_stack)},
          {"tensorad_warn", addressOf(tensorad_warn)},
          {"tensorad_profile_begin", addressOf(beginProfiledKernel)},
          {"tensorad_profile_end", addressOf(endProfiledKernel)},
          {"__truncsfbf2", addressOf(tensorad_float_to_bf16)},
          {"__truncdfbf2", addressOf(tensorad_double_to_bf16)}};
}

/// Takes the host's copy of the library if it has one, since a second libomp
/// aborts. Its symbols stay local: as global ones they would replace the
/// functions of the same names in a PyTorch that is imported later.
static void *openSupportLibrary(const std::string &path) {
  std::string name = llvm::sys::path::filename(path).str();
  void *loaded = dlopen(name.c_str(), RTLD_LAZY | RTLD_NOLOAD);
  return loaded ? loaded : dlopen(path.c_str(), RTLD_LAZY | RTLD_LOCAL);
}

static llvm::Expected<std::vector<DynamicLibrary>>
openLibraries(std::vector<std::string> paths, const ObjectFile &object) {
  std::vector<DynamicLibrary> libraries;
  for (std::string &path : paths) {
    // Without a slash, the loader would not look in the working directory.
    if (!StringRef(path).contains('/') && llvm::sys::fs::exists(path))
      path.insert(0, "./");
    // They stay open: OpenMP's threads outlive any one executable.
    std::string problem;
    libraries.push_back(DynamicLibrary::getLibrary(path.c_str(), &problem));
    if (!libraries.back().isValid())
      return makeError("cannot load a shared library: {0}", problem);
  }
  for (const std::string &path : object.getSupportLibraries()) {
    void *handle = openSupportLibrary(path);
    if (!handle)
      return makeError("cannot load a shared library: {0}", dlerror());
    libraries.emplace_back(handle);
  }
  // The JIT looks for LLVM's helpers, such as `__truncdfhf2`, among the global
  // symbols. A host that is not written in C++ does not have them there.
  DynamicLibrary::LoadLibraryPermanently("libgcc_s.so.1");
  libraries.push_back(DynamicLibrary::getPermanentLibrary(nullptr));
  return libraries;
}

static llvm::Expected<llvm::StringMap<void *>>
resolve(const ObjectFile &object, const CompileOptions &options) {
  auto libraries = openLibraries(options.sharedLibraries, object);
  if (!libraries)
    return libraries.takeError();
  llvm::StringMap<void *> symbols = getRuntimeSymbols();
  for (auto [name, address] : tensorad::runtime::fft::getEntryPoints())
    symbols[name] = address;
  for (auto [name, address] : tensorad::runtime::getLapackEntryPoints()) {
    if (!llvm::is_contained(object.imports, name))
      continue;
    if (const char *problem = tensorad::runtime::loadOpenBlas())
      return makeError("cannot load OpenBLAS: {0}", problem);
    symbols[name] = address;
  }
  for (const std::string &name : object.imports) {
    void *&address = symbols[name];
    if (!address)
      address = options.symbols.lookup(name);
    for (DynamicLibrary &library : *libraries)
      if (!address)
        address = library.getAddressOfSymbol(name.c_str());
    if (!address)
      return makeError("the external function @{0} is not in this process or "
                       "in any of the shared libraries given",
                       name);
  }
  prepareOpenMP(symbols, *libraries);
  return symbols;
}

llvm::Expected<LoadedCode> loadObject(ObjectFile object,
                                      const CompileOptions &options) {
  auto symbols = resolve(object, options);
  if (!symbols)
    return symbols.takeError();
  initializeTarget();
  std::shared_ptr<orc::LLJIT> jit;
  if (llvm::Error error = orc::LLJITBuilder()
                              .setPlatformSetUp(orc::setUpInactivePlatform)
                              .create()
                              .moveInto(jit))
    return error;

  // A failed lookup says only that it failed. The cause goes to this reporter.
  auto cause = std::make_shared<std::string>();
  jit->getExecutionSession().setErrorReporter(
      [cause](llvm::Error error) { *cause = toString(std::move(error)); });

  orc::SymbolMap definitions;
  for (const auto &symbol : *symbols)
    definitions[jit->mangleAndIntern(symbol.getKey())] = {
        orc::ExecutorAddr::fromPtr(symbol.getValue()),
        llvm::JITSymbolFlags::Exported};
  if (llvm::Error error = jit->getMainJITDylib().define(
          orc::absoluteSymbols(std::move(definitions))))
    return error;
  if (llvm::Error error = jit->addObjectFile(std::move(object.bytes)))
    return error;
  llvm::Expected<orc::ExecutorAddr> entry = jit->lookup(entryPointName);
  if (!entry) {
    std::string symptom = toString(entry.takeError());
    return makeError("cannot link the program: {0}",
                     cause->empty() ? symptom : *cause);
  }
  return LoadedCode{entry->toPtr<EntryPoint>(), std::move(jit)};
}

} // namespace mlir::tad
