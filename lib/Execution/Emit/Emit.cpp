// Links compiled code, its C functions and the runtime into one file.

#include "tensorad/Execution/Emit.h"
#include "CInterface.h"
#include "Execution/CodeGen.h"
#include "tensorad/Execution/Errors.h"
#include "tensorad/Runtime/Fork.h"

#include "llvm/ADT/ScopeExit.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/ObjCopy/ConfigManager.h"
#include "llvm/ObjCopy/ObjCopy.h"
#include "llvm/Object/Binary.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/Process.h"
#include "llvm/Support/Program.h"
#include "llvm/TargetParser/Host.h"

namespace mlir::tad {
namespace fs = llvm::sys::fs;
using Strings = std::vector<std::string>;

/// The archive of the runtime, built to need only the C library.
extern const std::string_view standaloneRuntime;

/// Runs the C compiler, whose messages go through the file `log`.
static llvm::Error runCompiler(const Strings &arguments, StringRef log) {
  std::string command = llvm::sys::Process::GetEnv("CC").value_or("");
  SmallVector<StringRef> words;
  llvm::SplitString(command, words);
  if (words.empty())
    words.push_back("cc");
  llvm::ErrorOr<std::string> program = llvm::sys::findProgramByName(words[0]);
  if (!program || !fs::can_execute(*program))
    return makeError("linking needs the C compiler '{0}', which is not "
                     "installed; set CC to another",
                     words[0]);
  llvm::append_range(words, arguments);
  std::string ending;
  int status = llvm::sys::ExecuteAndWait(
      *program, words, /*Env=*/std::nullopt, {StringRef(), log, log},
      /*SecondsToWait=*/0, /*MemoryLimit=*/0, &ending);
  if (status == 0)
    return llvm::Error::success();
  // For a negative status, `ending` already names the signal or the failure.
  if (status > 0)
    ending = "exit status " + std::to_string(status);
  auto file = llvm::MemoryBuffer::getFile(log);
  StringRef messages = file ? (*file)->getBuffer().rtrim() : "";
  return makeError("'{0}' could not link the program ({1}){2}{3}", words[0],
                   ending, messages.empty() ? "" : ":\n", messages);
}

/// The shared libraries that `objects` call, but for the C library.
static Strings getDependencies(ArrayRef<ObjectFile> objects,
                               const CompileOptions &options) {
  Strings paths = options.sharedLibraries;
  for (const ObjectFile &object : objects)
    for (const std::string &path : object.getSupportLibraries())
      if (!llvm::is_contained(paths, path))
        paths.push_back(path);
  for (std::string &path : paths) {
    SmallString<128> absolute(path);
    if (fs::exists(path) && !fs::make_absolute(absolute))
      path = absolute.str();
  }
  return paths;
}

static Strings getLinkFlags(const Strings &dependencies) {
  Strings flags;
  for (StringRef path : dependencies) {
    StringRef folder = llvm::sys::path::parent_path(path);
    flags.push_back(folder.empty() ? ("-l:" + path).str() : path.str());
    // The compiler would split `-Wl,` at a comma in the folder's name.
    if (folder.contains(','))
      llvm::append_values(flags, "-Xlinker", ("-rpath=" + folder).str());
    else if (!folder.empty())
      flags.push_back(("-Wl,-rpath," + folder).str());
  }
  llvm::append_values(flags, "-lm", "-pthread");
  return flags;
}

/// Escapes `word` for a shell.
static std::string quote(StringRef word) {
  std::string quoted;
  for (char c : word) {
    if (llvm::isASCII(c) && !llvm::isAlnum(c) &&
        !StringRef("+,-./:=@_").contains(c))
      quoted += '\\';
    quoted += c;
  }
  return quoted;
}

/// Makes every other symbol local, so that one program can link several
/// objects.
static llvm::Error keepGlobal(ArrayRef<std::string> symbols,
                              llvm::MemoryBufferRef object, raw_ostream &os) {
  namespace objcopy = llvm::objcopy;
  objcopy::ConfigManager config;
  for (StringRef symbol : symbols)
    llvm::cantFail(config.Common.SymbolsToKeepGlobal.addMatcher(
        objcopy::NameOrPattern::create(
            symbol, objcopy::MatchStyle::Literal,
            [](llvm::Error error) { return error; })));
  auto binary = llvm::object::createBinary(object);
  if (!binary)
    return binary.takeError();
  return objcopy::executeObjcopyOnBinary(config, **binary, os);
}

/// Compiles the C functions, and links them with `objects` and the runtime.
static llvm::Expected<std::unique_ptr<llvm::MemoryBuffer>>
link(ArrayRef<ObjectFile> objects, const CInterface &interface,
     const Strings &flags, bool isShared) {
  SmallString<128> made;
  if (std::error_code code = fs::createUniqueDirectory("tensorad", made))
    return makeError("cannot make a temporary folder: {0}", code.message());
  std::string folder = made.str().str();
  llvm::scope_exit cleanUp([&] { (void)fs::remove_directories(folder); });

  Strings arguments = {"-O1", "-fPIC", "-o", folder + "/linked"};
  std::string source = interface.getSource();
  std::string script = llvm::formatv("{{ global: {0}; local: *; };",
                                     llvm::join(interface.getSymbols(), "; "));
  SmallVector<std::pair<std::string, StringRef>> inputs = {{"/call.c", source}};
  for (auto [i, object] : llvm::enumerate(objects))
    inputs.emplace_back(llvm::formatv("/program{0}.o", i),
                        object.bytes->getBuffer());
  inputs.emplace_back("/runtime.a", standaloneRuntime);
  OutputFiles parts;
  for (const auto &[name, bytes] : inputs) {
    arguments.push_back(folder + name);
    if (llvm::Error error = parts.add(arguments.back(), bytes))
      return error;
  }
  if (isShared) {
    arguments.push_back("-Wl,--version-script=" + folder + "/exports");
    if (llvm::Error error = parts.add(folder + "/exports", script))
      return error;
  }
  if (llvm::Error error = parts.commit())
    return error;
  llvm::append_range(arguments, flags);
  if (llvm::Error error = runCompiler(arguments, folder + "/log"))
    return error;
  return readFile(folder + "/linked");
}

/// `functions` is one function, or a forward and a backward one.
static llvm::Error emitFunctions(ArrayRef<FunctionOpInterface> functions,
                                 size_t numResiduals, StringRef path,
                                 const CompileOptions &options,
                                 OutputFiles &files) {
  tensorad::runtime::ForkGuard guard;
  StringRef base = path;
  bool isShared = base.consume_back(".so");
  if (!isShared && !base.consume_back(".o"))
    return makeError("cannot emit '{0}': the name must end in .so or .o", path);
  // The user named only the library, so a header of their own must survive.
  std::string header = base.str() + ".h";
  if (auto old = llvm::MemoryBuffer::getFile(header);
      old && !(*old)->getBuffer().empty() &&
      !(*old)->getBuffer().starts_with("/* Generated by TensorAD."))
    return makeError("cannot emit '{0}': its header would replace '{1}', which "
                     "TensorAD did not write",
                     path, header);
  CompileOptions unprofiled = options;
  unprofiled.backEnd.profile = false;
  std::vector<Signature> signatures(functions.size());
  std::vector<ObjectFile> objects(functions.size());
  for (auto [i, function] : llvm::enumerate(functions)) {
    auto compilable = getCompilable(function, options);
    if (!compilable)
      return compilable.takeError();
    if (llvm::Error error = Signature::get(*compilable).moveInto(signatures[i]))
      return error;
    if (functions.size() > 1 && !compilable->written.empty())
      return makeError("cannot emit a pair that writes to a memref; name "
                       "argument {0} of @{1} in wrt, which makes it a tensor",
                       compilable->written.front(), signatures[i].name);
    if (llvm::Error error = generateObject(compilable->function, unprofiled,
                                           CInterface::getEntryName(i))
                                .moveInto(objects[i]))
      return error;
  }

  StringRef library = llvm::sys::path::filename(base);
  if (isShared && library != "lib")
    library.consume_front("lib");
  CInterface interface =
      functions.size() == 1
          ? CInterface(library, signatures[0])
          : CInterface(library, signatures[0], signatures[1], numResiduals);
  Strings linkFlags = getLinkFlags(getDependencies(objects, options));
  Strings remarks = {"Compiled for the processor " +
                     (options.backEnd.targetsHost()
                          ? llvm::sys::getHostCPUName().str()
                          : options.backEnd.cpu) +
                     "."};
  // Dissolve COMDAT groups. The final link would merge them with those of
  // another emitted object, whose symbols are local.
  Strings flags = {"-r", "-nostdlib", "-Wl,--force-group-allocation"};
  if (isShared) {
    // `nodelete`: a thread that exits calls the library to release its blocks.
    flags = {"-shared", "-Wl,-z,defs,-z,nodelete", "-Xlinker",
             "-soname=" + llvm::sys::path::filename(path).str()};
    llvm::append_range(flags, linkFlags);
  } else {
    remarks.push_back("Link with: " +
                      llvm::join(llvm::map_range(linkFlags, quote), " "));
  }

  auto linked = link(objects, interface, flags, isShared);
  if (!linked)
    return linked.takeError();
  if (llvm::Error error = isShared ? files.add(path, (*linked)->getBuffer())
                                   : files.add(path, [&](raw_ostream &os) {
                                       return keepGlobal(interface.getSymbols(),
                                                         **linked, os);
                                     }))
    return error;
  return files.add(header, interface.getHeader(remarks));
}

llvm::Error emitLibrary(func::FuncOp function, StringRef path,
                        const CompileOptions &options, OutputFiles &files) {
  return emitLibrary(FunctionOpInterface(function), path, options, files);
}

llvm::Error emitLibrary(FunctionOpInterface function, StringRef path,
                        const CompileOptions &options, OutputFiles &files) {
  return emitFunctions(function, /*numResiduals=*/0, path, options, files);
}

llvm::Error emitLibrary(const SplitPair &pair, StringRef path,
                        const CompileOptions &options, OutputFiles &files) {
  return emitFunctions({pair.forward, pair.backward}, pair.numResiduals, path,
                       options, files);
}

} // namespace mlir::tad
